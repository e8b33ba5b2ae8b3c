"""Keeps the sentences of a corpus that resemble a training title, and samples some of them."""

import hashlib
import heapq
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vtg_tf.data.augmentation.word_vectors import WordVectors
from vtg_tf.text.tokenizer import tokenize

_AT_ONCE = 2048  # Sentences, and queries, in one matrix product.


class Retrieved(NamedTuple):
    """The sample, and how many sentences were read and how many passed the threshold."""

    sentences: list[str]
    read: int
    passed: int


def retrieve(
    corpus: Iterable[str],
    queries: Sequence[str],
    vectors: WordVectors | None,
    *,
    threshold: float = 0.75,
    count: int,
    seed: int,
) -> Retrieved:
    """Samples `count` different sentences whose cosine with some query is above `threshold`.

    Memory does not grow with the corpus. The sample is the sentences with the lowest seeded
    hashes, so it does not depend on their order, and a larger one holds every smaller one.
    With no `vectors`, every sentence that has a word passes.
    """
    targets = vectors.sentences(sorted(set(queries))) if vectors else np.zeros(0)
    sample: dict[bytes, str] = {}
    read = passed = 0
    lines = iter(corpus)
    while chunk := list(itertools.islice(lines, _AT_ONCE)):
        read += len(chunk)
        if vectors:
            chunk = list(
                itertools.compress(chunk, _best(vectors.sentences(chunk), targets) > threshold)
            )
        for sentence in chunk:
            if words := " ".join(tokenize(sentence)):
                passed += 1
                sample.setdefault(hashlib.blake2b(f"{seed} {words}".encode()).digest(), sentence)
        if len(sample) > 2 * count:
            sample = dict(heapq.nsmallest(count, sample.items()))
    return Retrieved([text for _, text in heapq.nsmallest(count, sample.items())], read, passed)


def _best(sentences: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """`[sentences]`: each one's highest cosine with a query."""
    starts = range(0, len(queries), _AT_ONCE)
    return np.max([(sentences @ queries[i : i + _AT_ONCE].T).max(axis=1) for i in starts], axis=0)
