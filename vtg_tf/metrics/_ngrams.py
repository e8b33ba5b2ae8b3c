"""Counts the n-grams of many sentences at once. BLEU, CIDEr-D and repetition all start here.

An n-gram is a 64-bit hash of its token ids, so that counting and matching are one sort and one
look-up. Two different n-grams share a hash with a chance of about 1 in 10^19.
"""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

ORDERS = 4

# Stored document frequencies are keyed by these hashes: a change needs a new format version.
_TOKEN_MIX = np.uint64(0x9E3779B97F4A7C15)
_ITEM_MIX = np.uint64(0xD6E8FEB86659FD93)
_FOLD = np.uint64(29)


@dataclasses.dataclass(frozen=True)
class NGrams:
    """One row for each distinct n-gram of each sentence, sorted by `slot`.

    An item is what one candidate is scored on: a video, or an event.

    Attributes:
        lengths: `[sentences]`, in tokens.
        items: `[sentences]`, the item that each sentence belongs to.
        sentence: `[rows]`, an index into `lengths` and `items`.
        order: `[rows]`, n - 1.
        key: `[rows]`, the n-gram's hash.
        slot: `[rows]`, a hash of the n-gram and its item. Rows that can match share it.
        count: `[rows]`, how often the sentence holds the n-gram.
    """

    lengths: np.ndarray
    items: np.ndarray
    sentence: np.ndarray
    order: np.ndarray
    key: np.ndarray
    slot: np.ndarray
    count: np.ndarray

    def sum_by_order(self, values: np.ndarray) -> np.ndarray:
        """Sums `values`, `[rows]`, into `[sentences, ORDERS]`."""
        cells = self.sentence * ORDERS + self.order
        totals = np.bincount(cells, values, minlength=len(self.lengths) * ORDERS)
        return totals.reshape(-1, ORDERS).astype(np.float64, copy=False)

    @functools.cached_property
    def slots(self) -> "HashIndex":
        """Finds the rows that another set's n-grams match."""
        return HashIndex(self.slot)


class HashIndex:
    """Finds hashes in a sorted array by their leading bits, with far fewer reads than bisection."""

    def __init__(self, hashes: np.ndarray) -> None:
        bits = max(len(hashes).bit_length(), 1)
        self._hashes, self._shift = hashes, np.uint64(64 - bits)
        sizes = np.bincount(self._buckets(hashes), minlength=1 << bits)
        self._starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)

    def find(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of equal hashes, as indices into `wanted` and into the sorted array."""
        buckets = self._buckets(wanted)
        first = self._starts[buckets]
        rows, places = expand(first, self._starts[buckets + 1] - first)
        equal = np.flatnonzero(self._hashes[places] == wanted[rows])
        return rows[equal], places[equal]

    def _buckets(self, hashes: np.ndarray) -> np.ndarray:
        return (hashes >> self._shift).view(np.int64)


def count_ngrams(
    tokens: np.ndarray,
    lengths: np.ndarray,
    items: np.ndarray,
    corpora: np.ndarray | None = None,
    *,
    first_item: int = 0,
) -> NGrams:
    """Counts n-grams up to `ORDERS`.

    Args:
        tokens: `[sum(lengths)]` ids, sentence after sentence.
        lengths: `[sentences]`.
        items: `[sentences]`.
        corpora: `[items]`. If given, the same words get different keys in different corpora.
        first_item: The number of item 0 in a set that is counted in parts.
    """
    sentence, position = expand(np.zeros_like(lengths), lengths)
    room = lengths[sentence] - position
    words = tokens.astype(np.uint64) + np.uint64(1)
    hashes = np.zeros_like(words)
    if corpora is not None:
        hashes = corpora[items[sentence]].astype(np.uint64) * _ITEM_MIX

    keys, owners = [], []
    for order in range(ORDERS):
        last_words = words[order:]
        hashes = (hashes[: len(last_words)] + last_words) * _TOKEN_MIX
        hashes ^= hashes >> _FOLD
        fits = np.flatnonzero(room > order)
        keys.append(hashes[fits])
        owners.append(sentence[fits])
    orders = np.repeat(np.arange(ORDERS, dtype=np.int8), [len(part) for part in keys])
    key, owner = np.concatenate(keys), np.concatenate(owners)

    slot = key + ((items + first_item).astype(np.uint64) * _ITEM_MIX)[owner]
    by_slot = np.argsort(slot, kind="stable")  # Stable, so a sentence's repeats stay together.
    starts = np.flatnonzero(run_starts(slot[by_slot]) | run_starts(owner[by_slot]))
    rows = by_slot[starts]
    count = np.diff(starts, append=len(slot))
    return NGrams(lengths, items, owner[rows], orders[rows], key[rows], slot[rows], count)


class WordIds:
    """Numbers words as it meets them, so that candidates and references share their ids."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = collections.defaultdict(itertools.count().__next__)

    def learn(self, sentence: str) -> None:
        """Numbers its words now."""
        for word in sentence.split():
            _ = self._ids[word]

    def encode(self, sentences: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Splits at white space. Returns the `tokens` and `lengths` of `count_ngrams`."""
        tokens: list[int] = []
        lengths = []
        for sentence in sentences:
            words = sentence.split()
            tokens.extend(map(self._ids.__getitem__, words))
            lengths.append(len(words))
        return np.array(tokens, np.int64), np.array(lengths, np.int64)


def group_index(groups: Sequence[Sequence[object]]) -> np.ndarray:
    """For each member of each group, in order, the index of its group."""
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def run_starts(values: np.ndarray) -> np.ndarray:
    """True wherever a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def expand(first: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lists the ranges `first[i] : first[i] + sizes[i]`, as arrays of `i` and of members."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (first + sizes - np.cumsum(sizes))[owner]
