"""From a transcript to named chapters."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from vtg_tf.analysis.topics import boundaries, cues, names
from vtg_tf.analysis.topics.embedded import embedded
from vtg_tf.data.annotation import Chapter
from vtg_tf.speech.transcript import Transcript

if TYPE_CHECKING:
    from vtg_tf.video.cache import FeatureCache

VERSION = 2  # Raise it when the same talk gets other chapters.

_BREATH = 2.0  # Seconds. A pause up to this long is part of the talk.
_FEWEST_BYTES = 100  # About 20 words, in any script. Fewer hold no topic.
_LEAST_PACE = 4  # Bytes a second, which is a quarter of usual speech.


def is_talk(transcript: Transcript) -> bool:
    """Whether someone talks for most of the video."""
    enough = max(_FEWEST_BYTES, _LEAST_PACE * transcript.duration)
    return (
        talking_share(transcript) > 0.5 and len(transcript.text.encode(errors="ignore")) >= enough
    )


def talking_share(transcript: Transcript) -> float:
    """The share of the video in which someone talks."""
    talking = reached = 0.0
    for start, end, *_ in transcript.speech:
        talking += max(0, end + _BREATH - max(start, reached))
        reached = max(reached, end + _BREATH)
    return talking / max(transcript.duration, _BREATH)


def topic_chapters(
    transcript: Transcript,
    *,
    rows: np.ndarray | None = None,
    rate: float | None = None,
    cache: "FeatureCache | None" = None,
) -> tuple[Chapter, ...]:
    """A chapter for each topic, from 0:00, in whole seconds. There is none if nothing is said.

    Args:
        transcript: What is said.
        rows: The video's features, of shape [rows, width], which show where a slide changes.
        rate: Their number a second.
        cache: Keeps the sentences' embeddings.
    """
    talk = embedded(transcript, cache)
    if not talk.sentences:
        return ()
    slides = cues.slide_changes(rows, rate) if rows is not None and rate else []
    firsts = boundaries.first_sentences(talk, transcript.duration, slides)
    parts = list(itertools.starmap(slice, itertools.pairwise([*firsts, len(talk.sentences)])))
    starts = [0, *(int(talk.sentences[first].start) for first in firsts[1:])]
    return tuple(map(Chapter, starts, names.key_phrases(talk, parts)))
