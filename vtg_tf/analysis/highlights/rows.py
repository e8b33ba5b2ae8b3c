"""What a video's rows, and the titler's curve, say of each part of it."""

from collections.abc import Sequence

import numpy as np

from vtg_tf.data.annotation import Span
from vtg_tf.results import Title

_STILLS = 5
_WORSE = 1.0  # Deviations. A still that shows the subject less well than that is not offered.
_AT_ENDS = 1.5  # Deviations that a still loses at either end of its span.
_UNSEEN = 3.0  # And where the fast path filled the row in, so that its frame may show anything.
_LEAST_NOVELTY = 0.1


def rows_in(span: Span, count: int, rate: float) -> np.ndarray:
    """Which of `count` rows have their frames in `span`, or else the nearest one."""
    middles = (np.arange(count) + 0.5) / rate
    found = np.flatnonzero((span[0] <= middles) & (middles < span[1]))
    return found if found.size else abs(middles - sum(span) / 2).argmin(keepdims=True)


class Rows:
    """A video's rows, with the `title` that the titler made of them, and any `matches`.

    Attributes:
        rate: Rows a second.
        curve: `[rows]`, from 0 to 1: how well each shows the subject. With no detector, the rows
            that are most typical of the video do.
        showing: `[rows]`, in deviations: how well each shows the subject, and is typical too.
        distances: `[rows - 1]`: one less the cosine of each row and the next.
    """

    def __init__(
        self, rows: np.ndarray, title: Title, rate: float, matches: np.ndarray | None
    ) -> None:
        self.rate, self._middles = rate, (np.arange(len(rows)) + 0.5) / rate
        unit = _unit(rows)
        typical = standardised(unit @ unit.mean(axis=0))
        self.distances = 1 - np.einsum("rw,rw->r", unit[1:], unit[:-1])
        self._is_blend = _is_blend(unit)
        self._deviations = _unit(unit - unit.mean(axis=0))
        clips = np.minimum((self._middles / title.clip_seconds).astype(int), len(title.curve) - 1)
        has_detector = np.ptp(title.curve) > 0
        self.curve = np.array(title.curve)[clips] if has_detector else sigmoid(typical)
        self.showing = (standardised(self.curve if matches is None else matches) + typical) / 2
        if matches is not None:
            self.curve = np.sqrt(self.curve * sigmoid(standardised(matches)))

    def at(self, times: np.ndarray) -> np.ndarray:
        """The row of each of `times`."""
        return np.minimum((times * self.rate).astype(int), len(self.curve) - 1)

    def novelty(self, taken: Sequence[Span]) -> np.ndarray:
        """`[rows]`, up to 1: how unlike each is to all of the spans `taken`."""
        likeness = np.zeros(len(self.curve))
        for span in taken:
            mean = _unit(self._deviations[rows_in(span, len(likeness), self.rate)].mean(axis=0))
            likeness = np.maximum(likeness, self._deviations @ mean)
        return np.maximum(1 - likeness, _LEAST_NOVELTY)

    def stills(self, span: Span) -> tuple[float, ...]:
        """Times in `span` for a thumbnail, best first. Its ends only lead in and out."""
        rows = rows_in(span, len(self.curve), self.rate)
        from_middle = (2 * self._middles[rows] - sum(span)) / (span[1] - span[0])
        scores = self.showing[rows] - _AT_ENDS * from_middle**2 - _UNSEEN * self._is_blend[rows]
        order = np.argsort(-scores, kind="stable")[:_STILLS]
        order = order[scores[order] >= scores.max() - _WORSE]
        return tuple(np.clip(self._middles[rows[order]], *span).tolist())


def standardised(values: np.ndarray) -> np.ndarray:
    """With a mean of 0 and a deviation of 1."""
    return (values - values.mean(dtype=float)) / (values.std() + 1e-6)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """The logistic function."""
    return (1 + np.tanh(logits / 2)) / 2


def _is_blend(unit: np.ndarray) -> np.ndarray:
    """Which rows lie on the way from the one before to the next: their two angles add up."""
    near, far = (
        np.arccos(np.einsum("rw,rw->r", unit[gap:], unit[:-gap]).clip(-1, 1)) for gap in (1, 2)
    )
    is_blend = np.zeros(len(unit), bool)
    is_blend[1:-1] = (near[1:] + near[:-1] < 1.01 * far) & (np.minimum(near[1:], near[:-1]) > 0.01)
    return is_blend


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
