"""The trained models that ship with the package, as a bundle."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package, and a checkout beside it.
BUNDLE = (_PACKAGE if (_PACKAGE / "saved_models").is_dir() else _PACKAGE.parent) / "saved_models"

NAME = "ready-made"
"""Stands for the bundle in --init_from."""
