"""A sheet's folder, which is followed if its user renames it during a run, and the sheet's lock."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from vtg_tf.errors import InputError
from vtg_tf.io import names
from vtg_tf.io.progress import log

_Lock = contextlib.AbstractContextManager[None]


class Folder:
    """An open folder."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        self._path = path.resolve()

    def close(self) -> None:
        """Lets go of it."""
        os.close(self._descriptor)

    @property
    def path(self) -> Path:
        """Where it is now, as an absolute path."""
        if not self._is_at(self._path):
            if not self._is_at(moved := self._from_system()):
                raise InputError(f"{self._path}: the sheet's folder has gone during the run.")
            log.info("note: %s is now %s.", self._path, moved)
            self._path = moved
        return self._path

    def relative(self, path: Path) -> str:
        """`path` as seen from here, which stays true if the sheet moves with its videos."""
        return os.path.relpath(path.parent.resolve() / path.name, self.path)

    def absolute(self, relative: str) -> Path:
        """The inverse of `relative`."""
        return Path(os.path.normpath(self.path / relative))

    def _is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), os.fstat(self._descriptor))
        except OSError:
            return False

    def _from_system(self) -> Path:
        if sys.platform == "darwin":
            found = fcntl.fcntl(self._descriptor, fcntl.F_GETPATH, bytes(1024))
            return Path(os.fsdecode(found.rstrip(b"\0")))
        return Path(f"/proc/self/fd/{self._descriptor}").resolve()


def beside(sheet: Path, kind: str) -> Path:
    """A sheet's hidden file, such as its "catalogue". SQLite needs room to add to the name."""
    return sheet.with_name(names.fitted(f".{sheet.name}", f".vtg-{kind}", limit=240))


def sheets_in(folder: Path) -> list[Path]:
    """The sheets that have a catalogue there, whether or not they still exist."""
    return [file.with_name(file.stem[1:]) for file in sorted(folder.glob(".?*.vtg-catalogue"))]


def locked(sheet: Path, *, read_only: bool, wait: bool = True) -> _Lock:
    """Keeps other commands away from `sheet`. They `wait`, or else get a `BlockingIOError`."""

    def on_busy() -> None:
        if not wait:
            raise BlockingIOError
        log.warning("Waiting for another command that is writing %s.", sheet)

    return _holding(sheet, "lock", read_only, on_busy)


def committing(sheet: Path, *, read_only: bool) -> _Lock:
    """Is held for one transaction, so that a search need not wait for a whole run."""
    return _holding(sheet, "commit", read_only, lambda: None)


@contextlib.contextmanager
def _holding(
    sheet: Path, name: str, read_only: bool, on_busy: Callable[[], None]
) -> Iterator[None]:
    path = beside(sheet, name)
    if read_only and not path.exists():
        yield
        return
    try:
        file = path.open("rb" if read_only else "ab")
    except OSError as error:
        error.filename = str(sheet)  # The name that its user knows.
        raise
    with file:
        kind = fcntl.LOCK_SH if read_only else fcntl.LOCK_EX
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            on_busy()
            fcntl.flock(file, kind)
        except OSError:  # Some network file systems have no locks.
            pass
        yield
