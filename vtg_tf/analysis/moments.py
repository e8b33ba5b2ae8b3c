"""Finding the moments in which a text is seen, and ranking them with those in which it is said."""

import functools
import heapq
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vtg_tf.analysis.said import WEAK, said_moments
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.vectors import unit
from vtg_tf.analysis.video import Video
from vtg_tf.data.times import inside
from vtg_tf.errors import InputError, UsageError
from vtg_tf.results import Failure, Matches, Moment
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.cache import FeatureCache

# Chosen on MSR-VTT's validation clips, alone and spliced.
_NEIGHBOUR = 0.5  # Its weight in smoothing, beside a row's own of 1.
_REACH = 0.7  # The level is so far down from the peak towards the video's mean.

# A longer text has higher cosines, whether or not it is there. Chosen on those clips, on untrimmed
# ActivityNet videos and on people's own.
_WEAK, _WEAK_GROWTH = 0.055, 0.012  # For one word, and for each unit of the log of their number.

_NOTHING = "nothing matches well, so these are only the nearest moments"
_LEAST_HEIGHT = 0.01  # A video that matches evenly throughout is one moment.


class Query(NamedTuple):
    """A text's `embedding` in the space of rows that come at `rate` a second."""

    rate: float
    embedding: np.ndarray


def search(
    text: str,
    videos: Iterable[Video | Searchable | Transcript | Failure],
    *,
    embed: Callable[[str], Query],
    top: int,
    cache: FeatureCache | None = None,
) -> Matches:
    """The `top` moments for `text`. Only one video's rows are held at a time.

    Args:
        text: What to find.
        videos: One that comes twice, as when it is named beside its folder, is searched once.
        embed: Gives the text's `Query`. It is not called if there are no rows.
        top: The most moments to give.
        cache: Keeps the embeddings of what is said.
    """
    text = checked(text, top)
    query = functools.cache(lambda: embed(text))
    seen: list[Moment] = []
    spoken: list[Transcript | Searchable] = []
    failures, met = [], set()

    def look(name: str, rows: np.ndarray, rate: float, duration: float) -> None:
        found = _seen_moments(unit(rows) @ query().embedding, rate, name, duration)
        both = [*seen, *itertools.islice(found, top)]
        seen[:] = heapq.nlargest(2 * top, both, key=lambda moment: moment.score)

    for video in videos:
        if isinstance(video, Failure):
            failures.append(video)
        elif not isinstance(video, Video):
            spoken.append(video)
            if isinstance(video, Searchable) and video.rows is not None:
                look(video.video, video.rows, video.rate, video.duration)
        elif (key := (os.path.realpath(video.name), hash(video.rows.tobytes()))) not in met:
            met.add(key)
            try:
                look(video.name, video.exact_rows, query().rate, video.duration)
                spoken.append(video.transcript)
            except InputError as error:
                failures.append(Failure(video.name, str(error)))
    moments = _ranked([*seen, *said_moments(text, spoken, top=top, cache=cache)], top)
    least = {"seen": _WEAK + _WEAK_GROWTH * math.log(len(text.split())), "said": WEAK}
    is_weak = bool(moments) and all(moment.score < least[moment.source] for moment in moments)
    return Matches(moments, _NOTHING if is_weak else None, tuple(failures))


def checked(text: str, top: int) -> str:
    """`text` as valid Unicode. Raises `UsageError` if there can be no such search."""
    if not any(map(str.isalnum, text)):
        raise UsageError(f"Say in words what to find. {text!r} has none.")
    if top < 1:
        raise UsageError(f"Ask for at least one moment, not {top}.")
    return text.encode(errors="replace").decode()


def smoothed(values: np.ndarray) -> np.ndarray:
    """Each of a video's cosines, or of its unit rows, averaged with its neighbours."""
    sums, weights = values.copy(), np.ones(len(values), np.float32)
    for total, own in ((sums, values), (weights, weights.copy())):
        total[1:] += _NEIGHBOUR * own[:-1]
        total[:-1] += _NEIGHBOUR * own[1:]
    return (sums.T / weights).T


def _ranked(moments: Iterable[Moment], top: int) -> tuple[Moment, ...]:
    """Best first. Where a thing is both seen and said, the better match stands for both."""
    kept: list[Moment] = []
    for moment in sorted(moments, key=lambda moment: -moment.score):
        rivals = (other for other in kept if other.video == moment.video)
        if not any(other.start < moment.end and moment.start < other.end for other in rivals):
            kept.append(moment)
    return tuple(kept[:top])


def _seen_moments(cosines: np.ndarray, rate: float, name: str, duration: float) -> Iterator[Moment]:
    """Best first. Each grows from a peak for as far as the rows, in sum, stay above a level."""
    smooth = smoothed(cosines.astype(float))
    # The slope beside a moment is no moment of its own, so each needs a peak.
    is_peak = (np.diff(smooth, prepend=-np.inf) > 0) & (np.diff(smooth, append=-np.inf) <= 0)
    free = np.ones(len(cosines), bool)
    while (is_peak & free).any():
        peak = int(np.where(is_peak & free, smooth, -np.inf).argmax())
        height = max(smooth[peak] - smooth[free].mean(), _LEAST_HEIGHT)
        gains = np.where(free, cosines - (smooth[peak] - _REACH * height), -np.inf)
        first = peak - int(np.cumsum(gains[peak::-1]).argmax())
        stop = peak + int(np.cumsum(gains[peak:]).argmax()) + 1
        free[first:stop] = False
        span = inside((first / rate, stop / rate), len(cosines) / rate, duration)
        yield Moment(name, *span, round(float(smooth[peak]), 4))
