"""Text files of sentences, one a line, read as a stream."""

import codecs
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from vtg_tf.errors import InputError

MAX_LINE = 100_000
"""Characters. A longer line means that the file is something else."""

_BLOCK = 2**20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Corpus:
    """The lines of some files that are not blank. It can be passed over any number of times.

    Files may be UTF-8, UTF-16 with a byte-order mark, or Windows-1252.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [(path, _encoding(path)) for path in paths]
        for path, encoding in self._files:
            if next(_lines(path, encoding), None) is None:
                raise InputError(f"{path}: holds no sentence.")

    def __iter__(self) -> Iterator[str]:
        for path, encoding in self._files:
            yield from _lines(path, encoding)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding) as file:
        lines = iter(functools.partial(file.readline, MAX_LINE + 1), "")
        for number, line in enumerate(lines, start=1):
            if len(line) > MAX_LINE or "\0" in line:
                cause = "not text" if "\0" in line else f"over {MAX_LINE:,} characters"
                raise InputError(f"{path}, line {number}: {cause}. Expected one sentence a line.")
            if sentence := " ".join(line.replace("\ufeff", "").split()):
                yield sentence


def _encoding(path: Path) -> str:
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    marked = [name for mark, name in _MARKS.items() if start.startswith(mark)]
    for encoding in marked[:1] or ("utf-8", "cp1252"):
        try:
            with path.open(encoding=encoding) as file:
                while file.read(_BLOCK):
                    pass
        except UnicodeError:
            continue
        return encoding
    raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252.")
