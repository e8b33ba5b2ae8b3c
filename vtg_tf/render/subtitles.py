"""Timed sentences as SRT, WebVTT and YouTube chapters. A sentence always stays plain text.

Subtitles show one cue at a time, inside its event, for 1 to 7 s, in at most 2 lines of 42
characters and at most 20 characters a second. `warnings` tells what was cut to fit.
"""

import html
import math
from collections.abc import Sequence

from vtg_tf.data.annotation import Event
from vtg_tf.render import _chapters, _cues

_SHORTEST_VIDEO = _chapters.FEWEST * _chapters.SHORTEST
_MOST_LISTED = 5


def srt(events: Sequence[Event]) -> str:
    """SubRip. It has no escapes, so signs that a player would read as tags are replaced."""
    plain = str.maketrans("<>{}\\", "\u2039\u203a()\u29f5")
    return "".join(
        f"{number}\n{_times(cue, ',')}\n{cue.text.translate(plain)}\n\n"
        for number, cue in enumerate(_cues.lay_out(events).cues, start=1)
    )


def vtt(events: Sequence[Event]) -> str:
    """WebVTT."""
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n"
        for cue in _cues.lay_out(events).cues
    )


def chapters(events: Sequence[Event], duration: float | None = None) -> str:
    """Lines for a YouTube description: from 0:00, three or more, each of ten seconds or more.

    Args:
        events: Any events. Short ones are joined, and long ones are split if there are too few.
        duration: The video's length. Under 30 s it gets one or two chapters. Without it, the
            length is judged from the events.
    """
    if duration is None:
        if not events:
            return ""
        duration = max((e.end for e in events if math.isfinite(e.end)), default=0)
        if any(event.start >= _SHORTEST_VIDEO - _chapters.SHORTEST for event in events):
            duration = max(duration, _SHORTEST_VIDEO)  # The video may go on after that event.
    return "".join(f"{_clock(at)} {name}\n" for at, name in _chapters.divide(events, duration))


def youtube_accepts(events: Sequence[Event], duration: float) -> bool:
    """Whether `chapters(events, duration)` gives three or more, each of ten seconds or more."""
    return len(_chapters.divide(events, duration)) >= _chapters.FEWEST


def warnings(events: Sequence[Event], duration: float, form: str) -> list[str]:
    """What to know before publishing the events in a `form`: "srt", "vtt" or "chapters"."""
    if form == "chapters":
        if youtube_accepts(events, duration):
            return []
        return [
            "the video is too short for YouTube's chapters, which must be at least "
            f"three of {_chapters.SHORTEST} s each"
        ]
    track = _cues.lay_out(events)
    outcomes = {"shortened": track.shortened, "left out": track.dropped}
    return [_too_long(unfit, outcome) for outcome, unfit in outcomes.items() if unfit]


def _too_long(events: Sequence[Event], outcome: str) -> str:
    starts = [f"{start:.1f} s" for start in sorted(event.start for event in events)]
    listed = ", ".join(starts[:_MOST_LISTED]) + (" and later" if starts[_MOST_LISTED:] else "")
    if len(events) == 1:
        return (
            f"1 subtitle was {outcome}, as its event leaves too little time to read it ({listed})"
        )
    return (
        f"{len(events)} subtitles were {outcome}, as their events leave too little time to read "
        f"them ({listed})"
    )


def _clock(time: int) -> str:
    hours, minutes, seconds = time // 3600, time // 60 % 60, time % 60
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _times(cue: _cues.Cue, decimal_mark: str) -> str:
    def clock(time: int) -> str:
        seconds, milliseconds = divmod(time, 1000)
        whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{whole}{decimal_mark}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
