"""SubRip and WebVTT: the cues of one video, as events of plain text."""

import html
import itertools
import re
from typing import NamedTuple

from vtg_tf.data.annotation import Event
from vtg_tf.data.readers import _values
from vtg_tf.data.readers._reading import Reading, forward
from vtg_tf.data.readers._values import BadValueError, show

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):([0-5]?\d)(?:[.,](\d{1,9})|:(\d{3}))?"
_TIMING = re.compile(rf"{_TIME}\s*-{{1,3}}>\s*{_TIME}(?:\s.*)?")  # Settings may follow.
_MEANT_AS_TIMING = re.compile(
    r"-?\d+:\d[^\s>]{0,20}\s*([-\u2013\u2014]*>|\u2192)|[^>]{0,30}-->\s*-?\d+:\d"
)
_NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_RUBY = re.compile(r"<rt>[^<]*(</rt>)?", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>|\\[Nh]|</v>", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?([bius]|c|v|em|strong|lang|ruby|font|span)([.\s][^<>]*)?>|<[\d:]+\.\d+>"
    r"|\{\\[^{}]*\}|\{/?[biu]\}|[\u200e\u200f\u202a-\u202e]",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_JOINED = 0.05  # Seconds between two cues, one of which follows on from the other.
_FEWEST_ROLLING = 2


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def is_subtitles(lines: list[str]) -> bool:
    """Whether these lines begin with `WEBVTT`, or with a cue."""
    head = list(itertools.islice(filter(None, map(str.strip, lines)), 2))
    return any(map(_TIMING.fullmatch, head)) or _is_webvtt(head)


def read_subtitles(reading: Reading, lines: list[str], video: str) -> None:
    """Each cue becomes an event of `video`. Its lines are joined, and its markup is dropped."""
    lines = [line.strip() for line in lines]
    is_webvtt = _is_webvtt(lines)
    reading.format = "WebVTT" if is_webvtt else "SRT"
    starts = [n for n, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    cues = []
    for start, end in itertools.pairwise([*starts, len(lines)]):
        body = lines[start + 1 : end]
        body = _without_label(body, is_webvtt) if end < len(lines) else body
        text = _text_lines(reading, body, start + 2, is_webvtt)
        with reading.entry(f"line {start + 1}"):
            cues.append(_Cue(*_span(lines[start]), list(filter(None, map(_plain, text)))))
    if not starts:
        first = next(filter(None, lines), "")
        reading.skipped.append(
            f"{reading.path}: found no cue. Looked for a line such as "
            f"'00:00:01,000 --> 00:00:04,000', and the first line is {show(first)}."
        )
    shown = [cue for cue in cues if cue.lines]
    reading.notes["empty sentences were dropped"] += len(cues) - len(shown)
    if _rolls(shown):
        reading.remarks.append("each line of rolling captions is read once")
        shown = _unrolled(shown)
    if events := [Event(cue.start, cue.end, " ".join(cue.lines)) for cue in shown]:
        with reading.entry(f"line {starts[0] + 1}"):
            for event in events:
                _values.text(event.sentence)  # Its lines together may be over the limit.
            reading.video(video).paragraphs.append(events)


def _is_webvtt(lines: list[str]) -> bool:
    return next(filter(None, lines), "").upper().split()[:1] == ["WEBVTT"]


def _span(line: str) -> tuple[float, float]:
    if not (timing := _TIMING.fullmatch(line)):
        raise BadValueError(f"{show(line)} is not of the form '00:00:01,000 --> 00:00:04,000'")
    parts = timing.groups("")
    return forward((_seconds(*parts[:5]), _seconds(*parts[5:])))


def _seconds(hours: str, minutes: str, seconds: str, *fraction: str) -> float:
    whole = 3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)
    return float(f"{whole}.{''.join(fraction)}")


def _without_label(body: list[str], is_webvtt: bool) -> list[str]:
    """The lines between two timings, less the next cue's number or name."""
    filled = [n for n, line in enumerate(body) if line]
    if not filled:
        return body
    last = filled[-1]
    after_blank, before_timing = last > 0 and not body[last - 1], last == len(body) - 1
    if body[last].isdecimal():
        return body[:last] if after_blank or before_timing else body
    return body[:last] if is_webvtt and after_blank and before_timing else body


def _text_lines(reading: Reading, body: list[str], number: int, is_webvtt: bool) -> list[str]:
    """A cue's text, which may go on after a blank line. `number` is that of the first line."""
    text: list[str] = []
    for is_filled, group in itertools.groupby(enumerate(body), lambda item: bool(item[1])):
        indices, block = zip(*group, strict=True)
        if not is_filled or (is_webvtt and indices[0] and _NO_CUE.match(block[0])):
            continue
        if text and block[0].isdecimal():
            with reading.entry(f"line {number + indices[0]}"):
                raise BadValueError(f"cue {show(block[0])} has no 'START --> END' line")
        else:
            text += block
    return text


def _plain(line: str) -> str:
    bare = _MARKUP.sub("", _BREAK.sub(" ", _RUBY.sub("", _values.text(line))))
    return _values.text(_ENTITY.sub(lambda entity: html.unescape(entity[0]), bare)).strip(
        "\u200e\u200f "
    )


def _carries_over(before: _Cue, cue: _Cue) -> bool:
    return cue.lines[0] == before.lines[-1] and cue.start - before.end < _JOINED


def _rolls(cues: list[_Cue]) -> bool:
    """Whether lines scroll up through the cues, as in YouTube's automatic captions."""
    carried = [cue for before, cue in itertools.pairwise(cues) if _carries_over(before, cue)]
    return len(carried) >= max(_FEWEST_ROLLING, len(cues) // 2) and any(
        cue.lines[1:] for cue in carried
    )


def _unrolled(cues: list[_Cue]) -> list[_Cue]:
    later = (
        cue._replace(lines=cue.lines[1:]) if _carries_over(before, cue) else cue
        for before, cue in itertools.pairwise(cues)
    )
    return [cue for cue in (cues[0], *later) if cue.lines]
