"""From the lines of single frames to a video's text, without watermarks, clocks or repeats."""

import collections
import difflib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from vtg_tf.analysis.screen.ocr import Box

_SURE = 0.95  # The least confidence. Clean print has 0.97 or more.
_SMALL = 0.07  # A lone word in a lower box is a label, a button or a piece of a sign.
_STAYING = 0.6  # A watermark is in this share of the frames.
_STILL = 0.025  # A share of the frame.
_OPENING = 6.0  # Seconds.
# Addresses and handles; clocks and gauges; platforms' marks and menus; appeals to viewers.
_NO_CONTENT = regex.compile(
    r"(?<![\w@])@\w|\w@\w+\.\w|://|\bwww\.|\w\.(com|net|org|tv|html?)\b|©"
    r"|\d:\d\d:\d\d|\b\d{2,4}([-/.])\d\d?\2\d{2,4}\b|^\W*\d+\s?(km/?h|mph|fps)\W*$"
    r"|^\W*(tiktok|instagram|snapchat|youtube|facebook|shutterstock|getty ?images|istock|capcut"
    r"|live|rec|cam(era)? ?\d+|file\W+edit\b.*|(made|created|edited) with \w+)\W*$"
    r"|^\W*((please|like|share|comment|and|don'?t forget to)\W+)*subscribe\b|^thank.* watching",
    regex.IGNORECASE,
)
_BULLET = regex.compile(r"^[*•·▪●■►>–-]+\s*")  # noqa: RUF001
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{L}\p{N}]+")


class ScreenText(NamedTuple):
    """A heading, a caption or a paragraph, and when it is shown.

    Attributes:
        height: That of one of its lines, as a share of the frame's shorter side.
        is_title: Whether it opens the video, in the middle of the frame, and holds still.
    """

    start: float
    end: float
    text: str
    height: float
    is_title: bool = False


class Reading(NamedTuple):
    """A line in one frame. `height` is its box's, as a share of the frame's shorter side."""

    time: float
    box: Box
    height: float
    text: str
    confidence: float


def clean(
    readings: Sequence[Reading], times: Sequence[float], duration: float
) -> tuple[ScreenText, ...]:
    """Each text once, in order. It lasts until half way to a frame of `times` that lacks it."""
    lines = [each for each in readings if _is_content(each)]
    marks = _watermarks(lines, len(times))
    shown = collections.defaultdict(list)
    for _, frame in itertools.groupby(lines, key=lambda line: line.time):
        for block in _blocks([line for line in frame if not _is_mark(line, marks)]):
            if len(_WORD.findall(block.text)) > 1 or block.height >= _SMALL:
                shown[_letters(block.text)].append(block)
    edges = [0.0, *((a + b) / 2 for a, b in itertools.pairwise(times)), duration]
    found: list[ScreenText] = []
    for blocks in sorted(shown.values(), key=lambda blocks: (-len(blocks), -blocks[0].confidence)):
        first, seen = blocks[0], {block.time for block in blocks}
        at = times.index(first.time)
        count = len(list(itertools.takewhile(seen.__contains__, times[at:])))
        is_title = count > 1 and first.time < _OPENING and _holds_the_middle(blocks[:2])
        text = ScreenText(edges[at], edges[at + count], first.text, first.height, is_title)
        if not any(_is_misread(text, other) for other in found):
            found.append(text)
    whole = [each for each in found if not any(_is_part(each, other) for other in found)]
    opening = min((each.start for each in whole if each.is_title), default=0)
    whole = [each._replace(is_title=each.is_title and each.start == opening) for each in whole]
    return tuple(
        sorted(whole, key=lambda each: (each.start, shown[_letters(each.text)][0].box.top))
    )


def _is_content(line: Reading) -> bool:
    letters = regex.findall(r"\p{L}", line.text)
    is_wordy = len(set(letters)) > 1 and 2 * len(letters) >= len("".join(line.text.split()))
    return line.confidence >= _SURE and is_wordy and not _NO_CONTENT.search(line.text)


def _watermarks(lines: Sequence[Reading], frames: int) -> list[Reading]:
    """A few words that stay, off to one side. A heading that stays is longer, or is central."""
    showing = collections.defaultdict(set)
    for line in lines:
        showing[_letters(line.text)].add(line.time)
    return [
        line
        for line in lines
        if len(showing[_letters(line.text)]) >= max(3, _STAYING * frames)
        and len(_WORD.findall(line.text)) <= 3
        and not _is_central(line.box)
    ]


def _is_mark(line: Reading, marks: Sequence[Reading]) -> bool:
    """Whether a line is a watermark, or what could be read of one."""
    x, y = (line.box.left + line.box.right) / 2, (line.box.top + line.box.bottom) / 2
    return any(
        mark.box.left < x < mark.box.right
        and mark.box.top < y < mark.box.bottom
        and len(line.text) <= len(mark.text) + 2
        for mark in marks
    )


def _is_central(box: Box) -> bool:
    return abs((box.left + box.right) / 2 - 0.5) < 0.12


def _holds_the_middle(blocks: Sequence[Reading]) -> bool:
    """A sign moves with the camera, and credits and subtitles keep to the bottom."""
    one, other = (block.box for block in blocks)
    is_still = max(abs(a - b) for a, b in zip(one, other, strict=True)) < _STILL
    return is_still and _is_central(one) and one.top < 0.75


def _blocks(lines: Sequence[Reading]) -> Iterator[Reading]:
    """Joins each of a frame's lines to the one that it continues. They come from the top down."""
    blocks: list[list[Reading]] = []
    for line in lines:
        if above := next((block for block in blocks if _continues(block[-1], line)), None):
            above.append(line)
        else:
            blocks.append([line])
    for block in blocks:
        text = " ".join(_BULLET.sub("", line.text) for line in block)
        yield block[0]._replace(text=text, height=max(line.height for line in block))


def _continues(above: Reading, line: Reading) -> bool:
    a, b = above.box, line.box
    is_under = (
        a.left < b.right and b.left < a.right and abs(b.top - a.bottom) < (b.bottom - b.top) / 2
    )
    is_item = _BULLET.match(line.text) or regex.match(r"\d+[.)] ", line.text)
    is_ended = above.text.endswith((";", ":", "{", "}"))
    return is_under and 0.72 < line.height / above.height < 1.39 and not (is_item or is_ended)


def _is_misread(one: ScreenText, other: ScreenText) -> bool:
    """Whether `one` is `other` but for a letter or two. "Step 2" is not "Step 1"."""
    a, b = _letters(one.text), _letters(other.text)
    if not _is_adjacent(one, other) or regex.findall(r"\d", a) != regex.findall(r"\d", b):
        return False
    return difflib.SequenceMatcher(None, a, b).ratio() > 0.8 and not one.is_title and b not in a


def _is_adjacent(one: ScreenText, other: ScreenText) -> bool:
    return one.start <= other.end and other.start <= one.end


def _is_part(one: ScreenText, other: ScreenText) -> bool:
    """Whether `one` is `other` while that was being built up, or was partly hidden."""
    part, whole = _letters(one.text), _letters(other.text)
    is_heading = (one.is_title and not other.is_title) or one.height > 1.25 * other.height
    return _is_adjacent(one, other) and part != whole and part in whole and not is_heading


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.casefold()))
