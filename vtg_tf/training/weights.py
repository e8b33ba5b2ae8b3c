"""A model's weights as a Keras weights file, which holds no code."""

from pathlib import Path

import keras

from vtg_tf import files
from vtg_tf.errors import InputError

FILE_NAME = "model.weights.h5"


def save(model: keras.Model, path: Path) -> None:
    """Writes the weights atomically."""
    with files.atomic(path) as scratch:
        named = scratch.with_name(f".{FILE_NAME}")  # Keras insists on the ending.
        model.save_weights(named)
        named.replace(scratch)


def load(model: keras.Model, path: Path) -> None:
    """Reads what `save` wrote for a model of the same sizes."""
    try:
        model.load_weights(path)
    except (OSError, KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: these weights cannot be loaded: {cause}") from error
