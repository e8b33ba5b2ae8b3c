"""The sheet as a view of its catalogue: it is read for the user's edits, and then written.

Example:
    with open_sheet("footage.xlsx", read_only=True) as sheet:
        titles = {row.path: row.cells["title"] for row in sheet.rows()}
"""

import contextlib
import dataclasses
import errno
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import charsets, files, ownership
from vtg_tf.io.progress import log
from vtg_tf.library import _journal, sheet
from vtg_tf.library._edits import Match, Names, match_rows
from vtg_tf.library._filling import fill
from vtg_tf.library._folder import Folder, beside, locked
from vtg_tf.library._index import Index
from vtg_tf.library._inheriting import inherit
from vtg_tf.library._table import Layout, Table
from vtg_tf.library._values import plain
from vtg_tf.library.catalogue import Catalogue, Cells, Record
from vtg_tf.library.columns import COLUMNS, FIRST_COLUMNS, header_key
from vtg_tf.library.corrections import corrected
from vtg_tf.results import Analysis
from vtg_tf.video import identity

_LAYOUT = "sheet.layout"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Row:
    """One video of a sheet.

    Attributes:
        id: It keeps this for life.
        name: Its `video` cell.
        path: Where its file was last seen. None for features, a stream or a replaced video.
        sha256: The digest of what was analysed.
        analysis: The full result, with the user's edits. None if it failed.
        cells: Our columns with the user's edits, and the user's own by their `header_key`.
        edited: The columns that the user has changed.
        problems: Why an edit is not in `analysis`, for each that could not be understood.
    """

    id: int
    name: str
    path: Path | None
    sha256: str | None
    analysis: Analysis | None
    cells: Cells
    edited: frozenset[str]
    problems: tuple[str, ...]


class Sheet:
    """An open sheet and its catalogue, from `open_sheet`.

    Attributes:
        unknown: The `video` cells that named no video of the catalogue, when it was last read.
        get_state, set_state, states: Those of the catalogue.
    """

    def __init__(
        self,
        path: Path,
        folder: Folder,
        catalogue: Catalogue,
        encoding: str | None,
        note: charsets.Note | None = None,
    ) -> None:
        self._given, self._start = path, folder.path
        warning = "warning: %s: %s, after putting back any .bak that this run makes of the sheet."
        once = functools.cache(functools.partial(log.warning, warning, path))
        self._grids = functools.partial(sheet.grids, encoding=encoding, note=note or once)
        self.directory, self.catalogue, self.index = folder, catalogue, Index(catalogue, folder)
        self.get_state, self.set_state = catalogue.get_state, catalogue.set_state
        self.states = catalogue.states
        self.unknown: list[str] = []

    @property
    def folder(self) -> Path:
        """The sheet's folder, as an absolute path."""
        return self.directory.path

    @property
    def path(self) -> Path:
        """The file: as it was named, unless its folder has been renamed since."""
        return self._given if self.folder == self._start else self.folder / self._given.name

    def rows(self) -> Iterator[Row]:
        """Each video that has a row, in the sheet's order."""
        table, matches = self.read()
        first: dict[Record, int] = {}
        for row, match in matches.items():
            first.setdefault(match.record, row)
        return (self._row(x, table.notes(row, computed=True)) for x, row in first.items())

    def is_unchanged(self, row: Row) -> bool:
        """Whether the file at `row.path` is still the one that was analysed."""
        record = self.catalogue.records[row.id]
        if not (row.path and record.stamp and (stamp := identity.stamp(row.path))):
            return False
        is_as_long = stamp[0] == record.stamp[0]
        return bool(row.sha256) and (
            stamp == record.stamp or (is_as_long and ownership.digest(row.path) == row.sha256)
        )

    def rename(self, video: int, new_path: Path) -> None:
        """Records that the video with this id has been moved. `write` shows it in the sheet."""
        record, path = self.catalogue.records[video], self.directory.relative(new_path)
        if self.index.at(path) is record:
            return
        old, new = Path(record.path), Path(path)
        is_beside = old.parent == new.parent and Path(record.name).name == old.name
        name = str(Path(record.name).with_name(new.name)) if is_beside else path
        stamp = identity.stamp(new_path)
        if stamp and record.stamp and all(stamp[n] == record.stamp[n] for n in (0, 1, 3)):
            record.stamp = stamp  # A rename changes only the ctime, so it need not be read again.
        self.catalogue.save(self.index.move([(record, path, name)]))

    def read(self) -> tuple[Table, dict[int, Match]]:
        """Opens the file anew, and records its edits."""
        layout = Layout(**self.get_state(_LAYOUT, {}))
        names = Names(self.catalogue.records.values())
        table = self._table(layout, names)
        matches = match_rows(table, names, had=layout.columns)
        self.unknown = [plain(table.get(row, "video")) for row in table.rows if row not in matches]
        work: dict[Record, tuple[Cells, Cells]] = {}
        for match in matches.values():
            edits, notes = work.get(match.record, ({}, {}))  # A user may have copied a row.
            work[match.record] = match.edits | edits, match.notes | notes
        changed = [x for x, found in work.items() if found != (x.edits, x.notes)]
        for record in changed:
            record.edits, record.notes = work[record]
        self.catalogue.save(changed)
        return table, matches

    def write(self, wanted: Iterable[Record] = ()) -> None:
        """Brings the file up to date. Videos get rows if they are `wanted`, or have had none."""
        before: dict[Record, list[Cells]] = {}
        try:
            table, matches = self.read()
            layout = Layout(**self.get_state(_LAYOUT, {}))
            is_changed, versions = fill(self, table, matches, layout, wanted)
            for record, version in versions.items():
                if record.history[-1:] != [version]:
                    before[record] = record.history
                    record.history = [*(x for x in record.history if x != version), version]
            self.catalogue.save(before)  # First, so that no kill makes our cells look like edits.
            if is_changed:
                with ownership.replacing(self.path, is_merged=bool(matches)) as scratch:
                    scratch.write_bytes(table.grid.content())
        except OSError as error:
            for record, history in before.items():
                record.history = history
            self.catalogue.save(before)
            is_locked = error.errno in (errno.EACCES, errno.EBUSY, errno.EPERM, errno.ETXTBSY)
            hint = " If another program has it open, close it." * is_locked
            raise InputError(
                f"{self.path}: {error.strerror}.{hint} Every result is kept, and the next "
                "`vtg analyze` writes them."
            ) from error
        self._remember(layout, table)

    def _remember(self, old: Layout, table: Table) -> None:
        if (new := table.layout()) == old:
            return
        for header in new.renamed.keys() - old.renamed.keys():
            log.info("note: %s: the column %s is now %s.", self.path, new.renamed[header], header)
        if lost := [column for column in COLUMNS if column in old.columns - new.columns]:
            log.info(
                "note: %s has no column %s now. Type that header again to have it filled.",
                *(self.path, " or ".join(lost)),
            )
        self.set_state(_LAYOUT, vars(new))

    def _table(self, layout: Layout, names: Names) -> Table:
        """Our part of the file. An empty one if there is no file, or it is of some other kind."""
        was_ours = any(record.history for record in self.catalogue.records.values())
        found, is_blank = [], True
        try:
            if self.path.exists() and (content := self.path.read_bytes()):
                for grid in self._grids(self.path, content, first=layout.worksheet):
                    table = Table(grid, layout, names)
                    is_blank &= not any(x for row, x in grid.cells.items() if row > table.header)
                    if len(table.columns) >= (2 if was_ours else len(FIRST_COLUMNS) // 2):
                        found.append(table)
                        if grid.name == layout.worksheet:
                            break
            if not (found or is_blank):
                raise InputError(f"{self.path}: it has no column video that names the videos.")
        except InputError as error:
            if was_ours:  # It may hold edits.
                raise InputError(f"{error} Fix it, or move it away to start anew.") from error
        found = found or [Table(sheet.new_grid(self.path), Layout(), names)]
        return max(found, key=lambda table: len(table.columns))

    def _row(self, record: Record, shown: Cells) -> Row:
        analysis = self.catalogue.analysis(record) if record.has_result else None
        problems: list[str] = []
        notes = {header_key(header): note for header, note in (record.notes | shown).items()}
        cells = notes | dict.fromkeys(COLUMNS) | record.cells
        if analysis:
            analysis, problems = corrected(analysis, record.edits)
            cells |= {x: analysis.as_dict()[x] for x in ("description", "chapters")}
        has_file = record.stamp and not record.is_replaced and not record.path.startswith("<")
        return Row(
            id=record.id,
            name=record.name,
            path=self.directory.absolute(record.path) if has_file else None,
            sha256=record.sha256,
            analysis=analysis,
            cells=cells | record.edits,
            edited=frozenset(record.edits),
            problems=tuple(f"{self.path}: {record.name}: {each}." for each in problems),
        )


def checked_path(name: files.StrPath) -> Path:
    """The file that a sheet's name stands for. Raises `UsageError` if it can be no sheet."""
    path = Path(name)
    if sheet.form_of(path) not in sheet.FORMATS:
        raise UsageError(f"{path}: the sheet's name must end in .csv, .xlsx or .jsonl.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path}: the sheet must be a regular file, since later runs read it.")
    is_alike = sheet.form_of(path.resolve()) == sheet.form_of(path)
    if path.is_symlink() and not is_alike:
        raise UsageError(f"{path}: it links to {path.resolve()}, which has another ending.")
    return path.resolve() if path.is_symlink() else path


@contextlib.contextmanager
def open_sheet(
    path: files.StrPath,
    *,
    encoding: str | None = None,
    read_only: bool = False,
    create: bool = False,
) -> Iterator[Sheet]:
    """Opens a sheet that `vtg analyze` wrote. Any other command that opens it waits.

    Args:
        path: A .csv, .xlsx or .jsonl file.
        encoding: That of a text file which is not Unicode. By default it is detected.
        read_only: Whether to leave the disk as it is. `write` must then not be called.
        create: Whether the sheet may be a new one.
    """
    path = checked_path(path)

    def has_records() -> bool:
        return any(beside(path, kind).exists() for kind in ("catalogue", "journal"))

    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise InputError(f"{path}: no such sheet. `vtg analyze` writes one.")
    elif not has_records():
        raise InputError(
            f"{path}: its hidden catalogue, {beside(path, 'catalogue').name}, is not beside it. "
            f"Run `vtg analyze` on its videos with --out={path}, which keeps your edits."
        )
    with contextlib.closing(Folder(path.parent)) as folder, locked(path, read_only=read_only):
        if create and path.exists() and not has_records():
            inherit(
                path, folder, lambda x: Sheet(path, folder, x, encoding, charsets.unsaid).read()
            )
        with contextlib.closing(Catalogue(folder, path.name, read_only=read_only)) as catalogue:
            _journal.migrate(folder.path / path.name, catalogue)
            yield Sheet(path, folder, catalogue, encoding)
