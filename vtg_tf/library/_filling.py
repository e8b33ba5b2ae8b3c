"""Putting the catalogue's results into a sheet's rows, while its user's cells stay as they are."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from vtg_tf.io.progress import log
from vtg_tf.library._edits import Match
from vtg_tf.library._table import Layout, Table
from vtg_tf.library._values import is_same
from vtg_tf.library.catalogue import Catalogue, Cells, Record
from vtg_tf.library.columns import COLUMNS
from vtg_tf.library.corrections import corrected
from vtg_tf.video.features.files import is_feature_file

if TYPE_CHECKING:
    from vtg_tf.library.view import Sheet


def fill(
    sheet: "Sheet",
    table: Table,
    matches: Mapping[int, Match],
    layout: Layout,
    wanted: Iterable[Record],
) -> tuple[bool, dict[Record, Cells]]:
    """Changes `table`. Returns whether it did, and the version that each video now shows."""
    taken = {*layout.offered, *table.columns, *table.headers.values()}
    added = [column for column in COLUMNS if column not in taken]
    for column in added:
        table.add_column(column)
    is_changed, versions, freed = bool(added), {}, []
    shown = {match.record for match in matches.values()}
    unwritten = (x for x in sheet.catalogue.records.values() if not (x.history or x.is_replaced))
    due = dict.fromkeys([*wanted, *unwritten])
    for row, (record, earlier, edits, notes) in matches.items():
        has_work = bool(edits or notes)
        heir = sheet.index.at(record.path) if record.is_replaced else None
        if heir and heir not in shown and not has_work:
            shown.add(record := heir)
            edits, notes = heir.edits, heir.notes
        elif not (has_work or record in due) and _is_void(sheet, record):
            freed.append(row)
            continue
        versions[record] = version = _version(sheet.catalogue, record, edits)
        _tell(record, earlier, version, edits)
        for column, at in table.columns.items():
            value = edits.get(column, version.get(column))
            if not is_same(table.get(row, column), value, column):
                is_changed |= table.grid.set(row, at, value)
        for at, note in _note_cells(table, notes).items():
            if at not in table.grid.cells[row]:
                is_changed |= table.grid.set(row, at, note)
    new = [record for record in due if record not in shown]
    for row in freed[len(new) :]:  # In a workbook that leaves a gap, so new videos take them first.
        table.grid.remove_row(row)
    if new:
        own = {record: _note_cells(table, record.notes) for record in new}
        last = max([table.header, *(x for x in table.rows if x in matches or table.has_values(x))])
        if len(rows := freed[: len(new)]) < len(new):
            rows += table.grid.add_rows(len(new) - len(rows), header=table.header, last=last)
        for row, record in zip(rows, new, strict=True):
            versions[record] = version = _version(sheet.catalogue, record, record.edits)
            for column, at in table.columns.items():
                table.grid.set(row, at, record.edits.get(column, version.get(column)))
            for at, note in own[record].items():
                table.grid.set(row, at, note)
        strays = [x for x in table.rows if x not in matches and table.has_values(x)]
        if strays and any(record.history for record in new):
            log.warning(
                "warning: %s: no video is called %s. If you changed such cells, those rows are "
                "no longer kept up to date, and their videos have new ones.",
                *(sheet.path, table.get(strays[0], "video")),
            )
    return is_changed or bool(new or freed), versions


def _note_cells(table: Table, notes: Cells) -> dict[int, object]:
    return {table.note_column(header): note for header, note in notes.items() if header}


def _version(catalogue: Catalogue, record: Record, edits: Cells) -> Cells:
    """Our cells. What is made of the sentences follows a corrected paragraph."""
    if "paragraph" in edits and record.has_result and (analysis := catalogue.analysis(record)):
        analysis, _ = corrected(analysis, {"paragraph": edits["paragraph"]})
        return record.cells | {x: analysis.as_dict()[x] for x in ("description", "chapters")}
    return record.cells


def _is_void(sheet: "Sheet", record: Record) -> bool:
    """Whether it was replaced, or is only the error of a file that has gone or is now read."""
    if record.is_replaced:
        return True
    if record.has_result or record.path.startswith("<"):
        return False
    path = sheet.directory.absolute(record.path)
    if path.is_file() and is_feature_file(path):
        return any(x.path.startswith(f"{record.path}/") for x in sheet.catalogue.records.values())
    return not (path.is_file() or path.parent.is_file())


def _tell(record: Record, earlier: Cells, version: Cells, edits: Cells) -> None:
    if record.is_replaced and earlier.get("video") != record.name:
        log.info(
            "note: %s has other content now, so what you typed is in the row %s. If it is only "
            "trimmed or exported again, copy what still holds to its new row.",
            *(earlier.get("video"), record.name),
        )
    elif kept := [x for x in COLUMNS if x in edits and earlier.get(x) != version.get(x)]:
        log.info("note: %s: kept your edits to %s.", record.name, ", ".join(kept))
