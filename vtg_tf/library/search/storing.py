"""The index's tables in the catalogue. The caller holds a transaction.

    entries     a row for each video, with a new number whenever the video is analysed again
    contents    its `Searchable`, in float16. The other two tables are built from this one
    segments    the quantised vectors of a run of entries. Those of deleted entries are passed over
    said        the words of every passage, for FTS5

The entries after the last segment are few, and are searched as they are.
"""

import json
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import apsw
import numpy as np

from vtg_tf.analysis import said
from vtg_tf.analysis.moments import smoothed
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.library.search.vectors import Segment
from vtg_tf.speech.transcript import Line

Source = Literal["seen", "said"]
Settings = Mapping[str, Any]
"""How a video was read. See `settings.settings_of`."""

VERSION = 1  # Raise it when the same `contents` would give other `segments` or `said`.
PASSAGES = 2**24  # In `said`, an entry's passages are numbered from its own number times this.

TABLES = """
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, video INTEGER NOT NULL UNIQUE REFERENCES videos,
        vectors INTEGER NOT NULL, settings TEXT NOT NULL
    );
    CREATE TABLE contents (
        id INTEGER PRIMARY KEY REFERENCES entries, facts TEXT NOT NULL, said BLOB, seen BLOB
    );
    CREATE TABLE segments (
        id BLOB NOT NULL UNIQUE, first INTEGER NOT NULL, last INTEGER NOT NULL,
        source TEXT NOT NULL, owners BLOB NOT NULL, vectors BLOB NOT NULL, UNIQUE (last, source)
    );
    CREATE INDEX paths ON videos (json_extract(record, '$.path'));
"""

_SEGMENT = 2**15  # Vectors.
_VERSION_KEY = "index.version"
_UNSEALED = "FROM entries WHERE id > (SELECT coalesce(max(last), 0) FROM segments)"


def put(database: apsw.Connection, video: int, found: Searchable, settings: Settings) -> None:
    """Makes `found` the entry of the video with this id."""
    if old := database.execute("DELETE FROM entries WHERE video = ? RETURNING id", [video]).get:
        database.execute(
            """DELETE FROM contents WHERE id = :old;
            DELETE FROM said WHERE rowid >= :old * :each AND rowid < (:old + 1) * :each;
            DELETE FROM segments WHERE :old BETWEEN first AND last
                AND NOT EXISTS (SELECT 1 FROM entries WHERE id BETWEEN first AND last)""",
            {"old": old, "each": PASSAGES},
        )
    sentences, meanings = found.said
    count = 0 if found.rows is None else len(found.rows)
    count += 0 if meanings is None else len(said.passages(sentences))
    entry = database.execute(
        "INSERT INTO entries VALUES (NULL, ?, ?, ?) RETURNING id",
        [video, count, json.dumps(settings)],
    ).get
    database.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", [entry, *packed(found)])
    said.add_words(database, sentences, entry * PASSAGES)
    _seal(database)


def get(database: apsw.Connection, entry: int, only: Source | None = None) -> Searchable:
    """What was `put`, with no name. It may lack the vectors of all but one source."""
    columns = [x if only in (None, x) else "NULL" for x in ("said", "seen")]
    query = f"SELECT facts, {', '.join(columns)} FROM contents WHERE id = ?"
    return unpacked(*database.execute(query, [entry]).get)


def packed(found: Searchable) -> tuple[str, bytes | None, bytes | None]:
    """Its facts as JSON, and the vectors of what is said and of what is seen."""
    arrays = found.said.vectors, found.rows
    facts = {
        "duration": found.duration,
        "rate": found.rate,
        "is_exact": found.is_exact,
        "sentences": [line[:3] for line in found.said.sentences],
        "widths": [0 if x is None else x.shape[1] for x in arrays],
    }
    meanings, rows = (None if x is None else x.astype("<f2").tobytes() for x in arrays)
    return json.dumps(facts), meanings, rows


def unpacked(text: str, *arrays: bytes | None) -> Searchable:
    """The inverse of `packed`."""
    facts = json.loads(text)
    meanings, rows = (
        np.frombuffer(x, "<f2").reshape(-1, width).astype(np.float32) if x else None
        for x, width in zip(arrays, facts.pop("widths"), strict=True)
    )
    talk = Embedded([Line(*line) for line in facts.pop("sentences")], meanings)
    return Searchable("", said=talk, rows=rows, **facts)


def is_current(database: apsw.Connection) -> bool:
    """Whether `segments` and `said` are of this `VERSION`."""
    query = "SELECT value FROM state WHERE key = ?"
    return database.execute(query, [_VERSION_KEY]).get == str(VERSION)


def rebuild(database: apsw.Connection) -> None:
    """Builds `segments` and `said` anew. No video is read."""
    database.execute(f"DELETE FROM segments; DROP TABLE IF EXISTS said; {said.WORDS_TABLE}")
    for (entry,) in list(database.execute("SELECT id FROM entries ORDER BY id")):
        said.add_words(database, get(database, entry, "said").said.sentences, entry * PASSAGES)
    _seal(database)
    database.execute("REPLACE INTO state VALUES (?, ?)", [_VERSION_KEY, str(VERSION)])


def unsealed(database: apsw.Connection) -> Iterator[tuple[Source, Segment]]:
    """Exact segments for the entries that are in no stored one."""
    entries = [entry for (entry,) in database.execute(f"SELECT id {_UNSEALED} ORDER BY id")]
    return _segments(database, entries, quantised=False)


def _seal(database: apsw.Connection) -> None:
    """Stores segments for as long as there are enough vectors outside them."""
    if database.execute(f"SELECT total(vectors) {_UNSEALED}").get < _SEGMENT:
        return
    run, size = [], 0
    for entry, count in list(database.execute(f"SELECT id, vectors {_UNSEALED} ORDER BY id")):
        run.append(entry)
        if (size := size + count) >= _SEGMENT:
            for source, segment in _segments(database, run, quantised=True):
                vectors, owners = segment.serialised()
                row = [uuid.uuid4().bytes, run[0], entry, source, owners, vectors]
                database.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", row)
            run, size = [], 0


def _segments(
    database: apsw.Connection, entries: list[int], *, quantised: bool
) -> Iterator[tuple[Source, Segment]]:
    """A row is smoothed first, so that its cosine is the score of a moment that peaks there."""
    vectors: dict[Source, dict[int, np.ndarray]] = {"seen": {}, "said": {}}
    for entry in entries:
        if (found := get(database, entry)).rows is not None:
            vectors["seen"][entry] = smoothed(found.rows)
        if found.said.vectors is not None:
            vectors["said"][entry] = said.passage_vectors(found.said)
    for source, own in vectors.items():
        if own:
            owners = np.repeat(list(own), [len(x) for x in own.values()])
            yield source, Segment.of(np.vstack(list(own.values())), owners, quantised=quantised)
