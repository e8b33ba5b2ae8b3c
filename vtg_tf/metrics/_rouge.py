"""ROUGE-L (Lin 2004) as pycocoevalcap has it: best precision and best recall, taken apart."""

from collections.abc import Sequence

_BETA = 1.2


def rouge_l(candidate: str, references: Sequence[str]) -> float:
    """ROUGE-L, 0 to 1, of tokens joined by single spaces.

    The longest common subsequence is bit-parallel: one integer holds a whole row of the usual
    table, with a zero bit wherever the row steps up.
    """
    words = candidate.split(" ")
    positions: dict[str, int] = {}
    for index, word in enumerate(words):
        positions[word] = positions.get(word, 0) | 1 << index
    full = (1 << len(words)) - 1

    precision = recall = 0.0
    for reference in references:
        reference_words = reference.split(" ")
        row = full
        for places in filter(None, map(positions.get, reference_words)):
            hits = row & places
            row = (row + hits) | (row - hits)
        common = len(words) - (row & full).bit_count()
        precision = max(precision, common / len(words))
        recall = max(recall, common / len(reference_words))
    if not precision:
        return 0.0
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)
