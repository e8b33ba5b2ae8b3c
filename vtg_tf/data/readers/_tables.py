"""From delimited text or a workbook to rows of text, as a spreadsheet program would show them."""

import csv
import datetime
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vtg_tf.errors import InputError

Row = tuple[int, list[str]]  # The number that an editor shows for the row, and its cells.


def delimited_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """Parses CSV. On a line whose quotes do not pair up, they are taken as part of the text."""
    start = 0
    while start < len(lines):
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        offset = start
        try:
            for cells in reader:
                yield start + 1, cells
                start = offset + reader.line_num
        except csv.Error:
            yield start + 1, _loose_cells(lines[start], delimiter)
            start += 1


def _loose_cells(line: str, delimiter: str) -> list[str]:
    quoted_or_plain = rf' *"((?:[^"]|"")*)" *{delimiter}|([^{delimiter}]*){delimiter}'
    cells = re.findall(quoted_or_plain, line + delimiter)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def workbook_rows(path: Path, content: bytes) -> dict[str, list[Row]]:
    """The rows of each visible worksheet of an xlsx file, by the worksheet's name."""
    import openpyxl  # Slow to import, and few runs need it.

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # The zip, XML and cell layers each raise their own kinds.
        raise InputError(f"{path}: not a readable xlsx workbook ({error}).") from error
    return {
        sheet.title: _worksheet_rows(sheet)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _worksheet_rows(sheet: Any) -> list[Row]:
    # `iter_rows` would create every cell up to the last styled one, which can be a million down.
    filled = [cell for cell in sheet._cells.values() if cell.value is not None]
    width = max((cell.column for cell in filled), default=0)
    rows = {number: [""] * width for number in sorted({cell.row for cell in filled})}
    for cell in filled:
        rows[cell.row][cell.column - 1] = _shown(cell)
    for merged in sheet.merged_cells.ranges:  # One video's name beside several of its rows.
        if merged.min_row in rows and merged.min_col <= width:
            for number in rows.keys() & range(merged.min_row + 1, merged.max_row + 1):
                rows[number][merged.min_col - 1] = rows[merged.min_row][merged.min_col - 1]
    return list(rows.items())


def _shown(cell: Any) -> str:
    value, style = cell.value, cell.number_format
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        if "s" not in style.lower() and not seconds:
            # A typed 1:23 is stored as 1 h 23 min, but it shows, and was meant, as 1:23.
            minutes, seconds = divmod(minutes, 60)
        return f"{minutes:.0f}:{seconds:09.6f}"
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return str(int(value)).zfill(len(style) if set(style) == {"0"} else 0)  # 7 shown as 007.
    return str(value)
