"""The folder that each data script writes, for `vtg prepare`."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def write(out: Path, entries: Mapping[str, Any], rows: Mapping[str, Any], *, like: Path) -> None:
    """Writes `entries` and their `rows`, which are features of the kind that folder `like` has."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "annotations.json").write_text(json.dumps(entries))
    np.savez(out / "features.npz", **{name: rows[name] for name in entries})
    shutil.copyfile(like / "features.json", out / "features.json")
