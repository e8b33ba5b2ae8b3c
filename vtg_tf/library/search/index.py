"""A catalogue's index, held in memory from one search to the next."""

import contextlib
import functools
import json
import threading
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import apsw
import numpy as np

from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.errors import InputError
from vtg_tf.library._database import FORMAT_VERSION, Database
from vtg_tf.library._folder import Folder
from vtg_tf.library.catalogue import Record
from vtg_tf.library.search import ranking, storing
from vtg_tf.library.search.vectors import Segment
from vtg_tf.video import identity

_FIELDS = ("path", "sha256", "stamp", "features", "is_replaced")
_RECORDS = f"""SELECT videos.id, entries.id, settings,
    json_extract(record, '$.cells.video', {", ".join(f"'$.{field}'" for field in _FIELDS)})
    FROM videos LEFT JOIN entries ON entries.video = videos.id"""


class Question(NamedTuple):
    """What to search for. `embed` gives the text's embedding among the rows."""

    text: str
    embed: Callable[[], np.ndarray]
    top: int
    in_speech: bool


class Indexed(NamedTuple):
    """A video's `record`, with no row and no edits, and its `entry` if it has one."""

    record: Record
    entry: int | None
    settings: storing.Settings


class Reading(NamedTuple):
    """The catalogue as it stands. No command commits to it meanwhile."""

    folder: Folder
    database: apsw.Connection
    state: object

    def videos(self, where: str = "1", *values: object) -> list[Indexed]:
        """Those that meet a condition in SQL."""
        found = []
        for video, entry, settings, text in self.database.execute(
            f"{_RECORDS} WHERE {where}", values
        ):
            name, *fields = json.loads(text)
            record = Record(
                id=video, cells={"video": name}, **dict(zip(_FIELDS, fields, strict=True))
            )
            found.append(Indexed(record, entry, json.loads(settings or "{}")))
        return found


class Index:
    """That of `sheet`. It follows the catalogue's changes, and threads may share it."""

    def __init__(self, sheet: Path) -> None:
        self.sheet, self._lock = sheet, threading.Lock()
        self._state: object = None
        self._stored: dict[bytes, tuple[str, Segment]] = {}
        self._entries: set[int] = set()
        self._segments: list[tuple[str, Segment]] = []

    @contextlib.contextmanager
    def reading(self) -> Iterator[Reading | None]:
        """Yields None if the sheet is of a release that kept no index."""
        if not self.sheet.parent.is_dir():
            raise InputError(f"{self.sheet}: no such sheet. `vtg analyze` writes one.")
        with (
            self._lock,
            contextlib.closing(Folder(self.sheet.parent)) as folder,
            contextlib.closing(Database(folder, self.sheet.name, read_only=True)) as file,
        ):
            if not file.path.exists() or file.version() < FORMAT_VERSION:
                yield None
                return
            with file.transaction() as database:
                if not storing.is_current(database):
                    raise self._unusable("its index is of another release")
                last = database.execute("SELECT max(id) FROM entries").get
                yield Reading(folder, database, (identity.stamp(file.path), last))

    def best(
        self,
        reading: Reading,
        question: Question,
        names: Callable[[int], Sequence[str]],
        among: Container[int] | None = None,
    ) -> list[Searchable]:
        """The videos with the best moments, of the entries `among` these that have any `names`."""
        database, names = reading.database, functools.cache(names)
        if self._state != reading.state:
            self._load(database)
            self._state = reading.state
        wanted = ranking.Wanted(question.top, among or self._entries, names)
        seen, said = ([x for of, x in self._segments if of == each] for each in ("seen", "said"))
        entries = ranking.best_seen(database, seen, question.embed(), wanted) if seen else []
        if question.in_speech:
            entries += ranking.best_said(database, said, question.text, wanted)
        found = ((storing.get(database, entry), names(entry)) for entry in sorted(set(entries)))
        videos = [video._replace(video=name) for video, own in found for name in own]
        return [x if question.in_speech else x._replace(said=Embedded([], None)) for x in videos]

    def _load(self, database: apsw.Connection) -> None:
        """Reads only the segments that are new."""
        query, stored = "SELECT vectors, owners FROM segments WHERE id = ?", {}
        for key, source in list(database.execute("SELECT id, source FROM segments")):
            try:
                stored[key] = self._stored.get(key) or (
                    source,
                    Segment.parse(*database.execute(query, [key]).get),
                )
            except RuntimeError as error:
                raise self._unusable("its index is damaged, or of a later Faiss") from error
        self._entries = {entry for (entry,) in database.execute("SELECT id FROM entries")}
        self._stored, self._segments = stored, [*stored.values(), *storing.unsealed(database)]

    def _unusable(self, why: str) -> InputError:
        return InputError(f"{self.sheet}: {why}. Run `vtg analyze --reindex --out={self.sheet}`.")
