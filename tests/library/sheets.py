"""Reading and editing sheets as a user's programs would."""

import csv
import dataclasses
import json
from pathlib import Path

import openpyxl

from vtg_tf.model import Model
from vtg_tf.results import Failure

_ANALYSES = Model.searchable_analyses


def rework(monkeypatch, change):
    """Passes each result through `change` on its way to the sheet."""

    def analyses(*args, **options):
        for each in _ANALYSES(*args, **options):
            result, searchable = (each, None) if isinstance(each, Failure) else each
            result = change(result)
            yield result if isinstance(result, Failure) else (result, searchable)

    monkeypatch.setattr(Model, "searchable_analyses", analyses)


def retell(monkeypatch, **fields):
    """Makes the titler say something else, as another model would."""
    replace = dataclasses.replace
    rework(monkeypatch, lambda each: replace(each, title=replace(each.title, **fields)))


def read(path, encoding="utf-8-sig", **options):
    path = Path(path)
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path)["Videos"].values
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file, **options))


def save(path, rows, encoding="utf-8", **options):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **options)
        writer.writeheader()
        writer.writerows(rows)


def column(path, name):
    return [row[name] for row in read(path)]


def edit(path, row, **cells):
    """Changes cells of the row with that index. A new name makes a new column."""
    path = Path(path)
    if path.suffix == ".xlsx":
        sheet = (book := openpyxl.load_workbook(path))["Videos"]
        for name, value in cells.items():
            if name not in [cell.value for cell in sheet[1]]:
                sheet.cell(1, sheet.max_column + 1, name)
            sheet.cell(row + 2, [cell.value for cell in sheet[1]].index(name) + 1).value = value
        book.save(path)
    else:
        rows = [each | {x: each.get(x) for x in cells} for each in read(path)]
        rows[row] |= cells
        _save_text(path, rows)


def rename_columns(path, **headers):
    if (path := Path(path)).suffix == ".xlsx":
        for cell in (book := openpyxl.load_workbook(path))["Videos"][1]:
            cell.value = headers.get(cell.value, cell.value)
        book.save(path)
    else:
        _save_text(path, [{headers.get(k, k): x for k, x in row.items()} for row in read(path)])


def _save_text(path, rows):
    if path.suffix == ".csv":
        save(path, rows)
    else:
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
