"""The fast path: which rows of a video go through the backbone, and what the others hold.

A sparse pass looks at a few rows, spread evenly, and encodes those whose pictures are new. A titler
then says where the highlight is likely to be, and a fine pass looks at the rows that are missing
there. docs/speed.md has what that costs in accuracy.
"""

import math
from collections.abc import Callable

import numpy as np

VERSION = 2  # Raise it when a video would give other rows. The cache and sheets go by it.

_FEWEST = 16  # In a video of no more rows, the sparse pass looks at them all.
_USUAL_GAP, _WIDEST_GAP = 4.0, 10.0  # Seconds between the rows of the sparse pass.
_ENOUGH = 64  # Rather than take more rows than these, it widens the gap.
_FINE_ONE_IN, _MOST_FINE = 5, 24
_STEADY = 0.95  # Between rows with such a cosine, a blend will do.

_ALWAYS, _ALWAYS_ONE_IN = 4, 16  # So many pictures are encoded whatever they show.
_CELLS = 28  # Pictures are compared on a grid of this side.
_LEAST_DRIFT, _NEW = 0.05, 1.5  # See `encoded`. They were chosen on 67 real videos.


def is_short(count: int) -> bool:
    """Whether the sparse pass looks at all of a video's `count` rows."""
    return count <= _FEWEST


def is_whole(rows: np.ndarray) -> bool:
    """Whether the sparse pass that gave `rows` encoded every one of them."""
    return is_short(len(rows)) and len(np.unique(rows, axis=0)) == len(rows)


def is_long(count: int, rate: float) -> bool:
    """Whether the sparse pass widens its gap, and takes keyframes."""
    return count / max(1, _USUAL_GAP * rate) > _ENOUGH


def sparse_rows(count: int, rate: float) -> np.ndarray:
    """The rows that the sparse pass looks at, of `count` at `rate` a second.

    >>> sparse_rows(19, 0.5).tolist()
    [0, 2, 4, 6, 8, 10, 12, 14, 16, 18]
    >>> [len(sparse_rows(minutes * 30, 0.5)) for minutes in (1, 10, 60)]
    [15, 64, 360]
    """
    usual, fewest = (math.ceil(count / max(1, gap * rate)) for gap in (_USUAL_GAP, _WIDEST_GAP))
    return _spread(count, count if is_short(count) else max(min(usual, _ENOUGH), fewest))


def keyframe_slack(count: int, rate: float) -> float:
    """The seconds that a row of the sparse pass may move to reach a keyframe: half the gap.

    >>> [round(keyframe_slack(minutes * 30, 0.5), 1) for minutes in (1, 10, 60)]
    [0.0, 4.7, 5.0]
    """
    return count / rate / len(sparse_rows(count, rate)) / 2 if is_long(count, rate) else 0.0


def encoded(pictures: np.ndarray, encode: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A row for each of `pictures`. One that is nothing new takes the row of the most alike.

    Pixels alone cannot tell: a speaker who sways changes more of them than a new slide does. So a
    picture's difference from the most alike encoded one, in levels of 255, is weighed by how far
    the rows on either side of it are apart. The newest is encoded, until none is new.

    Args:
        pictures: uint8 `[pictures, frames, size, size, 3]`, in order of time.
        encode: Gives the `[batch, width]` of some of them.
    """
    count, cells = len(pictures), np.stack([_cells(each) for each in pictures])
    rows: dict[int, np.ndarray] = {}
    difference, most_alike = np.full(count, np.inf), np.zeros(count, int)
    chosen = _spread(count, min(count, max(_ALWAYS, count // _ALWAYS_ONE_IN)))
    while len(chosen):
        for index, row in zip(chosen.tolist(), encode(pictures[chosen]), strict=True):
            apart = np.sqrt(np.square(cells - cells[index]).mean(axis=1))
            most_alike[apart < difference], rows[index] = index, row
            most_alike[index], difference = index, np.minimum(difference, apart)
        known = np.array(sorted(rows))
        drift = 1 - _cosines_around(known, np.stack([rows[index] for index in known]), count)
        newness = difference * (drift + _LEAST_DRIFT)
        chosen = np.flatnonzero(newness > _NEW)
        chosen = chosen[np.argsort(-newness[chosen], kind="stable")[:1]]
    return np.stack([rows[index] for index in most_alike])


def fine_rows(interest: np.ndarray, rows: np.ndarray, rate: float) -> np.ndarray:
    """Of the `rows` that the sparse pass left out, those of most `interest` `[rows]`, in order.

    Those in the midst of a steady picture are then dropped.
    """
    known = sparse_rows(len(rows), rate)
    left = np.setdiff1d(np.arange(len(rows)), known)
    count = min((len(rows) - 1) // _FINE_ONE_IN, _MOST_FINE)
    best = np.sort(left[np.argsort(-interest[left], kind="stable")[:count]])
    return best[_cosines_around(known, rows[known], len(rows))[best] < _STEADY]


def filled(indices: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """`count` rows: `rows` at the ascending `indices`, and between them blends of the nearest two.

    A blend is as long a vector as they are, since a model never saw shorter ones.
    """
    before, after, share = _neighbours(indices, count)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    blend, length = (x[before] + share * (x[after] - x[before]) for x in (rows, lengths))
    scale = length / np.maximum(np.linalg.norm(blend, axis=1, keepdims=True), 1e-12)
    is_blend = (rows[before] != rows[after]).any(axis=1, keepdims=True)
    return np.where(is_blend, blend * scale, rows[before]).astype(np.float32)


def _neighbours(indices: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of `count` rows, which of `indices` are on its two sides, and how far on it is."""
    position = np.interp(np.arange(count), indices, np.arange(len(indices)))
    before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
    return before, after, (position - before)[:, None]


def _cosines_around(indices: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` rows, the cosine of the nearest two of `rows`, which are at `indices`."""
    unit = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    before, after, _ = _neighbours(indices, count)
    return np.einsum("ij,ij->i", unit[before], unit[after])


def _spread(count: int, taken: int) -> np.ndarray:
    return np.linspace(0, count - 1, taken).round().astype(int)


def _cells(picture: np.ndarray) -> np.ndarray:
    """The mean colours of uint8 `[frames, size, size, 3]` on a grid, flat."""
    size = picture.shape[1]
    edges = np.unique(np.linspace(0, size, _CELLS, endpoint=False).astype(int))
    sums = np.add.reduceat(np.add.reduceat(picture, edges, 1, np.float32), edges, 2)
    return sums.ravel() / (size / len(edges)) ** 2
