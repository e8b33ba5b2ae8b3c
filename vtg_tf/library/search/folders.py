"""Searching a folder: what is in it now, through the indexes of the sheets that know its videos."""

import collections
import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vtg_tf.analysis.inputs import Entry, name_of
from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.readers import Readers
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.errors import InputError
from vtg_tf.io import listing, ownership
from vtg_tf.io.progress import log
from vtg_tf.library._folder import sheets_in
from vtg_tf.library._items import Item, size
from vtg_tf.library.search.index import Index, Indexed, Question, Reading
from vtg_tf.library.search.settings import differences
from vtg_tf.video import identity


class _Known(NamedTuple):
    """What an index in that `state` holds of some videos: its entries' `names`, and the `rest`."""

    state: object
    given: list[Entry]
    names: dict[int, list[str]]
    rest: list[Entry]


def sheets_near(folder: Path) -> list[Path]:
    """Those that have a catalogue in `folder`, in a folder above it, or in the current one."""
    found = []
    for each in dict.fromkeys([folder.resolve(), *folder.resolve().parents, Path.cwd()]):
        with contextlib.suppress(OSError):
            found += _sheets_in(each, each.stat().st_ctime_ns)
    return found


@functools.lru_cache(maxsize=256)
def _sheets_in(folder: Path, changed: int) -> list[Path]:
    """A folder of many videos is slow to list."""
    return sheets_in(folder)


class FolderSearch:
    """Of `folder`, whose videos `entries` lists. They are recognised again only after a change."""

    def __init__(
        self, folder: Path, readers: Readers, entries: Callable[[Path], list[Entry]]
    ) -> None:
        self._folder, self._readers, self._list = folder, readers, entries
        self._watched: list[bytes] = []
        self._changes: list[int] | None = None
        self._entries: list[Entry] = []
        self._known: dict[Path, _Known] = {}

    def __call__(
        self, question: Question, index_of: Callable[[Path], Index]
    ) -> tuple[list[Searchable], list[Entry]]:
        """The videos that hold the best moments, and those that no index holds as they are."""
        if self._changes != _changes(self._watched):
            roots = filter(None, [self._folder, self._readers.listener.files])
            watched = [os.fsencode(path) for root in roots for path in _below(root)]
            changes = _changes(watched)  # Before they are looked at.
            self._entries = self._list(self._folder)
            self._watched, self._changes = watched, changes
        found, rest = list[Searchable](), self._entries
        for sheet in sheets_near(self._folder):
            try:
                if rest:
                    best, rest = self._search(index_of(sheet), question, rest)
                    found += best
            except (InputError, OSError) as error:  # Its videos can still be read.
                log.warning("warning: %s", error)
        if 0 < len(rest) < len(self._entries):
            log.info("note: the index lacks %d of the videos in %s.", len(rest), self._folder)
        return found, rest

    def _search(
        self, index: Index, question: Question, entries: list[Entry]
    ) -> tuple[list[Searchable], list[Entry]]:
        with index.reading() as reading:
            if reading is None:
                return [], entries
            known = self._known.get(index.sheet)
            if not (known and known.state == reading.state and known.given is entries):
                known = self._known[index.sheet] = self._recognised(reading, entries)
            if not (names := known.names):
                return [], entries
            return index.best(reading, question, names.__getitem__, among=names), known.rest

    def _recognised(self, reading: Reading, entries: list[Entry]) -> _Known:
        """By its content, so a video that was renamed or copied since is not read again."""
        digest = cache.digest if (cache := self._readers.cache) else ownership.digest
        videos = [x for x in reading.videos("entries.id") if x.record.sha256]
        by_stamp = {tuple(x.record.stamp): x for x in videos if x.record.stamp}
        by_content = {x.record.sha256: x for x in videos}
        by_both = {(x.record.path, x.record.sha256): x for x in videos}
        sizes = {size(x.record.stamp) for x in videos}

        def recognised(entry: Entry) -> Indexed | None:
            file = entry.video if isinstance(entry, NamedVideo) else None
            stamp = identity.stamp(file) if isinstance(file, Path) else None
            if video := by_stamp.get(tuple(stamp or ())):
                return video
            if size(stamp) not in sizes:
                return None
            item = Item(entry, reading.folder, digest)
            return by_both.get((item.path, item.sha256)) or by_content.get(item.sha256)

        names, rest = collections.defaultdict(list), []
        for entry in entries:
            video, name = recognised(entry), name_of(entry)
            if video and video.entry and not differences(self._readers, name, video.settings):
                names[video.entry].append(name)
            else:
                rest.append(entry)
        return _Known(reading.state, entries, dict(names), rest)


def _below(root: Path) -> Iterator[str]:
    """`root`, and the files and folders that are not hidden in it. A link is followed once."""
    yield str(root)
    met = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in met:
            folders.clear()
            continue
        met.add(real)
        folders[:] = [name for name in folders if not listing.is_hidden(name)]
        yield from (f"{folder}/{name}" for name in [*folders, *files] if name[0] != ".")


def _changes(paths: Sequence[bytes]) -> list[int]:
    """When each last changed. A folder does when a name in it does."""
    found = []
    for path in paths:
        try:
            found.append(os.stat(path).st_ctime_ns)  # noqa: PTH116
        except OSError:
            found.append(0)
    return found
