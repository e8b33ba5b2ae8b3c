"""The selection network's training sequences (Xiong et al., section 4.2)."""

import numpy as np

from vtg_tf.metrics.events import temporal_iou

_INTERVALS = (2, 3, 4)


def label_candidates(candidates: np.ndarray, true: np.ndarray) -> np.ndarray:
    """bool `[candidates]`: for each of the `true` spans, the candidate that overlaps it most."""
    overlaps = temporal_iou(candidates, true)
    labels = np.zeros(len(candidates), bool)
    labels[overlaps.argmax(axis=0)[overlaps.any(axis=0)]] = True
    return labels


def draw_sequence(
    scheme: str, labels: np.ndarray, random: np.random.Generator, *, length: int
) -> np.ndarray:
    """The indices of one training sequence, in time order: at most `length` of them.

    Args:
        scheme: "s1" takes every candidate, "s2" those at a random interval, and "s3" the
            positives with as many random negatives.
        labels: From `label_candidates`.
        random: Draws the interval, the negatives, and which stretch of a long sequence is kept.
        length: The longest sequence.
    """
    chosen = np.arange(len(labels))
    if scheme == "s2":
        interval = random.choice(_INTERVALS)
        chosen = chosen[random.integers(min(interval, len(labels))) :: interval]
    elif scheme == "s3":
        negatives = random.permutation(chosen[~labels])[: max(labels.sum(), 1)]
        chosen = np.sort(np.concatenate([chosen[labels], negatives]))
    start = random.integers(max(len(chosen) - length, 0) + 1)
    return chosen[start : start + length]
