"""Bringing rows that were taken at other times to a steady rate."""

import numpy as np

_UNEVEN = 0.5  # Of the usual step. One that is further off is a gap, and says nothing of the rate.


def stretched(rows: np.ndarray, count: int) -> np.ndarray:
    """`count` rows over the same span as `rows` `[rows, width]`: the one at each new middle."""
    if count == len(rows):
        return rows
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


def step_of(times: np.ndarray) -> float | None:
    """The usual seconds from one of `times` `[rows]` to the next, if they ever advance."""
    steps = np.diff(times)
    if not len(steps := np.sort(steps[steps > 0])):
        return None
    middle = steps[(len(steps) - 1) // 2]
    return float(steps[abs(steps - middle) < _UNEVEN * middle].mean())


def edges(times: np.ndarray, step: float) -> np.ndarray:
    """`[rows + 1]`: the second at which each row starts, from 0, and at which the last ends.

    Tools stamp a row with its first frame or with its last, so only the steps count. A time that
    does not advance is one `step` after the last, since OpenCV gives 0 for a video's last frames.
    """
    starts = [float(times[0])]
    for time in times[1:].tolist():
        starts.append(time if time > starts[-1] else starts[-1] + step)
    return np.array([*starts, starts[-1] + step]) - starts[0]


def at_rate(rows: np.ndarray, bounds: np.ndarray, rate: float) -> np.ndarray:
    """For each new row, the one of `rows` that covers its middle. `bounds` are their `edges`."""
    middles = (np.arange(max(1, round(bounds[-1] * rate))) + 0.5) / rate
    return rows[np.minimum(np.searchsorted(bounds, middles, "right"), len(rows)) - 1]
