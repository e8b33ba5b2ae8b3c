"""Titles and paragraphs for untrimmed videos.

Example:
    result = vtg_tf.load().title("clip.mp4")
    print(result.title, result.highlight)
"""

import importlib
from typing import TYPE_CHECKING, Any

from vtg_tf.errors import InputError, ServerError, UsageError, VtgError

if TYPE_CHECKING:
    from vtg_tf.analysis.video import Video
    from vtg_tf.data.annotation import Chapter, Event
    from vtg_tf.io.files import StrPath
    from vtg_tf.model import Model
    from vtg_tf.model import Model as load
    from vtg_tf.models import Network
    from vtg_tf.results import Analysis, Failure, Matches, Moment, NamedEvent, Paragraph, Title
    from vtg_tf.speech.transcript import Transcript
    from vtg_tf.video.frames import Frames
    from vtg_tf.writers import Writer

__version__ = "0.3.0"
__all__ = [
    "Analysis",
    "Chapter",
    "Event",
    "Failure",
    "Frames",
    "InputError",
    "Matches",
    "Model",
    "Moment",
    "NamedEvent",
    "Paragraph",
    "ServerError",
    "Title",
    "Transcript",
    "UsageError",
    "Video",
    "VtgError",
    "Writer",
    "load",
    "load_keras",
]

# These need NumPy and FFmpeg, so each is imported when it is asked for. The rest are `results`'.
_HOMES = {
    "Frames": "video.frames",
    "Model": "model",
    "Video": "analysis.video",
    "Writer": "writers",
}


def load_keras(
    model: "StrPath" = "ready-made", task: str | None = None, *, trust_code: bool = False
) -> "Network":
    """The Keras model of a run or an export: a `Titler` or a `Describer`, in float32.

    Args:
        model: A run, a folder of versions, one version, a bundle, or "ready-made".
        task: "titles" or "paragraphs". By default it is the model's own, and "titles" for a bundle.
        trust_code: Whether to run the model's copy of a user's own captioner, which can do
            whatever Python can. Without it, such a model is refused.
    """
    from vtg_tf.io import runtime

    runtime.start()
    from vtg_tf.training import trained

    return trained.load_keras(model, task, trust_code=trust_code)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    name = "Model" if name == "load" else name
    return getattr(importlib.import_module(f"vtg_tf.{_HOMES.get(name, 'results')}"), name)
