"""Margins of error and p-values for a figure that has several independent sources of noise.

Each source gets its own Student's t margin, and the margins add in quadrature. Welch's test pools
the degrees of freedom instead. With three seeds, whose spread is often small by luck, that calls
up to twice as many gaps significant as it should.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, special

_SMALLEST_P = 1e-9


class Noise(NamedTuple):
    """The variance that one source adds, and the degrees of freedom of that estimate."""

    variance: float
    degrees: int

    @classmethod
    def of_mean(cls, values: np.ndarray) -> Self:
        """That of the mean of two or more independent `values`."""
        return cls(float(np.var(values, ddof=1)) / len(values), len(values) - 1)


def margin(sources: Sequence[Noise], *, alpha: float) -> float:
    """Half the width of an interval that misses the truth with a chance of at most `alpha`."""
    return math.sqrt(sum(special.stdtrit(s.degrees, alpha / 2) ** 2 * s.variance for s in sources))


def p_value(gap: float, sources: Sequence[Noise]) -> float:
    """The two-sided p-value of `gap`: the `alpha` at which its interval just reaches 0."""

    def excess(log_alpha: float) -> float:
        return margin(sources, alpha=math.exp(log_alpha)) - abs(gap)

    if abs(gap) < 1e-9:
        return 1.0
    if excess(math.log(_SMALLEST_P)) <= 0:
        return _SMALLEST_P
    return math.exp(optimize.brentq(excess, math.log(_SMALLEST_P), 0.0))
