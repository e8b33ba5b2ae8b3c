"""Highlight detection, scored over the clips of each video. Scores here run from 0 to 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vtg_tf.data.annotation import Span

_ROUNDING = 1e-9  # Seconds. A clip that is covered by exactly half stays positive.


def clip_labels(highlights: Sequence[Span], num_clips: int, clip_seconds: float) -> np.ndarray:
    """`[num_clips]` booleans: the clips of which highlights cover at least half.

    A highlight that wins no clip that way marks the clip that it overlaps most.
    """
    starts = np.arange(num_clips) * clip_seconds

    def overlap(start: float, end: float) -> np.ndarray:
        return np.maximum(np.minimum(starts + clip_seconds, end) - np.maximum(starts, start), 0)

    covered, reached = np.zeros(num_clips), -np.inf
    for start, end in sorted(highlights):  # Time that two highlights share counts once.
        covered += overlap(max(start, reached), end)
        reached = max(reached, end)
    by_half = covered >= clip_seconds / 2 - _ROUNDING

    labels = by_half.copy()
    for start, end in highlights:
        seconds = overlap(start, max(end, start + 2 * _ROUNDING))  # An instant marks its clip.
        touched = seconds > _ROUNDING
        if touched.any() and not by_half[touched].any():
            labels[seconds.argmax()] = True
    return labels


def average_precision(scores: ArrayLike, labels: ArrayLike) -> float:
    """One video's average precision, from `[clips]` arrays. It is 0 if no clip is positive.

    Clips with equal scores are retrieved together, so their order cannot matter.
    """
    scores, labels = _checked(scores, labels)
    if not labels.any():
        return 0.0
    positives = np.sort(scores[labels])
    retrieved = len(scores) - np.searchsorted(np.sort(scores), positives)
    relevant = len(positives) - np.searchsorted(positives, positives)
    return float(np.mean(relevant / retrieved))


def hit_at_1(scores: ArrayLike, labels: ArrayLike) -> float:
    """1 if the best clip is positive, or else 0. With a tie, the share of the best that are."""
    scores, labels = _checked(scores, labels)
    return float(labels[scores == scores.max()].mean()) if len(scores) else 0.0


def mean_average_precision(scores: Sequence[ArrayLike], labels: Sequence[ArrayLike]) -> float:
    """The mean `average_precision` of the videos that have a positive clip, or 0 if none has."""
    precisions = [average_precision(*v) for v in zip(scores, labels, strict=True) if np.any(v[1])]
    return float(np.mean(precisions)) if precisions else 0.0


def _checked(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    scores, labels = np.asarray(scores, np.float64), np.asarray(labels, bool)
    if scores.ndim != 1 or scores.shape != labels.shape:
        raise ValueError(f"Expected two [clips] arrays, not {scores.shape} and {labels.shape}.")
    if np.isnan(scores).any():
        raise ValueError(f"The score of clip {np.isnan(scores).argmax()} is NaN.")
    return scores, labels
