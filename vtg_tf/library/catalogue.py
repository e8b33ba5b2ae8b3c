"""The catalogue: a hidden SQLite file beside a sheet, which holds all that the sheet is made from.

It knows each video by its content. It keeps the full result, each version of the row that was
ever written, the user's edits, and an index for searches. Every change is one transaction, so a
kill loses none of them.
"""

import contextlib
import dataclasses
import functools
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import apsw
import pydantic

from vtg_tf.analysis.searchable import Searchable
from vtg_tf.io import ownership
from vtg_tf.library._database import FORMAT_VERSION, Database
from vtg_tf.library._folder import Folder
from vtg_tf.library.columns import header_key
from vtg_tf.library.search import storing
from vtg_tf.results import Analysis, NamedEvent

Cells = dict[str, Any]
"""Values by the names of our columns."""

IndexEntry = tuple[Searchable, storing.Settings]
"""What the index for searches keeps of a video."""

_MAGIC = b"SQLite format 3\0"
_TABLES = """
    CREATE TABLE videos (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE analyses (id INTEGER PRIMARY KEY REFERENCES videos, analysis TEXT NOT NULL);
    CREATE TABLE state (key TEXT NOT NULL UNIQUE, value TEXT NOT NULL);
"""


@dataclasses.dataclass(kw_only=True, eq=False)
class Record:
    """One video.

    Attributes:
        path: Where it was last seen, relative to the sheet's folder. A stream's is in `<>`.
        cells: Its row as the models gave it. The `video` is its name, which no other has.
        sha256: Its digest. None if it could not be read, or changed while it was read.
        stamp: The file's `identity.stamp`. While that is unchanged, the file is not hashed again.
        features: For stored features, their file's path, size and date.
        model: The fingerprint of the models, the writer and the speech settings.
        is_replaced: Whether another video has since taken its path.
        history: Each version of `cells` that was written to the sheet, oldest first.
        edits: The cells that the user has changed.
        notes: The values in the user's own columns, by their headers.
    """

    id: int
    path: str
    cells: Cells
    sha256: str | None = None
    stamp: list[int] | None = None
    features: list[Any] | None = None
    model: str = ""
    is_replaced: bool = False
    history: list[Cells] = dataclasses.field(default_factory=list)
    edits: Cells = dataclasses.field(default_factory=dict)
    notes: Cells = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str:
        """What the sheet calls it."""
        return self.cells["video"]

    @property
    def has_result(self) -> bool:
        """Whether it has ever been analysed with success."""
        return self.cells.get("duration") is not None


class Catalogue:
    """The catalogue of the sheet `name` in `folder`. The caller holds the sheet's lock.

    Args:
        folder: It may be renamed meanwhile.
        name: The sheet's file name.
        read_only: Whether to work on a copy in memory, which lacks the index.

    Attributes:
        records: Every video, by its id. `save` stores the changes to one.
    """

    def __init__(self, folder: Folder, name: str, *, read_only: bool = False) -> None:
        self._file = Database(folder, name, read_only=read_only)
        self._transaction: Callable[[], contextlib.AbstractContextManager[apsw.Connection]]
        if self.path.exists() and not read_only:
            with self.path.open("rb") as file:
                if not _MAGIC.startswith(file.read(len(_MAGIC))):
                    ownership.set_aside(self.path)
        if read_only:
            copy = self._copy()
            self._transaction = lambda: copy
        else:
            self._transaction = self._file.transaction
            self._upgrade()
        with self._transaction() as database:
            stored = database.execute("SELECT id, record FROM videos")
            self.records = {number: Record(**json.loads(text)) for number, text in stored}

    @property
    def path(self) -> Path:
        """The file."""
        return self._file.path

    def close(self) -> None:
        """Closes the file."""
        self._file.close()

    def add(self, path: str, name: str) -> Record:
        """A record for a new video. It is not stored until it is saved."""
        record = Record(id=len(self.records) + 1, path=path, cells={"video": name})
        return self.records.setdefault(record.id, record)

    def save(
        self,
        records: Iterable[Record],
        analyses: Mapping[int, Analysis] | None = None,
        entries: Mapping[int, IndexEntry] | None = None,
    ) -> None:
        """Stores `records`, and the rest by their records' ids: all of them or none."""
        videos = [(record.id, json.dumps(vars(record))) for record in records]
        results = [(number, serialised(each)) for number, each in (analyses or {}).items()]
        with self._transaction() as database:
            database.executemany("REPLACE INTO videos VALUES (?, ?)", videos)
            database.executemany("REPLACE INTO analyses VALUES (?, ?)", results)
            for number, entry in (entries or {}).items():
                storing.put(database, number, *entry)

    def indexed(self) -> set[int]:
        """The ids of the videos that the index holds."""
        with self._transaction() as database:
            return {number for (number,) in database.execute("SELECT video FROM entries")}

    def reindex(self) -> None:
        """Builds the index anew from the rows and sentences that it keeps."""
        with self._transaction() as database:
            storing.rebuild(database)

    def analysis(self, record: Record) -> Analysis | None:
        """What the models said of a video, without the user's edits."""
        with self._transaction() as database:
            found = database.execute("SELECT analysis FROM analyses WHERE id = ?", [record.id])
            return next((named(parsed(text), record.name) for (text,) in list(found)), None)

    def states(self, prefix: str) -> dict[str, Any]:
        """The values whose keys start with `prefix`, in the order in which they were first set."""
        query = "SELECT key, value FROM state WHERE key BETWEEN ? AND ? ORDER BY rowid"
        with self._transaction() as database:
            found = list(database.execute(query, [prefix, prefix + "\U0010ffff"]))
        return {key: json.loads(value) for key, value in found}

    def get_state(self, key: str, default: Any = None) -> Any:
        """What `set_state` stored."""
        return self.states(key).get(key, default)

    def set_state(self, key: str, value: Any) -> None:
        """Stores any JSON value, such as the sheet's layout or an undo log. None deletes it."""
        upsert = "INSERT INTO state VALUES (?, ?) ON CONFLICT(key) DO UPDATE SET value = ?"
        with self._transaction() as database:
            if value is None:
                database.execute("DELETE FROM state WHERE key = ?", [key])
            else:
                database.execute(upsert, [key, *[json.dumps(value)] * 2])

    def _upgrade(self) -> None:
        version = self._file.version()
        with self._transaction() as database:
            if version == 1:
                stored = list(database.execute("SELECT record, id FROM videos"))
                records = ((_with_description(text), number) for text, number in stored)
                database.executemany("UPDATE videos SET record = ? WHERE id = ?", records)
            if version < FORMAT_VERSION:
                database.execute(storing.TABLES if version else _TABLES + storing.TABLES)
                database.pragma("user_version", FORMAT_VERSION)
            if not storing.is_current(database):
                storing.rebuild(database)

    def _copy(self) -> apsw.Connection:
        (copy := apsw.Connection(":memory:")).execute(_TABLES)
        if self.path.exists() and self._file.version():
            with contextlib.closing(self._file), self._file.transaction() as database, copy:
                for table in ("videos", "analyses", "state"):
                    rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
                    copy.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
        return copy


def _with_description(text: str) -> str:
    """A record of version 1, in whose time a column of that name was the user's own."""
    record = json.loads(text)
    for header in [x for x in record["notes"] if header_key(x) == "description"][:1]:
        record["edits"]["description"] = record["notes"].pop(header)
    return json.dumps(record)


def serialised(analysis: Analysis) -> str:
    """JSON with every field but the video's name, which may change."""
    fields = dataclasses.asdict(named(analysis, ""))
    if analysis.story:
        fields["event_names"] = [getattr(event, "name", "") for event in analysis.story.events]
    return json.dumps(fields, default=lambda value: value.tolist())  # For NumPy's numbers.


def parsed(text: str) -> Analysis:
    """The inverse of `serialised`."""
    names = (fields := json.loads(text)).pop("event_names", ())
    analysis = _adapter().validate_python(fields)
    if not (analysis.story and any(names)):
        return analysis
    events = (NamedEvent(*x, name) for x, name in zip(analysis.story.events, names, strict=True))
    story = dataclasses.replace(analysis.story, events=tuple(events))
    return dataclasses.replace(analysis, story=story)


@functools.cache
def _adapter() -> pydantic.TypeAdapter[Analysis]:
    return pydantic.TypeAdapter(Analysis)


def named(analysis: Analysis, name: str) -> Analysis:
    """`analysis`, with `name` as the video's in each of its parts."""
    parts: dict[str, Any] = {
        field: dataclasses.replace(part, video=name)
        for field, part in vars(analysis).items()
        if hasattr(part, "video")
    }
    return dataclasses.replace(analysis, video=name, **parts)
