"""Choosing highlights one by one. Each is the best that is left, and unlike those before it."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from vtg_tf.analysis.highlights import events
from vtg_tf.analysis.highlights.room import Room, best_start
from vtg_tf.analysis.highlights.rows import Rows
from vtg_tf.analysis.motion.changes import SHORT, STEP, is_action
from vtg_tf.analysis.subject import row_matches
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.errors import UsageError
from vtg_tf.results import Highlight, Title

if TYPE_CHECKING:
    from vtg_tf.analysis.highlights.passages import Passages, Speech

VERSION = 1  # Raise it when a video gives other highlights.
MAX_HIGHLIGHTS = 100

_LEAST_SECONDS = 0.1
_PEAK = 2.0  # Seconds. An event is found by its height, and then grows.
_STRETCH = 24.0  # Seconds of a long video whose frames are measured for each highlight.
_BROKEN_SENTENCE = 0.5  # What is left of a span's worth, for each end that is inside a sentence.


def check_request(count: int, seconds: float | None) -> None:
    """Refuses a number of highlights, or a length, that cannot be had."""
    if not 0 <= count <= MAX_HIGHLIGHTS:
        raise UsageError(f"Ask for up to {MAX_HIGHLIGHTS} highlights, not {count}.")
    if seconds is not None and not _LEAST_SECONDS <= seconds < np.inf:
        raise UsageError(f"A highlight lasts {_LEAST_SECONDS} seconds or more, not {seconds:g}.")


def with_highlights(
    title: Title,
    video: Video,
    *,
    rate: float,
    count: int = 0,
    seconds: float | None = None,
    refine: bool,
) -> Title:
    """`title` with its highlight and stills, and with up to `count` highlights that lack titles.

    Args:
        title: What the titler made of `video.refined_rows`.
        video: If its subject has been judged, that counts too.
        rate: Its rows a second.
        count: How many highlights to list. The first is the title's own.
        seconds: The length of each.
        refine: Whether to find the moment. If not, the detector alone decides.
    """
    rows, taken = Rows(video.refined_rows, title, rate, row_matches(video)), list[Span]()
    count = count or int(seconds is not None)
    if seconds is not None:
        seconds = min(seconds, video.duration)
    elif not refine:
        own = title.highlight[1] - title.highlight[0]
        room = Room(video.duration, [title.highlight])
        if count <= 1 or room.longest(count - 1) >= 1 / rate:
            taken.append(title.highlight)
        else:
            room = Room(video.duration, [])
        left = max(1, count - len(taken))
        seconds = min(own, max(room.longest(left), 1 / rate))
    chooser = _Chooser(video, rows, refine)
    while len(taken) < max(count, 1):
        later = max(count, 1) - len(taken) - 1
        if not (span := chooser.choose(taken, seconds, later)):
            break
        taken.append(span)
    several = tuple(Highlight(*span, "", rows.stills(span)) for span in taken[:count])
    return dataclasses.replace(
        title, highlight=taken[0], highlights=several, stills=rows.stills(taken[0])
    )


class _Chooser:
    """Gives a video's next highlight."""

    def __init__(self, video: Video, rows: Rows, refine: bool) -> None:
        self._video, self._rows, self._refine = video, rows, refine
        self._times = np.arange(0, video.duration, STEP)
        self._speech: Speech | None = None
        self._passages: Passages | None = None
        if refine and video.transcript.speech:
            from vtg_tf.analysis.highlights import passages  # A silent video needs no topics.

            self._speech = speech = passages.Speech(video)
            if speech.is_talk and not is_action(video):  # Or else the speech is a commentary.
                self._passages = passages.Passages(video, speech, rows)

    def choose(self, taken: list[Span], seconds: float | None, later: int) -> Span | None:
        """One that lasts `seconds`, or as long as its event, and leaves room for `later` more."""
        room = Room(self._video.duration, taken)
        if seconds is None:
            return self._passage(room, taken) or self._event(room, taken, later)
        if not room.fits(seconds):
            return None
        if not self._passages:
            return self._peak(room, taken, seconds, later)[0]
        assert self._speech
        values = np.zeros(len(self._times))
        for span, worth in zip(self._passages.spans, self._passages.worth(taken), strict=True):
            steps = slice(*np.searchsorted(self._times, span))
            values[steps] = np.maximum(values[steps], worth)
        starts = room.starts(np.r_[self._times, self._speech.starts], seconds, later)
        breaks = sum(self._speech.interrupts(starts + offset) for offset in (0, seconds))
        start = best_start(starts, seconds, values, 1 / STEP, _BROKEN_SENTENCE**breaks)
        return room.span(start, seconds)

    def _passage(self, room: Room, taken: list[Span]) -> Span | None:
        if not self._passages:
            return None
        starts, ends = self._passages.spans.T
        worth = self._passages.worth(taken)
        for start, end in taken:
            worth[(starts < end) & (start < ends)] = 0
        best = worth.argmax()
        return room.span(starts[best], ends[best] - starts[best]) if worth[best] else None

    def _event(self, room: Room, taken: list[Span], later: int) -> Span | None:
        height = min(_PEAK, self._video.duration)
        if not room.fits(height):
            return None
        # The first is the same however many are asked for.
        share = max(room.longest(later + 1), height) if taken else np.inf
        peak, salience = self._peak(room, taken, height, later if taken else 0)
        assert salience
        within = room.around(peak)
        span = salience.event(peak, within, min(events.LONGEST, share))
        if self._speech:
            span = self._speech.unbroken(span, peak, within, share)
        span = room.span(span[0], span[1] - span[0])
        wanted = min(later, room.fits(height) - 1)
        is_greedy = taken and Room(self._video.duration, [*taken, span]).fits(height) < wanted
        return peak if is_greedy else span

    def _peak(
        self, room: Room, taken: list[Span], seconds: float, later: int
    ) -> tuple[Span, events.Salience | None]:
        """The best span of `seconds`. In a long video, the rows first say where to look."""
        rows, duration = self._rows, self._video.duration
        novelty, starts = rows.novelty(taken), room.starts(self._times, seconds, later)
        is_long = duration > SHORT
        if not self._refine or (is_long and seconds > _STRETCH):
            start = best_start(starts, seconds, rows.curve * novelty, rows.rate)
            return room.span(start, seconds), None
        stretch = (0.0, duration)
        if is_long:
            margin = (_STRETCH - seconds) / 2
            start = best_start(starts - margin, _STRETCH, rows.curve * novelty, rows.rate)
            stretch = (start, start + _STRETCH)
            starts = starts[abs(starts - margin - start) <= margin + 1e-6]
        salience = events.Salience(self._video, rows, stretch)
        values = salience.values * novelty[rows.at(self._times + STEP / 2)]
        return room.span(best_start(starts, seconds, values, 1 / STEP), seconds), salience
