"""The trained models that ship with the package, as a bundle."""

import functools
from pathlib import Path

from vtg_tf.export.card import ModelCard, find_version
from vtg_tf.io.files import StrPath

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package, and a checkout beside it.
BUNDLE = (_PACKAGE if (_PACKAGE / "saved_models").is_dir() else _PACKAGE.parent) / "saved_models"

NAME = "ready-made"
"""Stands for the bundle wherever a model or a run is named."""

SAME_WEIGHTS = {
    BUNDLE / "title" / "4": (("2", "3"), "04fef6fa9fd8b5f7+c6eebe01db67d6c5"),
    BUNDLE / "paragraph" / "4": (("2", "3"), "3a0db3fee3f6d159+5fdac292b8e77555"),
}
"""For each version, the earlier ones with its weights, and the digest that runs know them by."""


def resolve(model: StrPath) -> Path:
    """The folder that a model's name stands for. A real folder of that `NAME` comes first."""
    return BUNDLE if str(model) == NAME and not Path(model).exists() else Path(model)


def has_card(card: ModelCard) -> bool:
    """Whether `card` is a ready-made model's. That also holds for a copy, and on TF-Serving."""
    ours = _card(card.task)
    return (card.variant, card.dataset) == (ours.variant, ours.dataset)


@functools.cache
def _card(task: str) -> ModelCard:
    return ModelCard.load(find_version(BUNDLE / task))
