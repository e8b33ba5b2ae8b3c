"""Where in a video another highlight can go. Inside this module, times are whole milliseconds."""

from collections.abc import Sequence

import numpy as np

from vtg_tf.data.annotation import Span

_MS = 1000


class Room:
    """The parts of a video that are not yet `taken`."""

    def __init__(self, duration: float, taken: Sequence[Span]) -> None:
        edges = np.round(np.array([0, *np.ravel(sorted(taken)), duration]) * _MS).astype(int)
        self._duration, self._gaps = duration, edges.reshape(-1, 2)

    def fits(self, seconds: float) -> int:
        """How many spans of `seconds` there is room for."""
        return int((np.diff(self._gaps) // _length(seconds)).sum())

    def longest(self, count: int) -> float:
        """The greatest length at which `count` spans fit."""
        lengths = np.diff(self._gaps) // np.arange(1, count + 1)
        return float(np.sort(lengths, axis=None)[-count]) / _MS

    def around(self, span: Span) -> Span:
        """The free part that holds `span`."""
        start, end = self._gaps[np.searchsorted(self._gaps[:, 0], sum(span) / 2 * _MS) - 1].tolist()
        return self.span(start / _MS, (end - start) / _MS)

    def starts(self, wanted: np.ndarray, seconds: float, later: int = 0) -> np.ndarray:
        """Where a span of `seconds` can start, so that `later` more still fit, or as many as can.

        They are those of the times `wanted` that will do, and those that pack a part tightly.
        """
        length, fits, found = _length(seconds), self.fits(seconds), []
        times = np.round(wanted * _MS).astype(int)
        for first, last in self._gaps:
            own = (last - first) // length
            packed = np.arange(min(own, later + 1)) * length
            starts = np.r_[times, first + packed, last - length - packed]
            starts = starts[(first <= starts) & (starts <= last - length)]
            left = fits - own + (starts - first) // length + (last - length - starts) // length
            found.append(starts[left >= min(later, fits - 1)])
        return np.unique(np.concatenate(found)) / _MS

    def span(self, start: float, seconds: float) -> Span:
        """The span from `start`, to the millisecond. One that reaches the end ends just there."""
        first = round(start * _MS)
        last = first + _length(seconds)
        return first / _MS, self._duration if last >= self._gaps[-1, 1] else last / _MS


def best_start(
    starts: np.ndarray, seconds: float, values: np.ndarray, rate: float, weights: object = 1.0
) -> float:
    """Which of `starts` begins the span with the greatest sum of `values`, at `rate` a second.

    Of several in a row that are as good, it is the middle one.
    """
    edges, totals = np.arange(len(values) + 1) / rate, np.r_[0, np.cumsum(values, dtype=float)]
    worth = (
        np.interp(starts + seconds, edges, totals) - np.interp(starts, edges, totals)
    ) * weights
    is_best = np.append(worth >= worth.max() - 1e-9, False)
    first = is_best.argmax()
    return float(starts[first + (is_best[first:].argmin() - 1) // 2])


def _length(seconds: float) -> int:
    return max(1, round(seconds * _MS))
