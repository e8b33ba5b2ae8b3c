"""Estimating a query's cosines with many vectors, with Faiss (Douze et al. 2024).

Every vector is scanned, at two bits a number, by product quantisation with in-register tables
(André, Kermarrec and Le Scouarnec 2015). Cells and graphs miss more, since a text lies far from all
pictures, and a graph takes ten times as long to build.
"""

import heapq
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

_FEWEST_TO_TRAIN = 1024
# A quantised cosine is at most about so much too low, in itself and as a share of the estimate.
_ERROR, _SHRINKAGE = 0.028, 0.15


class Segment(NamedTuple):
    """A Faiss `index` of vectors, and the number of the entry that owns each."""

    index: Any
    owners: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, owners: np.ndarray, *, quantised: bool) -> "Segment":
        """Each learns its own quantiser, so none grows stale as a library changes."""
        faiss, width = _faiss(), vectors.shape[1]
        if quantised and len(vectors) >= _FEWEST_TO_TRAIN and not width % 2:
            index = faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT)
            index.pq.cp.niter = 6
            index.train(vectors[:: len(vectors) // _FEWEST_TO_TRAIN])
        else:
            index = faiss.IndexFlatIP(width)
        index.add(vectors)
        return cls(index, owners)

    @classmethod
    def parse(cls, index: bytes, owners: bytes) -> "Segment":
        """The inverse of `serialised`. Raises `RuntimeError`."""
        parsed = _faiss().deserialize_index(np.frombuffer(index, np.uint8))
        return cls(parsed, np.frombuffer(owners, "<u4"))

    def serialised(self) -> tuple[bytes, bytes]:
        """Its two parts."""
        return _faiss().serialize_index(self.index).tobytes(), self.owners.astype("<u4").tobytes()

    def nearest(self, query: np.ndarray) -> Iterator[tuple[float, int]]:
        """Each owner, best first, after the most that its best cosine is likely to be."""
        is_exact, count, met = isinstance(self.index, _faiss().IndexFlat), 8, set[int]()
        while count < len(self.owners) or not met:
            count = min(8 * count, len(self.owners))
            [cosines], [found] = self.index.search(np.array([query], np.float32), count)
            most = cosines + (1e-6 if is_exact else _ERROR + _SHRINKAGE * abs(cosines))
            for cosine, owner in zip(most.tolist(), self.owners[found].tolist(), strict=True):
                if owner not in met:
                    met.add(owner)
                    yield cosine, owner


def nearest(segments: Iterable[Segment], query: np.ndarray) -> Iterator[tuple[float, int]]:
    """`Segment.nearest`, over them all."""
    return heapq.merge(*(segment.nearest(query) for segment in segments), key=lambda x: -x[0])


def _faiss() -> ModuleType:
    import faiss

    # On macOS, its OpenMP threads crash beside those of scikit-learn, which Keras imports.
    faiss.omp_set_num_threads(1)
    return faiss
