"""Searching a sheet: its videos as they were analysed, but for those that have gone or changed."""

import functools
import os
from pathlib import Path

from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.readers import Readers
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.errors import InputError
from vtg_tf.io import ownership
from vtg_tf.io.progress import log
from vtg_tf.library._folder import Folder
from vtg_tf.library._items import Item, features_stamp
from vtg_tf.library.catalogue import Record
from vtg_tf.library.search.index import Index, Question
from vtg_tf.library.search.settings import differences
from vtg_tf.video import identity


class SheetSearch:
    """Of `sheet`, which has this index. Only its catalogue is read."""

    def __init__(self, sheet: Path, index: Index, readers: Readers) -> None:
        self._sheet, self._index, self._readers = sheet, index, readers
        digest = readers.cache.digest if readers.cache else ownership.digest
        remembered = functools.cache(lambda file, stamp: digest(file))
        self._digest = lambda file: remembered(file, str(identity.stamp(file)))
        self._unindexed: tuple[object, list[Record]] = None, []

    def __call__(self, question: Question) -> tuple[list[Searchable], list[Path]]:
        """The videos that hold the best moments, and the inputs that the index does not hold."""
        sheet, stale, unlike = self._sheet, list[str](), set[str]()

        def names(entry: int) -> list[str]:
            assert reading
            for record, _, settings in reading.videos("entries.id = ?", entry):
                if record.is_replaced:
                    continue
                if self._is_current(record, reading.folder):
                    name = self._name(record, reading.folder)
                    unlike.update(differences(self._readers, name, settings))
                    return [name]
                stale.append(record.name)
            return []

        with self._index.reading() as reading:
            if reading:
                found = self._index.best(reading, question, names)
                if self._unindexed[0] != reading.state:
                    where = (
                        "videos.id IN (SELECT id FROM analyses EXCEPT SELECT video FROM entries)"
                    )
                    self._unindexed = reading.state, [x.record for x in reading.videos(where)]
                rest = self._inputs(self._unindexed[1], reading.folder)
        if not reading:
            from vtg_tf.library.view import open_sheet

            with open_sheet(sheet, read_only=True) as old:
                records = [x for x in old.catalogue.records.values() if x.has_result]
                found, rest = [], self._inputs(records, old.directory)
        if stale:
            log.warning(
                "warning: %s%s has gone or changed, and was not searched. `vtg analyze` brings %s "
                "up to date.",
                *(stale[0], ", like others," * (len(stale) > 1), sheet),
            )
        if flags := sorted(unlike - {"speech", "seen"}):
            log.warning(
                "warning: %s is searched as it was analysed. Pass --%s to `vtg analyze`.",
                *(sheet, " and --".join(flags)),
            )
        if rest:
            log.info("note: videos that `vtg analyze` has yet to index in %s are read.", sheet)
        return found, rest

    def check(self) -> None:
        """Raises `InputError` unless the sheet has an index."""
        with self._index.reading() as reading:
            if reading is None:
                raise InputError(f"{self._sheet}: it has no index. `vtg analyze` writes one.")

    def file(self, name: str) -> Path | None:
        """The video that results call `name`, if it is in the sheet and is as it was analysed."""
        with self._index.reading() as reading:
            if reading is None or "\0" in name:
                return None
            path = reading.folder.relative(Path(name.encode(errors="replace").decode()))
            for record, _, _ in reading.videos("json_extract(record, '$.path') = ?", path):
                if record.stamp and self._is_current(record, reading.folder):
                    return None if path.startswith("<") else reading.folder.absolute(path)
        return None

    def _is_current(self, record: Record, folder: Folder) -> bool:
        if record.path.startswith("<"):  # A stream, or a video in a bucket.
            return True
        if record.features:
            return features_stamp(folder.absolute(record.features[0]), folder) == record.features
        path = folder.absolute(record.path)
        return Item(NamedVideo(str(path), path), folder, self._digest).is_of(record)

    def _name(self, record: Record, folder: Folder) -> str:
        """A file's path from the current folder, as the sheet spells it if that is one."""
        is_file = not record.features or record.features[0] == record.path
        if record.path.startswith("<") or not is_file:
            return record.name
        beside = os.path.normpath(self._sheet.parent / record.path)
        names = (x for x in (record.name, beside) if folder.relative(Path(x)) == record.path)
        return next(names, str(folder.absolute(record.path)))

    def _inputs(self, records: list[Record], folder: Folder) -> list[Path]:
        """Their files. Features may be a name in a folder or an archive."""
        found: dict[Path, None] = {}
        for record in records:
            if not (record.is_replaced or record.path.startswith("<")):
                path = Path(self._name(record, folder))
                is_alone = record.stamp or path.suffix
                found[path if is_alone else path.parent] = None
        return [path for path in found if path.exists()]
