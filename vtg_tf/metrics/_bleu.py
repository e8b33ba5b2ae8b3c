"""BLEU (Papineni et al. 2002) as pycocoevalcap has it: pooled counts, closest reference length."""

import numpy as np

from vtg_tf.metrics._ngrams import ORDERS, NGrams

# pycocoevalcap's guards against 0 / 0. They decide the score of a sentence with no 4-gram.
_TINY, _SMALL = 1e-15, 1e-9


def bleu_counts(candidates: NGrams, references: NGrams) -> np.ndarray:
    """Counts for one candidate an item, in the items' order. See `stack_counts` for the shape."""
    rows, reference_rows = references.slots.find(candidates.slot)
    most = np.zeros_like(candidates.count)
    np.maximum.at(most, rows, references.count[reference_rows])
    correct = candidates.sum_by_order(np.minimum(candidates.count, most))

    # Of two references that are equally close in length, the shorter counts.
    gap = np.abs(references.lengths - candidates.lengths[references.items])
    base = references.lengths.max(initial=0) + 1
    closest = np.full(len(candidates.lengths), np.iinfo(np.int64).max)
    np.minimum.at(closest, references.items, gap * base + references.lengths)
    return stack_counts(correct, candidates.lengths, closest % base)


def stack_counts(correct: np.ndarray, lengths: np.ndarray, closest: np.ndarray) -> np.ndarray:
    """`[items, 10]`: matched n-grams (4), all n-grams (4), length, closest reference's length."""
    guessed = np.maximum(lengths[:, None] - np.arange(ORDERS), 0)
    return np.column_stack([correct, guessed, lengths, closest])


def bleu(counts: np.ndarray, *, order: int) -> np.ndarray:
    """BLEU-`order`, 0 to 1, from counts `[..., 10]` of one item or summed over many."""
    precisions = (counts[..., :order] + _TINY) / (counts[..., ORDERS : ORDERS + order] + _SMALL)
    ratio = (counts[..., -2] + _TINY) / (counts[..., -1] + _SMALL)
    return precisions.prod(axis=-1) ** (1 / order) * np.exp(np.minimum(1 - 1 / ratio, 0))
