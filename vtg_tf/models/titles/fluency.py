"""Tells a sentence that people have written, piece by piece, from one such as "playing a horse"."""

import collections
from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from vtg_tf.text.tokenizer import tokenize
from vtg_tf.text.vocabulary import END, PAD, Vocabulary

_N = 4
_ALIKE = dict.fromkeys(("man", "woman", "boy", "girl"), "person") | {"his": "their", "her": "their"}
_STOP, _SEPARATOR = ".", "|"  # No token is either. A stop stands before and after a sentence.


def common_ngrams(sentences: Iterable[str], *, least: int) -> str:
    """The 4-grams that `sentences` hold `least` times or more, as one text for `Fluency`."""
    counts: collections.Counter[str] = collections.Counter()
    for sentence in sentences:
        words = [*[_STOP] * (_N - 1), *(_ALIKE.get(x, x) for x in tokenize(sentence)), _STOP]
        counts.update(" ".join(words[at : at + _N]) for at in range(len(words) - _N + 1))
    return _SEPARATOR.join(sorted(ngram for ngram, count in counts.items() if count >= least))


class Fluency:
    """Checks token ids against `ngrams`, from `common_ngrams`. With none, any sentence passes."""

    def __init__(self, ngrams: str, vocabulary: Vocabulary) -> None:
        ids = {word: index for index, word in enumerate(vocabulary.words)}
        self._kinds = np.array(
            [ids.get(_ALIKE.get(word, word), own) for word, own in ids.items()], np.int64
        )
        self._digits = len(ids) ** np.arange(_N)
        ids[_STOP] = END
        runs = (ngram.split() for ngram in ngrams.split(_SEPARATOR) if ngram)
        known = [[ids[word] for word in run] for run in runs if ids.keys() >= {*run}]
        self._codes = (
            tf.constant(np.sort(np.array(known, np.int64) @ self._digits)) if known else None
        )

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        """bool `[batch, n]`: which of `tokens` `[batch, n, length]` hold only common 4-grams."""
        if self._codes is None:
            return tf.ones_like(tokens[..., 0], tf.bool)
        words = tf.gather(self._kinds, tf.where(tokens == PAD, END, tokens))
        words = tf.pad(words, [(0, 0), (0, 0), (_N - 1, 1)], constant_values=END)
        runs = tf.signal.frame(words, _N, 1)
        codes = tf.reshape(tf.reduce_sum(runs * self._digits, axis=3), [-1])
        after, before = (tf.searchsorted(self._codes, codes, side) for side in ("right", "left"))
        is_past_end = (runs[..., -2] == END) & (runs[..., -1] == END)
        return tf.reduce_all(tf.reshape(after > before, tf.shape(runs)[:3]) | is_past_end, axis=2)
