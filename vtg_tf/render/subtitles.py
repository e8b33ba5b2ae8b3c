"""Timed sentences as SRT, WebVTT and YouTube chapters. A sentence always stays plain text."""

import html
import itertools
from collections.abc import Sequence

from vtg_tf.data.annotation import Event

_FEWEST_CHAPTERS, _SHORTEST_CHAPTER = 3, 10  # YouTube ignores a list that breaks these.


def srt(events: Sequence[Event]) -> str:
    """SubRip. It has no escapes, so brackets that a player would read as tags are replaced."""
    plain = str.maketrans("<>{}", "\u2039\u203a()")
    return "".join(
        f"{number}\n{_times(event, ',')}\n{_one_line(event).translate(plain)}\n\n"
        for number, event in enumerate(events, start=1)
    )


def vtt(events: Sequence[Event]) -> str:
    """WebVTT."""
    cues = (f"{_times(e, '.')}\n{html.escape(_one_line(e), quote=False)}\n\n" for e in events)
    return "WEBVTT\n\n" + "".join(cues)


def chapters(events: Sequence[Event]) -> str:
    """Lines for a YouTube description. The first is at 0:00, and no two share a second."""
    lines = []
    for start, sentences in _chapters(events):
        hours, minutes, seconds = start // 3600, start // 60 % 60, start % 60
        time = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
        lines.append(f"{time} {sentences}\n")
    return "".join(lines)


def youtube_accepts(events: Sequence[Event], duration: float) -> bool:
    """Whether there are three chapters or more, each of ten seconds or more."""
    starts = [start for start, _ in _chapters(events)]
    lengths = [end - start for start, end in itertools.pairwise([*starts, duration])]
    return len(starts) >= _FEWEST_CHAPTERS and min(lengths) >= _SHORTEST_CHAPTER


def _chapters(events: Sequence[Event]) -> list[tuple[int, str]]:
    groups = itertools.groupby(events, key=lambda event: int(event.start))
    return [
        (start if number else 0, " ".join(map(_one_line, group)))
        for number, (start, group) in enumerate(groups)
    ]


def _one_line(event: Event) -> str:
    return " ".join(event.sentence.split())


def _times(event: Event, decimal_mark: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{whole}{decimal_mark}{milliseconds:03}"

    return f"{clock(event.start)} --> {clock(event.end)}"
