"""From delimited text to rows of cells."""

import csv
import re
from collections.abc import Iterator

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
    mark = re.escape(delimiter)
    quoted_or_plain = rf' *"((?:[^"]|"")*)" *{mark}|([^{mark}]*){mark}'
    cells = re.findall(quoted_or_plain, line + delimiter)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]
