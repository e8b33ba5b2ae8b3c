"""Finding our header, columns and rows in a sheet that its user has rearranged or renamed."""

import collections
import dataclasses
import difflib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from vtg_tf.library._grids import HEADER_ROWS, Grid
from vtg_tf.library._values import is_same, plain, unguarded
from vtg_tf.library.catalogue import Cells, Record
from vtg_tf.library.columns import COLUMNS, FIRST_COLUMNS, header_key

_SAMPLE = 200  # Rows that are compared, to recognise a column by its cells.

Lookup = Callable[[object], Sequence[Record]]
"""Gives the videos that a `video` cell has ever named."""


@dataclasses.dataclass(frozen=True)
class Layout:
    """How the sheet was laid out when it was last written. Headers are as `header_key` gives them.

    Attributes:
        worksheet: In a workbook, the name of ours.
        headers: All of them, in order, the user's included.
        renamed: Which of our columns each header that a user chose stands for.
        offered: The columns that it has ever had. One that is deleted is not added again.
    """

    worksheet: str = "Videos"
    headers: Sequence[str] = FIRST_COLUMNS
    renamed: dict[str, str] = dataclasses.field(default_factory=dict)
    offered: Sequence[str] = FIRST_COLUMNS

    def column(self, header: str) -> str | None:
        """The column of ours that `header` stands for."""
        return self.renamed.get(header, header if header in COLUMNS else None)

    @property
    def columns(self) -> set[str]:
        """Those of ours that it had."""
        return {column for header in self.headers if (column := self.column(header))}


class Table:
    """Our part of a grid.

    Attributes:
        header: The header's row.
        headers: Each header, by its column's number.
        columns: The number of each of our columns that is there. Empty if `video` is not.
        rows: Those that name a video.
    """

    def __init__(self, grid: Grid, layout: Layout, lookup: Lookup) -> None:
        self.grid, self._layout = grid, layout
        self.header = _header_row(grid, layout, lookup)
        self._shown = {at: str(x) for at, x in grid.cells.get(self.header, {}).items()}
        self.headers = {at: header_key(x) for at, x in self._shown.items()}
        self.columns: dict[str, int] = {}
        body = [row for row in grid.cells if row > self.header]
        for at, header in sorted(self.headers.items(), key=lambda each: each[1] not in COLUMNS):
            if column := layout.column(header):
                self.columns.setdefault(column, at)
        self._follow_renames([grid.cells[row] for row in body], lookup)
        if "video" not in self.columns:
            self.columns = {}
        self.columns = dict(sorted(self.columns.items(), key=lambda each: each[1]))
        self.rows = [row for row in body if self.columns and plain(self.get(row, "video"))]

    def get(self, row: int, column: str) -> Any:
        """What a cell of ours held when the file was opened."""
        return self.grid.cells.get(row, {}).get(self.columns[column])

    def has_values(self, row: int) -> bool:
        """Whether it is filled in like a video's row, unlike a remark or a row of totals."""
        filled = self.grid.cells[row].keys() & self.columns.values()
        return sum(not self.grid.is_formula(row, at) for at in filled) > 1

    def notes(self, row: int, *, computed: bool = False) -> Cells:
        """What is typed in the user's own columns, by header. With `computed`, formulas too."""
        ours = self.columns.values()
        return {
            self._shown.get(at, ""): unguarded(cell) if isinstance(cell, str) else cell
            for at, cell in self.grid.cells[row].items()
            if at not in ours and (computed or not self.grid.is_formula(row, at))
        }

    def note_column(self, header: str) -> int:
        """The number of the user's own column with that header. It is added if it has gone."""
        for at, shown in self._shown.items():
            if at not in self.columns.values() and header_key(shown) == header_key(header):
                return at
        self._shown[at := self.grid.add_column(header, header=self.header)] = header
        self.headers[at] = header_key(header)
        return at

    def add_column(self, column: str) -> None:
        """Adds one of ours at the right."""
        self.columns[column] = at = self.grid.add_column(column, header=self.header)
        self.headers[at] = column

    def layout(self) -> Layout:
        """What to remember of it."""
        chosen = {self.headers[at]: x for x, at in self.columns.items() if self.headers[at] != x}
        headers = list(self.headers.values())
        return Layout(self.grid.name, headers, self._layout.renamed | chosen, list(COLUMNS))

    def _follow_renames(self, body: Sequence[dict[int, Any]], lookup: Lookup) -> None:
        """Gives each column that has vanished the new header under which its cells now stand."""
        taken = self.columns.values()
        new = [at for at, x in self.headers.items() if x not in self._layout.headers]
        if not (new := [at for at in new if at not in taken]):
            return
        if "video" not in self.columns:
            named = {at: sum(bool(lookup(row.get(at))) for row in body[:_SAMPLE]) for at in new}
            if not named[at := max(new, key=named.__getitem__)]:
                return
            self.columns["video"] = at
        rows = ((row, lookup(row.get(self.columns["video"]))) for row in body[:_SAMPLE])
        sample = [(row, _versions(records)) for row, records in rows if records]
        in_place, choices = self._renamed_in_place(), []
        for column in self._layout.columns - {"video"}:
            if any(self.columns.get(column) in row for row, _ in sample):
                continue  # If it is empty, the user may have given our header to a new column.
            filled = sum(any(plain(x.get(column)) for x in versions) for _, versions in sample)
            for other in new:
                cells = [(row[other], versions) for row, versions in sample if other in row]
                hits = sum(any(is_same(c, x.get(column), column) for x in xs) for c, xs in cells)
                is_there = in_place.get(other) == column
                header = self.headers[other]
                is_named = column in header or difflib.get_close_matches(column, [header], 1, 0.7)
                is_like = hits or not (filled or cells) or is_named
                if 2 * hits > filled or (is_there and is_like):
                    choices.append((not is_there, -hits, other, column))
        followed = set()
        for _, _, at, column in sorted(choices):
            if column not in followed and at not in self.columns.values():
                self.columns[column] = at
                followed.add(column)

    def _renamed_in_place(self) -> dict[int, str | None]:
        """For each new header that stands where another did, what that one stood for."""
        old, numbers = list(self._layout.headers), list(self.headers)
        changes = difflib.SequenceMatcher(None, old, list(self.headers.values())).get_opcodes()
        return {
            at: self._layout.column(header)
            for kind, start, end, new_start, new_end in changes
            if kind == "replace"
            for header, at in zip(old[start:end], numbers[new_start:new_end], strict=False)
        }


def _versions(records: Iterable[Record]) -> list[Cells]:
    return [version for record in records for version in (*record.history, record.edits)]


def _header_row(grid: Grid, layout: Layout, lookup: Lookup) -> int:
    """The row with the most of our headers. If none has two, the fullest above the videos."""
    top = [row for row, cells in grid.cells.items() if cells][:HEADER_ROWS]
    known = collections.Counter(
        row for row in top for cell in grid.cells[row].values() if layout.column(header_key(cell))
    )
    if known and (best := known.most_common(1)[0])[1] > 1:
        return best[0]
    first = next((row for row in top if any(map(lookup, grid.cells[row].values()))), 0)
    above = reversed([row for row in top if row < first])
    return max(above, key=lambda row: len(grid.cells[row]), default=-1)
