"""Writes a dataset of Charades' human paragraphs, joined by id to real features.

    python -m benchmarks.charades_paragraphs CHARADES FEATURES OUT

CHARADES holds Charades_v1_test.csv and Charades_v1_classes.txt. FEATURES holds ID.npy for each
video, with one row a second. OUT gets the files for `vtg prepare`, as docs/paragraphs.md shows.
Charades' licence forbids passing them on.

People wrote the paragraphs and timed the actions, but nobody timed the sentences. Here a sentence
spans the labelled actions that it names. One that names none gets its equal share of the video.
Each paragraph of a training video is an example. Those of a held-out video are its references.
"""

import csv
import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.parsing import preprocess_string

_VAL, _TEST = 167, 267
_LEAST_SHARE = 0.5  # Of an action's words, for a sentence to name it.


class Action(NamedTuple):
    """A labelled action, in seconds, with the stems of its class's name."""

    start: float
    end: float
    stems: frozenset[str]


def stems(text: str) -> frozenset[str]:
    """The stems of the content words of `text`."""
    return frozenset(preprocess_string(text))


def timed(paragraph: str, actions: Sequence[Action], duration: float) -> dict[str, Any]:
    """`paragraph` as an entry of ActivityNet Captions."""
    sentences = [text.strip() for text in re.findall(r"[^.!?]*\w[^.!?]*[.!?]?", paragraph)]
    edges = np.linspace(0, duration, len(sentences) + 1).tolist()
    spans = [
        _named_span(stems(sentence), actions) or edges[number : number + 2]
        for number, sentence in enumerate(sentences)
    ]
    return {"duration": duration, "timestamps": spans, "sentences": sentences}


def _named_span(said: frozenset[str], actions: Sequence[Action]) -> list[float]:
    """From the first to the last of the actions whose names are best matched, if any is."""
    shares = [len(said & action.stems) / len(action.stems) for action in actions]
    best = max([_LEAST_SHARE, *shares])
    named = [action for action, share in zip(actions, shares, strict=True) if share == best]
    return [min(one.start for one in named), max(one.end for one in named)] if named else []


def _paragraphs(
    video: Mapping[str, str], classes: Mapping[str, frozenset[str]]
) -> list[dict[str, Any]]:
    duration = float(video["length"])
    actions = [
        Action(float(start), min(float(end), duration), classes[label])
        for label, start, end in map(str.split, filter(None, video["actions"].split(";")))
        if float(start) < min(float(end), duration)
    ]
    entries = (timed(text, actions, duration) for text in video["descriptions"].split(";"))
    return [entry for entry in entries if entry["sentences"]]


def main(folder: Path, features: Path, out: Path) -> None:
    """Writes features.npz into `out`, and each video's nth paragraph into paragraphs_n.json."""
    lines = (folder / "Charades_v1_classes.txt").read_text().splitlines()
    classes = {line[:4]: stems(line[5:]) for line in lines}
    with (folder / "Charades_v1_test.csv").open(newline="") as sheet:
        videos = {video["id"]: video for video in csv.DictReader(sheet)}
    names = sorted(name for name in videos if (features / f"{name}.npy").is_file())
    files: dict[int, dict[str, Any]] = {}
    rows = {}
    for order, name in enumerate(np.random.default_rng(0).permutation(names)):
        split = "val" if order < _VAL else "test" if order < _VAL + _TEST else "train"
        for number, entry in enumerate(_paragraphs(videos[name], classes)):
            key = f"{name}-{number}" if split == "train" else name
            files.setdefault(number, {})[key] = {**entry, "split": split}
            rows[key] = np.load(features / f"{name}.npy").astype(np.float16)
    out.mkdir(parents=True, exist_ok=True)
    for number, entries in files.items():
        (out / f"paragraphs_{number + 1}.json").write_text(json.dumps(entries))
    np.savez(out / "features.npz", **rows)
    print(f"{len(names):,} of {len(videos):,} videos have features.")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
