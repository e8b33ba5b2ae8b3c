"""Putting new results into a sheet's rows, while its user's cells stay as they are."""

import collections
import contextlib
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

from vtg_tf.library import sheet
from vtg_tf.library._documents import Document

Row = Mapping[str, object]

_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def plain(value: object) -> str:
    """A cell's text, normalised so that saving it in a spreadsheet program does not change it."""
    text = _GUARD.sub("", sheet.cell_text(value).strip())
    return " ".join(unicodedata.normalize("NFC", text).split())


def rows_by_video(document: Document) -> dict[str, list[int]]:
    """The rows of each video, by its `plain` name. A user may have copied one."""
    rows = collections.defaultdict(list)
    for row in document.rows:
        rows[plain(document.get(row, "video"))].append(row)
    return dict(rows)


def merge(document: Document, row: int, new: Row, earlier: Sequence[Row]) -> list[str]:
    """Writes the `new` values to `row`, and returns the columns where a user's edit was kept.

    A cell is ours if it holds what one of the `earlier` results put there, or with no such
    results if it is empty. The `error` is always ours.
    """
    kept = []
    for column in document.columns:
        cell = document.get(row, column)
        if _is_same(cell, new.get(column)):
            continue
        if column == "error" or any(_is_same(cell, old.get(column)) for old in earlier or [{}]):
            document.set(row, column, new.get(column))
        else:
            kept.append(column)
    return kept


def _is_same(cell: object, value: object) -> bool:
    if not isinstance(value, int | float):
        return plain(cell) == plain(value)
    digits = re.sub("[ '\u2019]", "", unicodedata.normalize("NFKC", plain(cell)))
    for grouping in (r",(?=\d{3}\b)", r"\.(?=\d{3}\b)"):  # 1,234.5 or 1.234,5
        with contextlib.suppress(ValueError):
            number = float(re.sub(grouping, "", digits).replace(",", "."))
            if math.isclose(number, value, abs_tol=1e-6):
                return True
    return False
