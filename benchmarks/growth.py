"""Measures `vtg prepare` and `vtg train --variant=hl` on ever more copies of a set of videos.

    python -m benchmarks.growth FOLDER NUMBER_OF_VIDEOS...

FOLDER holds annotations.json, features.npz and features.json. Every stage runs for one epoch, with
the networks of `--preset=demo` and the same few words, so that the data's share shows.
"""

import functools
import json
import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.measured import print_each, stage_seconds, vtg

_SETTINGS = [
    *(
        f"{net}.{how}.max_epochs=1"
        for net in ("captioner", "detector")
        for how in ("train", "finetune")
    ),
    "highlight.max_rounds=1,highlight.clip_seconds=8",
    "captioner.max_clips=15,runtime.java=false",
]


def _copies(source: Path, count: int, folder: Path) -> None:
    """Each copy has an id of its own, and is a link to the first one's features."""
    entries = json.loads((source / "annotations.json").read_text())
    names, copies = np.random.default_rng(0).permutation(list(entries)), {}
    folder.mkdir()
    with np.load(source / "features.npz") as features:
        for number in range(count):
            first, path = number % len(names), folder / f"v{number}.npy"
            copies[path.stem] = entries[names[first]]
            if number == first:
                np.save(path, features[names[first]])
            else:
                path.hardlink_to(folder / f"v{first}.npy")
    shutil.copy(source / "features.json", folder)
    folder.with_suffix(".json").write_text(json.dumps(copies))


def _measure(source: Path, count: int, work: Path) -> str:
    features, data, run = work / "copies", work / "data", work / "run"
    _copies(source, count, features)
    prepared = vtg(
        "prepare", f"--annotations={features}.json", f"--features={features}", f"--out={data}"
    )
    trained = vtg(
        *("train", "--variant=hl", "--preset=demo", f"--data={data}", f"--model_dir={run}"),
        *(f"--params_override={setting}" for setting in _SETTINGS),
        f"--params_override=captioner.min_word_count={max(1, count // 200)}",
    )
    seconds = functools.partial(stage_seconds, run)
    return (
        f"{count} videos: prepare {prepared}; an epoch {seconds('captioner-1'):.0f} s; "
        f"a round {seconds('windows-2', 'detector-2', 'captioner-2'):.0f} s; train {trained}"
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print_each(functools.partial(_measure, Path(sys.argv[1])), sys.argv[2:])
