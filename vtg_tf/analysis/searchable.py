"""All that a search needs of a video, which a catalogue's index keeps."""

from typing import NamedTuple

import numpy as np

from vtg_tf.analysis.topics import is_talk
from vtg_tf.analysis.topics.embedded import Embedded, embedded
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.cache import FeatureCache


class Searchable(NamedTuple):
    """A video that need not be read again.

    Attributes:
        video: What the results call it.
        duration: Its length in seconds.
        said: Its sentences, with their embeddings.
        rows: `[rows, width]` of unit length, unless the model's backbone reads no text.
        rate: Their number a second.
        is_exact: Whether none of them was filled in by the fast path.
    """

    video: str
    duration: float
    said: Embedded
    rows: np.ndarray | None = None
    rate: float = 0.0
    is_exact: bool = True


def searchable(
    transcript: Transcript, video: Video | None, rate: float, cache: FeatureCache | None
) -> Searchable:
    """Footage needs every row, or a short moment is missed. A talk is found by its words."""
    said = embedded(transcript, cache) if transcript.speech else Embedded([], None)
    if video is None:
        return Searchable(transcript.video, transcript.duration, said)
    is_exact = video.is_exact or not is_talk(transcript)
    rows = unit(video.exact_rows if is_exact else video.refined_rows)
    return Searchable(video.name, video.duration, said, rows, rate, is_exact)
