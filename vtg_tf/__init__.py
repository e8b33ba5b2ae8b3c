"""Titles and paragraphs for untrimmed videos.

Example:
    result = vtg_tf.load("runs/hl").title("clip.mp4")
    print(result.title, result.highlight)
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vtg_tf.errors import InputError, UsageError, VtgError
from vtg_tf.files import StrPath

if TYPE_CHECKING:
    from vtg_tf.serving.model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "UsageError", "VtgError", "load"]


def load(model: StrPath | None = None, *, backbone_weights: Sequence[str] = ()) -> "Model":
    """Opens an exported model.

    Args:
        model: A run, a folder of versions, or one version.
        backbone_weights: Files or folders that hold the backbone, in place of a download.
    """
    if model is None:
        raise UsageError(
            "This release has no ready-made model, so name one with --model: a run, or an export. "
            "`vtg train --variant=hl` trains one on demo data."
        )
    from vtg_tf.serving.model import Model

    return Model(model, backbone_weights=backbone_weights)
