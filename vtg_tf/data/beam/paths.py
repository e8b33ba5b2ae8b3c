"""Gives an object in a bucket the methods of a `Path`. Beam's `FileSystems` makes every request.

Beam has only functions of strings, and without a path object the code that finds videos, resumes
extraction and publishes a dataset would need a second form for buckets.
"""

import contextlib
import dataclasses
import errno
import glob
import os
import re
import shutil
import stat
import types
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from vtg_tf.errors import UsageError
from vtg_tf.io.files import atomic


def locate(name: str) -> Path:
    """A local path, or for an address such as `gs://bucket/videos`, a stand-in for one."""
    if (scheme := FileSystems.get_scheme(name)) is None:
        return Path(name)
    try:
        has_folders = FileSystems.get_filesystem(name).has_dirs()
    except (OSError, ValueError) as error:
        raise UsageError(
            f"{name}: Beam has no usable file system for {scheme}://. Buckets need "
            "apache-beam[gcp], apache-beam[aws] or apache-beam[azure]."
        ) from error
    if has_folders:
        raise UsageError(f"{name}: {scheme}:// is not a store of objects. Mount it as a folder.")
    keys = name.partition("://")[2].split("/")
    return cast(Path, BucketPath((f"{scheme}:/", *filter(None, keys))))


@dataclasses.dataclass(frozen=True, order=True)
class BucketPath:
    """An object, or a prefix that acts as a folder.

    Attributes:
        parts: Such as `("gs:/", "bucket", "clip.mp4")`.
        listed_as_folder: Whether a listing showed it as a folder. Knowing that saves a request.
        copy: A local file to download it to when it is first read, since FFmpeg needs a real file.
    """

    parts: tuple[str, ...]
    listed_as_folder: bool | None = dataclasses.field(default=None, compare=False)
    copy: Path | None = dataclasses.field(default=None, compare=False)

    def __str__(self) -> str:
        return "/".join(self.parts)

    def __truediv__(self, name: str) -> "BucketPath":
        return BucketPath((*self.parts, name))

    @property
    def parent(self) -> "BucketPath":
        return BucketPath(self.parts[:-1])

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def with_name(self, name: str) -> "BucketPath":
        return self.parent / name

    def resolve(self) -> "BucketPath":
        return self

    def is_file(self) -> bool:
        with self._requesting():
            return len(self.parts) > 2 and bool(FileSystems.exists(str(self)))

    def is_dir(self) -> bool:
        return bool(self._keys(limit=1)) if self.listed_as_folder is None else self.listed_as_folder

    def is_symlink(self) -> bool:
        return False

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator["BucketPath"]:
        children = {
            name: bool(slash) for name, slash, _ in (k.partition("/") for k in self._keys())
        }
        return (BucketPath((*self.parts, name), kind) for name, kind in children.items() if name)

    def stat(self) -> types.SimpleNamespace:
        with self._requesting(existing=True):
            found = FileSystems.get_filesystem(str(self)).metadata(str(self))
        changed = round(found.last_updated_in_seconds * 1e9)
        dates = {"st_mtime_ns": changed, "st_ctime_ns": changed}
        return types.SimpleNamespace(
            st_mode=stat.S_IFREG, st_size=found.size_in_bytes, st_ino=0, **dates
        )

    def open(self, mode: str) -> IO[bytes]:
        """Opens for "rb" or "wb"."""
        if self.copy and mode == "rb":
            if not self.copy.exists():
                with atomic(self.copy) as scratch:
                    copy_file(cast(Path, BucketPath(self.parts)), scratch)
            return self.copy.open("rb")
        opener = FileSystems.open if mode == "rb" else FileSystems.create
        with self._requesting(existing=mode == "rb"):
            return opener(str(self), compression_type=CompressionTypes.UNCOMPRESSED)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def write_text(self, text: str, encoding: str, errors: str = "strict") -> None:
        with self.open("wb") as file:
            file.write(text.encode(encoding, errors))

    def mkdir(self, **_: Any) -> None:
        """A prefix exists once an object has it."""

    def replace(self, target: "BucketPath") -> None:
        with self._requesting():
            FileSystems.rename([str(self)], [str(target)])

    def unlink(self, missing_ok: bool = False) -> None:
        # For Google Cloud Storage alone, Beam deletes whatever the name matches as a pattern.
        name = glob.escape(str(self)) if self.parts[0] == "gs:/" else str(self)
        if not missing_ok or self.is_file():
            with self._requesting():
                FileSystems.delete([name])

    def _keys(self, limit: int | None = None) -> list[str]:
        """What follows the prefix, for the objects at any depth below it."""
        prefix = f"{self}/"
        pattern = re.sub(r"[\[*]", "?", prefix)  # Wider than the prefix, so filtered below.
        with self._requesting():
            [found] = FileSystems.match([f"{pattern}**"], [None if "?" in pattern else limit])
        names = (file.path for file in found.metadata_list)
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]

    @contextlib.contextmanager
    def _requesting(self, *, existing: bool = False) -> Iterator[None]:
        """Turns a store's failure into an `OSError` that names the path, as a disk's would be."""
        if existing and not self.is_file():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))
        try:
            yield
        except Exception as error:  # Each store's client has its own kinds.
            raise OSError(errno.EIO, str(error).rstrip("."), str(self)) from error


def with_copy(path: Path, copy: Path) -> Path:
    """`path`, read through the local file `copy` if it is in a bucket."""
    return (
        cast(Path, dataclasses.replace(path, copy=copy)) if isinstance(path, BucketPath) else path
    )


def copy_file(source: Path, target: Path) -> None:
    """Copies a file. `FileSystems.copy` cannot copy between a disk and a bucket."""
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer)
