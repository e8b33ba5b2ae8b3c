"""Finding a sheet's header row, and what each of its columns means."""

import dataclasses
import difflib
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from vtg_tf.data.readers import _values
from vtg_tf.data.readers._tables import Row
from vtg_tf.data.readers._unknown import LOOKED_FOR
from vtg_tf.data.readers._values import show
from vtg_tf.errors import InputError

_HEADER_WITHIN = 50  # Rows.
TEXTS = ("title", "description", "sentence", "caption")
TIMES = ("start", "end", "duration")
_HEADINGS = {
    **{column: column for column in ("video", "split", *TEXTS, *TIMES)},
    **{f"{column}s": column for column in TEXTS},
    **dict.fromkeys(["videos", "videoid", "videoname", "videofile", "file", "filename"], "video"),
    **{"starttime": "start", "endtime": "end", "subset": "split"},
}
_NO_VALUE = {"", "-", "\u2013", "\u2014", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"}


@dataclasses.dataclass
class Header:
    """A sheet's header row. `columns` has what each cell means, or "" if nothing."""

    number: int
    cells: list[str]
    columns: list[str]

    def values(self, cells: list[str], column: str) -> list[str]:
        """The filled cells under every heading that means `column`."""
        pairs = zip(self.columns, cells, strict=False)
        found = (cell for meaning, cell in pairs if meaning == column)
        return [cell for cell in found if _word(cell) not in _NO_VALUE]

    def value(self, cells: list[str], column: str) -> str:
        """The cell under `column`, or "" if there is none."""
        return next(iter(self.values(cells, column)), "").strip()

    def is_repeated_by(self, cells: list[str]) -> bool:
        """Whether this row is the header again, as in files that were joined end to end."""
        return all(
            _meaning(cell) == column
            for column, cell in itertools.zip_longest(self.columns, cells, fillvalue="")
            if column
        )


def find_header(rows: Iterable[Row]) -> Header | None:
    """The first row that names a video column and a label column. Consumes `rows` up to it."""
    for number, cells in itertools.islice(rows, _HEADER_WITHIN):
        columns = [_meaning(cell) for cell in cells]
        if "video" in columns and not {"split", "start", *TEXTS}.isdisjoint(columns):
            exact = [_word(cell).lower() for cell in cells]
            if "video" in exact:  # Then "filename" beside it is just another column.
                pairs = zip(columns, exact, strict=True)
                columns = ["" if column == "video" != word else column for column, word in pairs]
            return Header(number, cells, columns)
    return None


def _word(cell: str) -> str:
    """`cell`, normalised to compare with a heading. A cell that is not text matches nothing."""
    try:
        return _values.text(cell)
    except _values.BadValueError:
        return "?"


def _meaning(heading: str) -> str:
    """Reads "Video ID", "start (s)" and "title_2" as video, start and title."""
    words = re.sub(r"[ _(\[]+(s|secs?|seconds)[)\]]?$", "", _word(heading).lower())
    return _HEADINGS.get(re.sub(r"[\W_\d]", "", words), "")


def no_header(path: Path, first_row: list[str]) -> InputError:
    """The error for a file in which `find_header` found nothing."""
    hints = "".join(hint(cell) for cell in first_row if not _meaning(cell))
    return InputError(
        f"{path}: found no header of a known layout. The first row is {show(first_row)}{hints}. "
        f"{LOOKED_FOR}"
    )


def hint(heading: str) -> str:
    """Names the column of which `heading` looks like a misspelling, if there is one."""
    nearest = difflib.get_close_matches(heading.strip().lower(), _HEADINGS, n=1, cutoff=0.8)
    return f" (did you mean {_HEADINGS[nearest[0]]!r}?)" if nearest else ""
