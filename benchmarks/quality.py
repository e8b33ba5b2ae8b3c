"""Trains a table of variants with `--preset=cpu`, sharing stages, and prints it as Markdown.

    python benchmarks/quality.py TABLE DATASET RUNS [flags for `vtg train`]

Run again, it resumes. A variant's minutes are those of all its stages, shared ones included.
"""

import contextlib
import json
import sys
from pathlib import Path

from vtg_tf.cli.main import main as vtg

TABLES = {
    "titles": ["vanilla", "vanilla-gt-hl", "hl-0", "hl-1", "hl"],
    "baselines": [
        "mft",
        "sentence-concat",
        "hierarchical-rnn",
        "dense-caption",
        "dense-caption-nms",
        "semantic-sum",
        "gt-event",
    ],
    "schemes": ["mft", "mft-s1", "mft-s2", "mft-s3", "mft-xe"],
    "rewards": ["mft", "mft-sentence-reward", "mft-paragraph-reward"],
    "inputs": [
        "mft",
        "mft-visual",
        "mft-visual-range",
        "mft-visual-caption",
        "mft-visual-range-caption",
    ],
}


def _minutes(run: Path) -> float:
    records = run.glob("stages/*/stage.json")
    return sum(json.loads(path.read_text())["seconds"] for path in records) / 60


def main(table: str, dataset: str, folder: str, *flags: str) -> int:
    """Returns the first exit code that is not 0."""
    runs = [Path(folder, variant) for variant in TABLES[table]]
    for run in runs:
        reuse = [f"--reuse={path.parent}" for path in Path(folder).glob("*/run.json")]
        given = [f"--variant={run.name}", f"--data={dataset}", f"--model_dir={run}"]
        with contextlib.redirect_stdout(sys.stderr):
            if code := vtg(["train", *given, "--preset=cpu", *reuse, *flags]):
                return code
    print(", ".join(f"{run.name} {_minutes(run):.1f} min" for run in runs), end="\n\n")
    # Spliced titles reuse their highlights, and the id before the dash names the source clip.
    resample = "prefix" if table == "titles" else "video"
    return vtg(["compare", *map(str, runs), "--format=markdown", f"--resample={resample}"])


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in TABLES:
        sys.exit(f"{__doc__}\nTables: {', '.join(TABLES)}.")
    sys.exit(main(*sys.argv[1:]))
