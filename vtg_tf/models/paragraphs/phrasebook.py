"""Keeps a caption network to runs of words that people have written.

A network that is refused its likeliest word goes on with any other, as in "playing the bowling
alley". Held to attested runs, it has to find another sentence instead.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.models.serialization import Layer
from vtg_tf.text.vocabulary import PAD, START, Vocabulary

_RUN = 5
_MODULUS = 2**44 - 17  # A prime, which leaves room in an int64 for one more digit.
_ALIKE = (("person", "man", "woman", "boy", "girl"), ("their", "his", "her"))
_UNUSED = np.iinfo(np.int64).max


class Phrasebook(Layer):
    """Runs of five tokens, with a sentence's start and end. It does not tell a man from a woman.

    Args:
        vocabulary: The words.
        size: The most runs that it holds.

    Attributes:
        codes: int64 `[size]`, in order: each run as a hash of its opening, and then its last token.
    """

    def __init__(self, vocabulary: Vocabulary, *, size: int, **options: Any) -> None:
        super().__init__(autocast=False, **options)
        ids = {word: index for index, word in enumerate(vocabulary.words)}
        self._kinds = np.arange(len(ids))
        for alike in _ALIKE:
            known = [ids[word] for word in alike if word in ids]
            self._kinds[known] = known[:1]
        self._articles = [ids.get(word, PAD) for word in ("a", "the")]
        self._is_copula = np.isin(vocabulary.words, ("is", "are"))
        self._someone = ids.get("person", PAD)
        self._digits = len(ids) ** np.arange(_RUN - 1)
        self.codes = self.add_weight((size,), "zeros", "int64", trainable=False, name="codes")
        self.built = True

    def learn(self, sentences: np.ndarray) -> None:
        """Takes the commonest runs of `sentences` `[n, length]`. "A man" also attests "the man"."""
        tokens = self._kinds[sentences]
        about = tokens[np.isin(tokens[:, 0], self._articles) & (tokens[:, 1] == self._someone)]
        about[:, 0] = sum(self._articles) - about[:, 0]
        tokens = np.pad(np.vstack([tokens, about]), [(0, 0), (_RUN - 1, 0)], constant_values=START)
        runs = np.lib.stride_tricks.sliding_window_view(tokens, _RUN, axis=1)
        runs = runs[runs[..., -1] != PAD]
        openings = self._code(runs[:, :-1] @ self._digits)
        codes, counts = np.unique(openings + runs[:, -1], return_counts=True)
        size = self.codes.shape[0]
        kept = np.sort(codes[np.argsort(-counts, kind="stable")[:size]])
        self.codes.assign(np.pad(kept, (0, size - len(kept)), constant_values=_UNUSED))

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        """A decoding `Rule`: forbids what no run has after the end of `tokens` `[n, t]`.

        It also forbids a second "is", by which runs would join two sentences into one.
        """
        size, codes = len(self._kinds), self.codes.value
        last = tf.pad(tokens, [[0, 0], [_RUN - 1, 0]], constant_values=START)[:, 1 - _RUN :]
        opening = self._code(tf.reduce_sum(tf.gather(self._kinds, last) * self._digits, axis=1))
        runs = tf.ragged.range(*(tf.searchsorted(codes, opening + step) for step in (0, size)))
        places = tf.stack([tf.gather(codes, runs.values) % size, runs.value_rowids()], axis=1)
        attested = tf.scatter_nd(places, tf.ones_like(runs.values), [size, runs.nrows()])
        has_copula = tf.reduce_any(tf.gather(self._is_copula, tokens), axis=1, keepdims=True)
        is_unknown = tf.gather(attested == 0, self._kinds)
        return tf.transpose(is_unknown) | (has_copula & self._is_copula)

    def _code(self, opening: Any) -> Any:
        return opening % _MODULUS * len(self._kinds)
