"""How much a paragraph repeats itself: RE, Self-BLEU and Div-n. None needs references."""

import itertools
from collections.abc import Sequence

import numpy as np

from vtg_tf.metrics._bleu import bleu, stack_counts
from vtg_tf.metrics._ngrams import ORDERS, NGrams, WordIds, count_ngrams, group_index, run_starts
from vtg_tf.metrics.statistic import Statistic


def repetition_statistics(paragraphs: Sequence[Sequence[str]]) -> dict[str, Statistic]:
    """Returns `RE`, `Self_BLEU`, `Div_1` and `Div_2`, each with one row for each paragraph.

    RE (Xiong et al. 2018, equation 5) is the share of 4-grams that repeat an earlier one. Div-n
    is distinct n-grams over words. Self-BLEU is the mean BLEU-4 of each sentence against the
    others, and 0 for one sentence alone. No n-gram crosses from one sentence to the next, and a
    paragraph with no words is left out of every mean.

    Args:
        paragraphs: Lists of sentences, whose tokens are joined by spaces.
    """
    paragraphs = [[s for s in paragraph if s.strip()] for paragraph in paragraphs]
    owner = group_index(paragraphs)
    ngrams = count_ngrams(*WordIds().encode(itertools.chain.from_iterable(paragraphs)), owner)

    total, distinct = np.zeros((2, len(paragraphs), ORDERS))
    np.add.at(total, owner, ngrams.sum_by_order(ngrams.count))
    np.add.at(distinct, owner, ngrams.sum_by_order(run_starts(ngrams.slot)))
    self_bleu = np.bincount(owner, _bleu_against_others(ngrams), minlength=len(paragraphs))
    words = np.maximum(total[:, 0], 1)
    values = {
        "RE": (total[:, 3] - distinct[:, 3]) / np.maximum(total[:, 3], 1),
        "Self_BLEU": self_bleu / [max(len(paragraph), 1) for paragraph in paragraphs],
        "Div_1": distinct[:, 0] / words,
        "Div_2": distinct[:, 1] / words,
    }
    return {
        name: Statistic.mean(np.where(total[:, 0] > 0, value, np.nan))
        for name, value in values.items()
    }


def _bleu_against_others(ngrams: NGrams) -> np.ndarray:
    """`[sentences]` BLEU-4 scores, without listing every pair of sentences."""
    # Only the sentence that holds an n-gram most often gets clipped: to the runner-up's count.
    most_first = np.lexsort((-ngrams.count, ngrams.slot))
    counts, leads = ngrams.count[most_first], run_starts(ngrams.slot)
    runner_up = np.where(np.roll(leads, -1), 0, np.roll(counts, -1))
    clipped = np.empty_like(counts)
    clipped[most_first] = np.where(leads, runner_up, counts)

    # In order of length, the closest other sentence is a neighbour. A tie goes to the shorter.
    by_length = np.lexsort((ngrams.lengths, ngrams.items))
    lengths, is_first = ngrams.lengths[by_length], run_starts(ngrams.items)
    is_last = np.roll(is_first, -1)
    shorter, longer = np.roll(lengths, 1), np.roll(lengths, -1)
    take_shorter = ~is_first & (is_last | (lengths - shorter <= longer - lengths))
    closest = np.empty_like(lengths)
    closest[by_length] = np.where(take_shorter, shorter, longer)

    scores = bleu(stack_counts(ngrams.sum_by_order(clipped), ngrams.lengths, closest), order=4)
    return np.where(is_first & is_last, 0.0, scores)
