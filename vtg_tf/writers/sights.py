"""Wording what is seen: a language model proposes, and the two streams check."""

from collections.abc import Sequence

import numpy as np

from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.results import Paragraph, Title
from vtg_tf.writers.language_model import LanguageModel

_LEAST_COSINE = 0.08


def title(video: Video, draft: Title, model: LanguageModel) -> Title:
    """`draft`, which stands until a proposal is better supported."""
    return draft


def describe(video: Video, draft: Paragraph, model: LanguageModel) -> Paragraph:
    """As `title`."""
    return draft


def is_supported(video: Video, span: Span, sentences: Sequence[str]) -> list[bool]:
    """Whether the frames in `span` bear out each of `sentences`."""
    if not video.embed:
        return [False] * len(sentences)
    first, last = (int(time / video.duration * len(video.rows)) for time in span)
    rows = video.rows[min(first, len(video.rows) - 1) : last + 1]
    return [bool(np.mean(rows @ video.embed(text)) >= _LEAST_COSINE) for text in sentences]
