"""Writing to TensorBoard."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orbit
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

_MARKDOWN = re.compile(r"[\\`*_\[\]()!|#]")


class Board(orbit.utils.SummaryManager):
    """One TensorBoard run. Orbit writes the training losses here too."""

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), tf.summary.scalar)

    def write_summaries(self, summary_dict: Mapping[str, Any]) -> None:
        self.scalars(summary_dict, tf.summary.experimental.get_step())

    def scalars(self, values: Mapping[str, float], step: int) -> None:
        """One point on each named curve."""
        with self.summary_writer().as_default(step):
            for name, value in values.items():
                tf.summary.scalar(name, value)
        self.flush()

    def table(self, name: str, rows: Sequence[Sequence[str]], step: int) -> None:
        """A table under a header row. TensorBoard reads Markdown, so the cells are escaped."""
        header, *body = (" | ".join(map(_as_text, row)) for row in rows)
        rule = " | ".join(["---"] * len(rows[0]))
        with self.summary_writer().as_default(step):
            tf.summary.text(name, "\n".join([header, rule, *body]))
        self.flush()

    def image(self, name: str, picture: np.ndarray, step: int) -> None:
        """uint8 `[height, width, 3]`."""
        with self.summary_writer().as_default(step):
            tf.summary.image(name, picture[None])
        self.flush()

    def settings(self, values: Mapping[str, Any]) -> None:
        """The run's row in the HParams tab."""
        plain = {key: ", ".join(v) if isinstance(v, tuple) else v for key, v in values.items()}
        with self.summary_writer().as_default():
            hparams.hparams(plain)
        self.flush()


def _as_text(cell: str) -> str:
    escaped = html.escape(" ".join(cell.split()), quote=False)
    return _MARKDOWN.sub(lambda match: f"&#{ord(match[0])};", escaped)
