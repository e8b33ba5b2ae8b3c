"""Reads the vectors in a file that gensim's `save` wrote, without running what it holds.

Such a file is a pickle, and loading one calls whatever it names. Here every name but those of
NumPy's arrays stands for an inert object, which only keeps the attributes that it is given.
"""

import pickle
from pathlib import Path
from typing import IO, Any

import numpy as np

_ARRAY_PARTS = {
    "ndarray": np.ndarray,
    "dtype": np.dtype,
    "_reconstruct": np.empty(0).__reduce__()[0],
    "_frombuffer": np.empty(0).__reduce_ex__(5)[0],
}


class _Inert(dict):
    def __init__(self, *_: Any) -> None:
        super().__init__()

    def __setstate__(self, state: Any) -> None:
        self.update(state if isinstance(state, dict) else {})


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_numpy = module.partition(".")[0] == "numpy"
        return _ARRAY_PARTS.get(name, _Inert) if is_numpy else _Inert


def read_saved(file: IO[bytes], path: Path) -> tuple[list[str], np.ndarray]:
    """The words and the vectors of saved `KeyedVectors`, or of a saved model that has some."""
    saved, stem = _Reader(file).load(), path.name
    if "wv" in saved:
        saved, stem = saved["wv"], f"{stem}.wv"
    words = saved.get("index_to_key") or saved["index2word"]  # The second is gensim 3's.
    vectors = saved.get("vectors")
    if vectors is None:  # gensim keeps a large array in a file of its own.
        vectors = np.load(path.with_name(f"{stem}.vectors.npy"), mmap_mode="r")
    return list(map(str, words)), vectors
