"""The catalogue's SQLite file: transactions that others can read between, and plain errors."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import apsw  # Python's own sqlite3 has no FTS5 once TensorFlow, which holds an SQLite, is loaded.

from vtg_tf.errors import InputError
from vtg_tf.io import files
from vtg_tf.library._folder import Folder, beside, committing

FORMAT_VERSION = 2  # Version 1 had no index for searches, and no descriptions.

_OF_THE_DISK = (apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.ReadOnlyError)


class Database:
    """The file of the sheet `name` in `folder`, which may be renamed meanwhile.

    Only the holder of the sheet's lock may write to it. A search reads it at any time.
    """

    def __init__(self, folder: Folder, name: str, *, read_only: bool) -> None:
        self._folder, self._name, self._read_only = folder, name, read_only
        self._open: tuple[Path, apsw.Connection] | None = None

    @property
    def path(self) -> Path:
        """The file."""
        return beside(self._folder.path / self._name, "catalogue")

    def close(self) -> None:
        """Closes the file, until the next transaction."""
        if self._open:
            self._open[1].close()
        self._open = None

    def version(self) -> int:
        """That of its format, or 0 if it is empty. Raises `InputError` if it is too new."""
        with self.transaction() as connection:
            version = connection.pragma("user_version")
        files.check_format(self.path, {"format_version": version}, FORMAT_VERSION)
        return version

    @contextlib.contextmanager
    def transaction(self) -> Iterator[apsw.Connection]:
        """All of the block's changes are stored, or none. It sees no other command's half done."""
        path = self.path
        try:
            with committing(self._folder.path / self._name, read_only=self._read_only):
                if not self._open or self._open[0] != path:
                    self.close()  # SQLite would look for its files in the old folder.
                    self._open = path, self._connect(path)
                with self._open[1] as connection:
                    yield connection
        except _OF_THE_DISK as error:
            raise InputError(
                f"{path}: {error}. Is the disk full, or the folder read-only?"
            ) from error
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
            raise InputError(
                f"{path}: {error}. Restore it from a backup, or move it away to analyse every "
                "video again."
            ) from error

    def _connect(self, path: Path) -> apsw.Connection:
        # Even a reader may have to roll back what a killed command left.
        flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE
        flags |= 0 if self._read_only else apsw.SQLITE_OPEN_CREATE
        # SQLite's own locks fail on many network drives.
        return apsw.Connection(f"{path.absolute().as_uri()}?nolock=1", flags)
