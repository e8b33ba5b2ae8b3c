"""Finding the catalogue of a sheet that was renamed, copied or saved in another format."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

from vtg_tf.errors import InputError
from vtg_tf.io import files
from vtg_tf.library._edits import Match
from vtg_tf.library._folder import Folder, beside, locked, sheets_in
from vtg_tf.library._table import Table
from vtg_tf.library.catalogue import Catalogue

_Reading = tuple[Table, dict[int, Match]]


def inherit(sheet: Path, folder: Folder, read: Callable[[Catalogue], _Reading]) -> None:
    """Copies the catalogue in `folder` that knows most of the rows, and best, if there is one."""
    choices = []
    for other in sheets_in(folder.path):
        with (
            contextlib.suppress(InputError, OSError),
            locked(other, read_only=True, wait=False),
            contextlib.closing(Catalogue(folder, other.name, read_only=True)) as catalogue,
        ):
            work = {x: (x.edits, x.notes) for x in catalogue.records.values()}
            table, matches = read(catalogue)
            known = [x for x in matches.values() if x.version and "duration" not in x.edits]
            if "duration" in table.columns and 2 * len(known) > len(table.rows):
                fit = len(known), sum((x.edits, x.notes) == work[x.record] for x in known)
                choices.append((fit, other))
    if choices:
        _, best = max(choices)
        with locked(best, read_only=True), files.atomic(beside(sheet, "catalogue")) as scratch:
            shutil.copyfile(beside(best, "catalogue"), scratch)
