"""The YAML files that ship with the package. Finding one needs no TensorFlow."""

from pathlib import Path

from vtg_tf.errors import unknown_name

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package, and a checkout beside it.
_ROOT = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_FOLDERS = {"variant": _ROOT, "preset": _ROOT / "presets", "captioner": _ROOT / "captioners"}


def names(kind: str) -> list[str]:
    """Every "variant", "preset" or "captioner"."""
    return sorted(path.stem for path in _FOLDERS[kind].glob("*.yaml"))


def find(kind: str, name: str) -> Path:
    """The file of one "variant", "preset" or "captioner"."""
    if name not in names(kind):
        raise unknown_name(kind, name, names(kind))
    return _FOLDERS[kind] / f"{name}.yaml"
