"""Writes the clips and the sentences that the ready-made titler learns from.

    python saved_models/recipes/titler_data.py DATA OUT

DATA holds clips/ and sentences/, as ../README.md says.
"""

import json
import sys
from pathlib import Path

import folders
import numpy as np


def main(data: Path, out: Path) -> None:
    """Leaves out sparse test clips."""
    clips = json.loads((data / "clips" / "annotations.json").read_text())
    entries = {
        name: {key: clip[key] for key in ("split", "duration", "titles")}
        for name, clip in clips.items()
        if clip["split"] != "test" or not clip["sparse"]
    }
    folders.write(out, entries, np.load(data / "clips" / "features.npz"), like=data / "clips")

    files = (data / "sentences" / name for name in ("msrvtt.txt", "flickr8k.txt"))
    lines = (line for file in files for line in file.read_text().splitlines())
    (out / "sentences.txt").write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
