"""Writes the clips and the sentences that the ready-made titler learns from.

    python saved_models/recipes/titler_data.py DATA PICTURES OUT

DATA and PICTURES are the folders that benchmarks/truth.py takes as --data and --pictures.
"""

import json
import sys
from pathlib import Path

import folders
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from benchmarks.truths.items import read_items


def main(data: Path, pictures: Path, out: Path) -> None:
    """Leaves out sparse test clips, and the sentences of the pictures that judge the model."""
    clips = json.loads((data / "clips" / "annotations.json").read_text())
    entries = {
        name: {key: clip[key] for key in ("split", "duration", "titles")}
        for name, clip in clips.items()
        if clip["split"] != "test" or not clip["sparse"]
    }
    folders.write(out, entries, np.load(data / "clips" / "features.npz"), like=data / "clips")

    photos = (item for item in read_items(data, pictures, "all") if item.source == "flickr8k")
    judging = {_letters(sentence) for photo in photos for sentence in photo.sentences}
    files = (data / "sentences" / name for name in ("msrvtt.txt", "flickr8k.txt"))
    lines = (line for file in files for line in file.read_text().splitlines())
    kept = (line for line in lines if _letters(line) not in judging)
    (out / "sentences.txt").write_text("".join(f"{line}\n" for line in kept))


def _letters(sentence: str) -> str:
    return "".join(filter(str.isalpha, sentence.lower()))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
