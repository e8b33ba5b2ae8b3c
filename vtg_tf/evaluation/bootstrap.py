"""Confidence intervals and a paired test, from one set of resamples that all systems share."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from vtg_tf.metrics.statistic import Statistic

_SAMPLES_AT_ONCE = 100  # Bounds the weights at this many numbers for each video.


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A score, times 100.

    Attributes:
        low: With `high`, its percentile interval. None if the videos' own figures are not known.
        p_value: The two-sided chance of a gap to the baseline this large, if there were none.
    """

    score: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def estimate(
    systems: Mapping[str, Mapping[str, Statistic]],
    groups: Sequence[str],
    *,
    baseline: str | None = None,
    samples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, dict[str, Estimate]]:
    """Resamples groups of videos with replacement, and scores every system on each resample.

    Args:
        systems: Each system's statistics, whose rows are the same videos in the same order.
        groups: Each video's group. Videos that are not independent must share one. With fewer
            than two groups there is nothing to resample, and only scores come back.
        baseline: The system that the others are tested against.
        samples: The number of resamples. No p-value is below 1 / (samples + 1).
        confidence: The intervals' level.
        seed: Chooses the resamples.
    """
    flat = {(name, metric): s for name, row in systems.items() for metric, s in row.items()}
    scores = {cell: s.score() for cell, s in flat.items() if not np.isnan(s.score())}
    draws = _resample(flat, groups, samples, seed) if len(set(groups)) > 1 else {}

    table: dict[str, dict[str, Estimate]] = {name: {} for name in systems}
    for (name, metric), score in scores.items():
        low = high = p_value = None
        if (drawn := draws.get((name, metric))) is not None and not np.isnan(drawn).all():
            tail = (1 - confidence) / 2
            low, high = np.nanquantile(drawn, [tail, 1 - tail]).tolist()
            if baseline not in (None, name) and (other := (str(baseline), metric)) in scores:
                p_value = _p_value(score - scores[other], drawn - draws[other])
        table[name][metric] = Estimate(score, low, high, p_value)
    return table


def _resample(
    statistics: Mapping[tuple[str, str], Statistic], groups: Sequence[str], samples: int, seed: int
) -> dict[tuple[str, str], np.ndarray]:
    names, group_of_video = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(seed)
    draws = {cell: np.empty(samples) for cell in statistics}
    for start in range(0, samples, _SAMPLES_AT_ONCE):
        picks = random.integers(
            len(names), size=(min(_SAMPLES_AT_ONCE, samples - start), len(names))
        )
        counts = np.array([np.bincount(row, minlength=len(names)) for row in picks], np.float64)
        weights = counts[:, group_of_video]
        for cell, statistic in statistics.items():
            draws[cell][start : start + len(picks)] = statistic.resampled(weights)
    return draws


def _p_value(gap: float, drawn_gaps: np.ndarray) -> float:
    """Moves the resampled gaps so that the true one would be 0, and counts those as large."""
    shifted = drawn_gaps[~np.isnan(drawn_gaps)] - gap
    return float((1 + np.sum(np.abs(shifted) >= abs(gap) - 1e-9)) / (1 + len(shifted)))
