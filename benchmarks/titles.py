"""The experiments behind docs/titles.md that `vtg table` does not run.

    python -m benchmarks.titles few ANNOTATIONS OUT.json
    python -m benchmarks.titles unseen DATASET
    python -m benchmarks.titles windows LABELLED_DATASET RUN...

`few` keeps one training video for each highlight, so that nearly all titles differ. `unseen` gives
the share of distinct test words that training lacks, with one title for each video, as in VTW.
`windows` takes a copy of the dataset in which every highlight is labelled. It says how often each
run's windows hit the highlight, and what its titles score where its detector hits and misses.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.errors import VtgError
from vtg_tf.evaluation.protocols import score_captions
from vtg_tf.evaluation.run_results import read_results
from vtg_tf.io import files
from vtg_tf.text.tokenizer import tokenize
from vtg_tf.training.runs.run import Run
from vtg_tf.training.titles import labels

_DRAWS = 20


def few(entries: dict[str, Any]) -> dict[str, Any]:
    """A spliced video's id is its highlight's, a dash, and the number of the copy."""
    return {k: v for k, v in entries.items() if v["split"] != "train" or k.endswith("-0")}


def unseen(dataset: Dataset) -> float:
    """The mean over random choices of each test video's title."""
    known, random = dataset.vocabulary().counts.keys(), np.random.default_rng(0)
    titles = [video.labels.titles for video in dataset.split("test").videos]
    draws = [
        {word for own in titles for word in tokenize(own[random.integers(len(own))])}
        for _ in range(_DRAWS)
    ]
    return float(np.mean([len(words - known) / len(words) for words in draws]))


def hits(spans: np.ndarray, true: np.ndarray) -> np.ndarray:
    """bool `[videos]`: which `spans` `[videos, 2]` share half of the shorter span with `true`."""
    shared = np.minimum(spans[:, 1], true[:, 1]) - np.maximum(spans[:, 0], true[:, 0])
    shorter = np.minimum(spans[:, 1] - spans[:, 0], true[:, 1] - true[:, 0])
    return 2 * shared >= shorter


def windows(labelled: Dataset, run: Run) -> dict[str, Any]:
    """The share of hits in each stage that picked training windows, and in the held-out splits."""
    train = labelled.split("train")
    if [video.id for video in train.videos] != [v.id for v in run.dataset().split("train").videos]:
        sys.exit(f"error: {labelled.path} does not hold the training videos of {run.path}.")
    picks = {
        path.parent.name: np.load(path) for path in sorted(run.path.glob("stages/*/spans.npy"))
    }
    shares = {name: hits(spans, labels.true_spans(train)).mean() for name, spans in picks.items()}
    return shares | {name: _detected(run, labelled.split(name)) for name in ("val", "test")}


def _detected(run: Run, split: Split) -> dict[str, float]:
    lines = read_results(run.path, split.name).predictions.read_bytes().splitlines()
    by_id = {result["video"]: result for result in map(json.loads, lines)}
    results = [by_id[video.id] for video in split.videos]
    spans = np.array([result["highlight"] for result in results])
    found = hits(spans, labels.true_spans(split) / split.rate)
    written = {result["video"]: result["title"] for result in results}
    wanted = {video.id: video.labels.titles for video in split.videos}
    each = score_captions(written, wanted, java=False).statistics["CIDEr"].per_video()
    parts = {"CIDEr of hits": each[found], "CIDEr of misses": each[~found]}
    return {"hits": found.mean(), **{name: x.mean() for name, x in parts.items() if x.size}}


def main(arguments: Sequence[str]) -> None:
    """See the top of this file."""
    match arguments:
        case ["few", annotations, out]:
            files.write_json(Path(out), few(files.read_json(Path(annotations))))
        case ["unseen", dataset]:
            print(f"{unseen(Dataset(dataset)):.1%}")
        case ["windows", labelled, *runs] if runs:
            for run in runs:
                print(json.dumps({"run": run, **windows(Dataset(labelled), Run(run))}), flush=True)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (VtgError, OSError) as error:
        sys.exit(f"error: {error}")
