"""A score kept as numbers for each video, so that any resample of the videos can be scored."""

import dataclasses
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

LOWER_IS_BETTER = frozenset({"RE", "Self_BLEU"})


@dataclasses.dataclass(frozen=True, eq=False)
class Statistic:
    """Corpus BLEU and METEOR are not means over videos, but each is a function of sums.

    Attributes:
        rows: `[videos, k]` numbers that add up over videos.
        formula: Turns sums, `[..., k]`, into scores, `[...]`, on pycocoevalcap's scale.
    """

    rows: np.ndarray
    formula: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def mean(cls, values: ArrayLike) -> Self:
        """The mean of `values`, `[videos]`, leaving out those that are NaN."""
        values = np.asarray(values, np.float64)
        return cls(np.column_stack([np.nan_to_num(values), ~np.isnan(values)]), _ratio)

    def score(self) -> float:
        """The score of all the videos, times 100."""
        return 100 * float(self.formula(self.rows.sum(axis=0)))

    def per_video(self) -> np.ndarray:
        """`[videos]` scores, times 100. NaN where the metric does not apply."""
        return 100 * self.formula(self.rows)

    def resampled(self, weights: np.ndarray) -> np.ndarray:
        """`[samples]` scores, times 100, with each video taken `weights[sample, video]` times."""
        return 100 * self.formula(weights @ self.rows)


def _ratio(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return sums[..., 0] / sums[..., 1]
