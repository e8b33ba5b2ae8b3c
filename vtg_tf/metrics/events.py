"""How well predicted spans find the true events. Spans are `[n, 2]`: start and end, in seconds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
MAX_CANDIDATES = 100


def temporal_iou(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """`[n, m]` intersections over unions of spans `[n, 2]` and `[m, 2]`. Empty spans give 0."""
    first = np.asarray(a, np.float64).reshape(len(a), 1, 2)  # type: ignore[arg-type]
    second = np.asarray(b, np.float64).reshape(1, len(b), 2)  # type: ignore[arg-type]
    inner = np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0])
    outer = np.maximum(first[..., 1], second[..., 1]) - np.minimum(first[..., 0], second[..., 0])
    return np.divide(inner, outer, out=np.zeros_like(inner), where=inner > 0)


def passes(iou: np.ndarray, threshold: float) -> np.ndarray:
    """Where `iou` is above `threshold`. Equal is not enough, as in ActivityNet's evaluator."""
    return iou > threshold + 1e-12


def recall_and_precision(
    predicted: ArrayLike, annotation_sets: Sequence[ArrayLike], *, threshold: float
) -> tuple[float, float]:
    """One video's share of true events found, and of predictions that find one, from 0 to 1.

    Args:
        predicted: `[n, 2]` spans, best first. Only the first `MAX_CANDIDATES` count.
        annotation_sets: `[m, 2]` true spans for each set of annotations. Each figure is the best
            that any set gives.
        threshold: The tIoU to pass.
    """
    recall = precision = 0.0
    for spans in annotation_sets:
        found = passes(temporal_iou(predicted, spans)[:MAX_CANDIDATES], threshold)
        if found.size:
            recall = max(recall, float(found.any(axis=0).mean()))
            precision = max(precision, float(found.any(axis=1).mean()))
    return recall, precision


def best_ordered_matching(gains: np.ndarray) -> float:
    """The largest sum of `gains`, `[n, m]`, over one-to-one pairs that keep both orders."""
    best = np.zeros(gains.shape[1] + 1)
    for row in gains:
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + row))
    return float(best[-1])
