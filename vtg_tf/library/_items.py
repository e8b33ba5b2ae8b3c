"""One input of a run or of a search: where it is, and what its content is."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any, cast

from vtg_tf.analysis.inputs import Entry, name_of
from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.stored import Stored
from vtg_tf.errors import InputError
from vtg_tf.library._folder import Folder
from vtg_tf.library.catalogue import Record
from vtg_tf.results import Failure
from vtg_tf.video import identity
from vtg_tf.video.frames import Frames


class Item:
    """One video of a run.

    Attributes:
        name: As it was given.
        file: The video's file, if it has one.
        stamp: The file's, before it was read.
        path, features: As in a `Record`.
        record: The record of this content, if there is one.
    """

    def __init__(self, entry: Entry, folder: Folder, digest: Callable[[Path], str]) -> None:
        self.entry, self._digest = entry, digest
        self.name = name_of(entry)
        video = entry.video if isinstance(entry, NamedVideo) else None
        self.file = video if isinstance(video, Path) else None
        self._object = None if isinstance(video, Path | Frames) else video  # In a bucket.
        self.stamp = identity.stamp(self.file) if self.file else None
        self.record: Record | None = None
        self.features = None
        if isinstance(entry, Stored):
            self.features = features_stamp(entry.store.file(entry.video_id), folder)
            inside = "" if entry.name == str(entry.path) else f"/{entry.video_id}"
            self.path = folder.relative(entry.path) + inside
        elif self._object:
            self.path = f"<{self.name}>"
        elif isinstance(entry, Failure) or str(self.file) == self.name:
            self.path = folder.relative(Path(self.name))
        else:
            self.path = f"<{self.sha256 or self.name}>"  # A stream, or frames.

    @functools.cached_property
    def sha256(self) -> str | None:
        """The digest of a video file or of stored features, if they can be read."""
        with contextlib.suppress(OSError, InputError):
            if isinstance(entry := self.entry, Stored):
                rows = entry.store[entry.video_id]
                facts = rows.shape, entry.store.spec.rate, entry.store.duration(entry.video_id)
                return hashlib.sha256(repr(facts).encode() + rows.tobytes()).hexdigest()
            if self._object:  # It is known by its size and date, which spares a download.
                found = cast(Path, self._object).stat()
                return hashlib.sha256(f"{found.st_size} {found.st_mtime_ns}".encode()).hexdigest()
            if self.file and self.stamp:
                return self._digest(self.file)
        return None

    def is_of(self, record: Record) -> bool:
        """Whether it has the content of `record`. It is read only if nothing else tells."""
        if not record.sha256 or size(self.stamp) != size(record.stamp):
            return False
        return bool(self.stamp and self.stamp == record.stamp) or self.sha256 == record.sha256

    def is_done(self, model: str, indexed: Container[int]) -> bool:
        """Whether the models with that fingerprint have analysed it, and its id is `indexed`."""
        if not (record := self.record) or record.id not in indexed:
            return False
        return record.model == model and not record.cells["error"]

    def is_steady(self) -> bool:
        """Whether its file is still as it was before it was read."""
        return not self.file or identity.stamp(self.file) == self.stamp


def features_stamp(file: Path, folder: Folder) -> list[Any]:
    """A feature file's path, size and date, which a copy of the project keeps."""
    return [folder.relative(file), *(identity.stamp(file) or ())[:2]]


def size(stamp: Sequence[int] | None) -> int | None:
    """That of the file with this stamp."""
    return stamp[0] if stamp else None
