"""The sheet's columns, and the text of a cell."""

import re

WIDTHS = {  # In characters, for a workbook.
    "video": 32,
    "duration": 10,
    "title": 36,
    "caption": 44,
    "tags": 32,
    "highlight_start": 16,
    "highlight_end": 16,
    "confidence": 12,
    "description": 60,
    "paragraph": 72,
    "chapters": 40,
    "language": 10,
    "warning": 32,
    "error": 32,
}
COLUMNS = tuple(WIDTHS)
FIRST_COLUMNS = tuple(column for column in COLUMNS if column not in ("description", "language"))
"""Those that every sheet began with. If one of them is missing, a user has deleted it."""

_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LONGEST_CELL = 32_000  # Characters. Excel holds 32,767.


def cell_text(value: object) -> str:
    """What a cell shows. Tags get commas between them, and chapters keep their lines."""
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    text = "" if value is None else str(value).replace("\r\n", "\n")
    text = _UNPRINTABLE.sub(" ", text.encode(errors="backslashreplace").decode())
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "\u2026"


def header_key(header: object) -> str:
    """A column's header, such that `Highlight start` is `highlight_start`."""
    return re.sub(r"[\s_-]+", "_", cell_text(header).strip().lower())
