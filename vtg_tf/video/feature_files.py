"""Listing the arrays in NumPy and HDF5 files, without reading them. Nothing is unpickled."""

import contextlib
import functools
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from vtg_tf.errors import InputError

FEATURE_SUFFIXES = frozenset({".npy", ".npz", ".h5", ".hdf5"})

# What other toolkits call the array of one video, when a file or a group has several arrays.
_ARRAY_NAMES = ("features", "feature", "feats", "c3d_features", "image_embeddings", "arr_0")
_DAMAGE = (
    *(EOFError, KeyError, MemoryError, OSError, RuntimeError, SyntaxError, TypeError, ValueError),
    *(tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


class Entry(NamedTuple):
    """Where one video's array is, and how to read it."""

    file: Path
    read: Callable[[], np.ndarray]


def list_entries(path: Path) -> dict[str, Entry]:
    """The entries, by id, of a feature file or of the feature files in a folder."""
    if not path.is_dir():
        return _file_entries(path, alone=True)
    files = [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() in FEATURE_SUFFIXES and not file.name.startswith("._")
    ]
    entries: dict[str, Entry] = {}
    for file in files:
        alone = len(files) == 1 or file.stem == "features"
        for name, entry in _file_entries(file, alone=alone).items():
            if entries.setdefault(name, entry) is not entry:
                raise InputError(f"{file}: {name!r} is also in {entries[name].file}.")
    return entries


@contextlib.contextmanager
def reading(place: str) -> Iterator[None]:
    """Turns the many errors that a damaged file can cause into one that names `place`."""
    try:
        yield
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise InputError(f"{place}: holds pickled objects, which are never loaded.") from error
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"{place}: cannot be read as features ({cause}).") from error


def _file_entries(file: Path, *, alone: bool) -> dict[str, Entry]:
    """An .npz among other files is one video's. One that is `alone` may be keyed by id."""
    suffix = file.suffix.lower()
    if suffix == ".npy":
        return {file.stem: Entry(file, lambda: _read_npy(file.open("rb")))}
    if suffix == ".npz" and not alone:
        return {file.stem: Entry(file, lambda: _read_one_npz(file))}
    with reading(str(file)):
        arrays = _npz_arrays(zipfile.ZipFile(file)) if suffix == ".npz" else _hdf5_arrays(file)
    if not arrays.keys().isdisjoint(_ARRAY_NAMES):
        return {file.stem: Entry(file, arrays[_choose(arrays)])}
    return {name: Entry(file, read) for name, read in arrays.items()}


def _read_npy(file: IO[bytes]) -> np.ndarray:
    with file:
        if file.read(1) == b"\x80":
            raise ValueError("a pickle, which needs allow_pickle")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _read_one_npz(file: Path) -> np.ndarray:
    with zipfile.ZipFile(file) as archive:
        arrays = _npz_arrays(archive)
        return arrays[_choose(arrays)]()


def _npz_arrays(archive: zipfile.ZipFile) -> dict[str, Callable[[], np.ndarray]]:
    def read(member: str) -> np.ndarray:
        return _read_npy(archive.open(member))

    members = [member for member in archive.namelist() if member.endswith(".npy")]
    return {member.removesuffix(".npy"): functools.partial(read, member) for member in members}


def _hdf5_arrays(file: Path) -> dict[str, Callable[[], np.ndarray]]:
    import h5py

    root = h5py.File(file, "r", locking=False)

    def read(name: str) -> np.ndarray:
        node = root[name]
        return np.asarray(node[_choose(node)] if isinstance(node, h5py.Group) else node)

    return {name: functools.partial(read, name) for name in root}


def _choose(arrays: Mapping[str, object]) -> str:
    """The name of the features, among the arrays of one video."""
    names = [name for name in _ARRAY_NAMES if name in arrays][:1] or list(arrays)
    if len(names) != 1:
        raise ValueError(f"expected one array, or one called 'features', but found {names}")
    return names[0]
