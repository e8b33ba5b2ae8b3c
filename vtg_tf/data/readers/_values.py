"""Single values as people type them: sentences, splits and times."""

import difflib
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable
from typing import Any

MAX_CHARACTERS = 100_000

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNIT = re.compile(r"(?<=\d) ?(s|secs?|seconds?)$", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_DECIMAL = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '\u2019])\d{3}(?:(?!\1)[.,]\d+)?")
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_TYPED_MINUTES = re.compile(r"(2[4-9]|[3-9]\d|[1-9]\d\d):(\d\d):00")
_KEPT_AS_TEXT = re.compile(r'="(.*)"')  # How an export guards an id's zeros against a spreadsheet.
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")


class BadValueError(Exception):
    """One entry cannot be used. The message gives the cause, and the catcher adds the place."""


def show(value: Any) -> str:
    """`value` for a message: quoted, and cut short if it is long."""
    return repr(value) if isinstance(value, str) and len(value) <= 80 else reprlib.repr(value)


def text(value: Any) -> str:
    """One line of text with single spaces. Null is the empty text, and a number is its digits."""
    return " ".join(_visible(value).split())


def is_blank(cell: str) -> bool:
    """Whether `cell` shows nothing. Unlike `text`, it takes a cell of any content."""
    return not _INVISIBLE.sub("", cell).strip()


def name(value: Any) -> str:
    """A video's name. Unlike a sentence it keeps its inner spaces, as the file's name does."""
    written = _visible(value).strip()
    if guarded := _KEPT_AS_TEXT.fullmatch(written):
        written = guarded[1]
    if not written:
        raise BadValueError("no video is named")
    if _ROUNDED.fullmatch(written):
        raise BadValueError(
            f"the id {written} is a long number that a spreadsheet has rounded: "
            "format the column as text, and enter the ids again"
        )
    return written


def _plain(value: Any) -> str:
    """Text with full-width letters and digits, as East Asian keyboards type them, made ASCII."""
    return unicodedata.normalize("NFKC", text(value))


def _visible(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # A data frame writes 7.0 for 7.
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise BadValueError(f"{show(value)} is not text")
    if (length := len(str(value))) > MAX_CHARACTERS:
        raise BadValueError(
            f"{show(value)} has {length:,} characters, above the limit of {MAX_CHARACTERS:,}"
        )
    if _SURROGATE.search(str(value)):
        raise BadValueError(f"{show(value)} holds half of a Unicode character")
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", str(value)))


def split(value: Any) -> str | None:
    """The split that `value` names, or None if it is empty."""
    word = _plain(value).lower().rstrip(".")
    if word and word not in _SPLIT_WORDS:
        nearest = difflib.get_close_matches(word, _SPLIT_WORDS, n=1, cutoff=0.7)
        hint = f" (did you mean {_SPLIT_WORDS[nearest[0]]!r}?)" if nearest else ""
        raise BadValueError(f"the split {show(value)} is not train, val or test{hint}")
    return _SPLIT_WORDS.get(word)


def split_in_name(label: str) -> str | None:
    """The split in a name such as "val_1" or "charades_sta_test", if it has exactly one."""
    named = {_SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", label.lower())} - {None}
    return named.pop() if len(named) == 1 else None


def split_of_folders(names: Iterable[str]) -> str | None:
    """The split of the outermost folder whose whole name is one, such as "Training"."""
    return next(filter(None, (_SPLIT_WORDS.get(name.lower()) for name in names)), None)


def seconds(value: Any, *, decimal_mark: str = ".") -> float:
    """Reads 83.5, "83,5", "83.5 s", "1:23.5" or "00:01:23,500".

    Args:
        value: A number or its text.
        decimal_mark: The file's own. "1,234" is read only if that is a comma, and "1.234" only if
            it is a point, since the mark might otherwise separate thousands.
    """
    written = _UNIT.sub("", _plain(value)) if isinstance(value, str) else repr(value)
    if typed := _TYPED_MINUTES.fullmatch(written):
        minutes, rest = typed.groups()
        raise BadValueError(
            f"the time {written!r} is how a spreadsheet stores a typed {minutes}:{rest}, so it "
            f"has two readings: write {60 * int(minutes) + int(rest)} (seconds) if it means that"
        )
    if clock := _CLOCK.fullmatch(written):
        hours, minutes, rest = clock.groups("0")
        return round(3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", ".")), 9)
    if doubtful := _TWO_READINGS.fullmatch(written):
        if doubtful[1] != decimal_mark:
            whole, part = written.split(doubtful[1])
            raise BadValueError(
                f"the time {written!r} has two readings: write {whole}{part} or "
                f"{whole}{decimal_mark}{part}"
            )
    elif grouped := _GROUPED.fullmatch(written):
        written = written.replace(grouped[1], "")
    if _DECIMAL.fullmatch(written) and math.isfinite(number := float(written.replace(",", "."))):
        return number
    raise BadValueError(f"{show(value)} is not a time: write seconds (83.5) or a clock (1:23.5)")


def duration(value: Any, *, decimal_mark: str = ".") -> float | None:
    """A video's length, or None if `value` is empty."""
    if value in (None, ""):
        return None
    length = seconds(value, decimal_mark=decimal_mark)
    if length <= 0:
        raise BadValueError(f"the duration {show(value)} is not above zero")
    return length


def span(value: Any) -> tuple[float, float]:
    """A `[start, end]` pair."""
    if not isinstance(value, list) or len(value) != 2:
        raise BadValueError(f"{show(value)} is not a [start, end] pair")
    return seconds(value[0]), seconds(value[1])


def find_decimal_mark(times: Iterable[str], *, default: str) -> str:
    """The decimal mark of those `times` that have only one reading, if they agree on one."""
    marks = {
        found[1]
        for time in times
        if not _TWO_READINGS.fullmatch(bare := _UNIT.sub("", time))
        and (found := re.search(r"([.,])\d+$", bare))
    }
    return marks.pop() if len(marks) == 1 else default
