"""Telling whether a file is the one that was seen before."""

import hashlib
import stat
from pathlib import Path


def stamp(file: Path) -> list[int] | None:
    """Changes whenever the content may have, even if its date is put back. None for no file."""
    try:
        found = file.stat()
    except OSError:
        return None
    facts = [found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino]
    return facts if stat.S_ISREG(found.st_mode) else None


def sha256(file: Path) -> str:
    """The digest of all of `file`."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
