"""Sheets with a row for each sentence: finding the header, and what each row means."""

import dataclasses
import difflib
import itertools
import re
from collections.abc import Iterable

from vtg_tf.data.annotation import Event, Span
from vtg_tf.data.readers import _tables, _values
from vtg_tf.data.readers._reading import Reading, add_event, forward
from vtg_tf.data.readers._tables import Row
from vtg_tf.data.readers._values import BadValueError, show
from vtg_tf.errors import InputError

_DELIMITERS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV"}
_HEADER_WITHIN = 50  # Rows.
_TEXTS = ("title", "description", "sentence", "caption")
_TIMES = ("start", "end", "duration")
_HEADINGS = {
    **{column: column for column in ("video", "split", *_TEXTS, *_TIMES)},
    **{f"{column}s": column for column in _TEXTS},
    **dict.fromkeys(["videos", "videoid", "videoname", "videofile", "file", "filename"], "video"),
    **{"starttime": "start", "endtime": "end", "subset": "split"},
}
_FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)")


@dataclasses.dataclass
class _Header:
    """A sheet's header row. `columns` has what each cell means, or "" if nothing."""

    number: int
    cells: list[str]
    columns: list[str]

    def values(self, cells: list[str], column: str) -> list[str]:
        """The filled cells under every heading that means `column`."""
        pairs = zip(self.columns, cells, strict=False)
        return [cell for meaning, cell in pairs if meaning == column and _values.text(cell)]

    def value(self, cells: list[str], column: str) -> str:
        """The cell under `column`, or "" if there is none."""
        return next(iter(self.values(cells, column)), "").strip()


def read_delimited(reading: Reading, lines: list[str]) -> None:
    """Reads CSV or TSV. The delimiter is the one that makes a header of an early row."""
    for delimiter, name in _DELIMITERS.items():
        rows = _tables.delimited_rows(lines, delimiter)
        if header := _find_header(rows):
            reading.format = name
            mark = "," if delimiter == ";" else "."
            _read_rows(reading, header, list(rows), usual_mark=mark)
            return
    first = next(line for line in lines if line.strip())
    raise _no_header(reading, re.split("[,;\t]", first))


def read_workbook(reading: Reading, content: bytes) -> None:
    """Reads every worksheet that has a header. Among several, "train" or "val" names a split."""
    reading.format = "xlsx"
    sheets = _tables.workbook_rows(reading.path, content)
    headers = {name: _find_header(rows) for name, rows in sheets.items()}
    if not any(headers.values()):
        raise _no_header(reading, next((rows[0][1] for rows in sheets.values() if rows), []))
    for name, header in headers.items():
        if header:
            rows = [row for row in sheets[name] if row[0] > header.number]
            several = sum(map(bool, headers.values())) > 1
            _read_rows(reading, header, rows, sheet=name if several else "")
        elif sheets[name]:
            reading.remarks.append(f"worksheet {name!r} ignored, as it has no header")


def _find_header(rows: Iterable[Row]) -> _Header | None:
    for number, cells in itertools.islice(rows, _HEADER_WITHIN):
        columns = [_meaning(cell) for cell in cells]
        if "video" in columns and not {"split", "start", *_TEXTS}.isdisjoint(columns):
            exact = [_values.text(cell).lower() for cell in cells]
            if "video" in exact:  # Then "filename" beside it is just another column.
                pairs = zip(columns, exact, strict=True)
                columns = ["" if column == "video" != word else column for column, word in pairs]
            return _Header(number, cells, columns)
    return None


def _meaning(heading: str) -> str:
    """Reads "Video ID", "start (s)" and "title_2" as video, start and title."""
    words = re.sub(r"[ _(\[]+(s|secs?|seconds)[)\]]?$", "", _values.text(heading).lower())
    return _HEADINGS.get(re.sub(r"[\W_\d]", "", words), "")


def _no_header(reading: Reading, first_row: list[str]) -> InputError:
    hints = "".join(_hint(cell) for cell in first_row if not _meaning(cell))
    return InputError(
        f"{reading.path}: found no header with the column 'video' and one of 'title', "
        f"'description' or 'sentence'. The first row is {show(first_row)}{hints}."
    )


def _hint(heading: str) -> str:
    nearest = difflib.get_close_matches(heading.strip().lower(), _HEADINGS, n=1, cutoff=0.8)
    return f" (did you mean {_HEADINGS[nearest[0]]!r}?)" if nearest else ""


def _read_rows(
    reading: Reading, header: _Header, rows: list[Row], *, usual_mark: str = ".", sheet: str = ""
) -> None:
    prefix = f"worksheet {sheet!r}, " if sheet else ""
    for column in ("video", "split", *_TIMES):
        if header.columns.count(column) > 1:
            place = f"{reading.path}, {prefix}row {header.number}"
            raise InputError(f"{place}: two columns mean {column!r}. Rename or remove one.")
    for cell, column in zip(header.cells, header.columns, strict=True):
        if cell.strip() and not column:
            reading.remarks.append(f"column {show(cell.strip())} ignored{_hint(cell)}")
    times = (header.value(cells, column) for _, cells in rows for column in _TIMES)
    mark = _values.find_decimal_mark(times, default=usual_mark)
    for number, cells in rows:
        if _values.text("".join(cells)) and not _repeats(header, cells):
            with reading.entry(f"{prefix}row {number}"):
                _check_cells(header, cells)
                _read_row(reading, header, cells, mark, _values.split_in_name(sheet))


def _repeats(header: _Header, cells: list[str]) -> bool:
    """Whether this row is the header again, as in files that were joined end to end."""
    return all(
        _meaning(cell) == column
        for column, cell in itertools.zip_longest(header.columns, cells, fillvalue="")
        if column
    )


def _check_cells(header: _Header, cells: list[str]) -> None:
    if any(cell.strip() for cell in cells[len(header.cells) :]):
        raise BadValueError(
            f"it has {len(cells)} cells and the header has {len(header.cells)}: "
            "put quotes around a cell that holds the delimiter"
        )
    for column, cell in zip(header.columns, cells, strict=False):
        if column and _FORMULA_ERROR.fullmatch(cell):
            raise BadValueError(f"its {column} is the spreadsheet error {cell}")


def _read_row(
    reading: Reading, header: _Header, cells: list[str], mark: str, sheet_split: str | None
) -> None:
    titles, descriptions, sentences, captions = (
        [_values.text(cell) for cell in header.values(cells, column)] for column in _TEXTS
    )
    span = _span(header.value(cells, "start"), header.value(cells, "end"), mark)
    (sentences if span else titles).extend(captions)
    if sentences and not span:
        raise BadValueError("a sentence needs a start and an end; an untimed one is a description")
    video = reading.video(
        header.value(cells, "video"),
        split=_values.split(header.value(cells, "split")) or sheet_split,
        duration=_values.duration(header.value(cells, "duration"), decimal_mark=mark),
    )
    # Beside another kind of text, a title or description is apt to be filled down the column.
    mixed = sum(map(bool, (titles, descriptions, sentences))) > 1
    for known, new in ((video.titles, titles), (video.descriptions, descriptions)):
        known.extend([text for text in new if not (mixed and text in known)])
    if span and sentences:
        for sentence in sentences:
            add_event(video, Event(*span, sentence))
    elif span and descriptions and not titles:
        reading.notes["descriptions have times, which are not used"] += 1
    elif span and span not in video.highlights:
        video.highlights.append(span)


def _span(start: str, end: str, mark: str) -> Span | None:
    if not start and not end:
        return None
    if not start or not end:
        raise BadValueError("it has a start but no end" if start else "it has an end but no start")
    return forward(
        (_values.seconds(start, decimal_mark=mark), _values.seconds(end, decimal_mark=mark))
    )
