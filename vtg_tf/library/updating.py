"""Bringing a sheet up to date with its videos.

Example:
    summary = update_sheet(vtg_tf.load(), ["footage"], "footage.xlsx")
"""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from vtg_tf.analysis import media
from vtg_tf.analysis.inputs import name_of
from vtg_tf.analysis.media import VideoInput
from vtg_tf.errors import InputError
from vtg_tf.io import files, ownership, progress
from vtg_tf.io.progress import log
from vtg_tf.library._planning import plan, store
from vtg_tf.library.catalogue import Record
from vtg_tf.library.search.settings import settings_of
from vtg_tf.library.view import Sheet, checked_path, open_sheet
from vtg_tf.model import Model
from vtg_tf.results import Failure

if TYPE_CHECKING:
    from vtg_tf.library.workers import Workers

_GROWTH = 0.25  # The sheet is written when it is behind by this share, so the time stays linear.


@dataclasses.dataclass
class Summary:
    """How many videos were analysed, how many were in the sheet already, and what failed."""

    analysed: int = 0
    reused: int = 0
    failures: list[Failure] = dataclasses.field(default_factory=list)


def update_sheet(
    model: Model,
    inputs: VideoInput | Iterable[VideoInput],
    out: files.StrPath,
    *,
    encoding: str | None = None,
    workers: "Workers | None" = None,
) -> Summary:
    """Gives each video of `inputs` a row in `out`, a .csv, .xlsx or .jsonl file.

    Only videos that are new, failed or have changed are analysed, and every other row and all
    that the user has edited or added stay. docs/library.md has the rules. `encoding` is that of
    a text file which is not Unicode. `workers` do the analysis in place of this process.

    Raises:
        InputError: If the sheet cannot be read, or cannot be written once all the work is done.
    """
    path, summary = checked_path(out), Summary()
    with contextlib.ExitStack() as stack:
        given = [video for video in media.listed(inputs) if not _is_sheet(video, path)]
        entries = []
        for each in stack.enter_context(model.readers.entries(given)):
            if isinstance(each, Failure) and Path(each.video).is_dir():  # It gets no row.
                _fail(each, summary)
            else:
                entries.append(each)
        if not entries:
            return summary
        sheet = stack.enter_context(open_sheet(path, encoding=encoding, create=True))
        with contextlib.suppress(PermissionError):  # The scratch may be another user's.
            files.remove_scratch(sheet.folder)
        with contextlib.suppress(OSError):  # It is locked, and may be free by the end.
            sheet.read()
        digest = model.cache.digest if model.cache else ownership.digest
        items = plan(sheet, progress.bar(entries, label="Checking", unit="video"), digest)
        settings, subtitles = model.fingerprint, model.readers.listener.file_digest
        fingerprints = {item: settings + subtitles(name_of(item.entry)) for item in items}
        indexed = sheet.catalogue.indexed()
        todo = {x: own for x, own in fingerprints.items() if not x.is_done(own, indexed)}
        report = stack.enter_context(progress.countdown(len(todo), label="Analysing"))
        if workers:
            results = workers.analyses(model, todo, sheet.folder / path.name, report)
        else:
            results = model.searchable_analyses([x.entry for x in todo], on_progress=report)
        stack.enter_context(contextlib.closing(results))
        writer = _Writer(sheet)
        stack.callback(writer.write)  # Also after an interruption.
        for item in items:
            if item not in todo:
                summary.reused += 1
                writer.add(item.record, is_new=False)
                continue
            if isinstance(result := next(results), Failure):
                _fail(result, summary)
                record = store(sheet, item, result, fingerprints[item], None)
            else:
                summary.analysed += 1
                analysis, found = result
                entry = found, settings_of(model.readers, item.name, found)
                record = store(sheet, item, analysis, fingerprints[item], entry)
            writer.add(record, is_new=True)
        next(results, None)  # Workers now tidy up.
    return summary


def _is_sheet(given: VideoInput, sheet: Path) -> bool:
    """Whether an input is the sheet itself, or a backup of it."""
    ours = re.escape(str(sheet.resolve())) + r"((\.\d+)?\.bak)?"
    return isinstance(given, str | os.PathLike) and bool(
        re.fullmatch(ours, os.path.realpath(given))
    )


def _fail(failure: Failure, summary: Summary) -> None:
    log.error("error: %s", failure.error)
    summary.failures.append(failure)


class _Writer:
    """Writes the sheet now and then during a run."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._records = sheet, list[Record]()
        self._due = _GROWTH * len(sheet.catalogue.records)

    def add(self, record: Record | None, *, is_new: bool) -> None:
        if record is None:
            return
        self._records.append(record)
        self._due -= is_new
        if is_new and self._due <= 0:
            self._due = _GROWTH * len(self._sheet.catalogue.records)
            with contextlib.suppress(InputError):  # It is locked, or in the midst of an edit.
                self.write()

    def write(self) -> None:
        self._sheet.write(self._records)
