"""Concepts as hints to a captioner, after ViECap (Fei et al. 2023).

A hint acts twice. It is one more observation to attend to, and it raises the logits of its own
words, as a pointer network does. So a word that training never showed can still be written.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.models.captioner import Pointer
from vtg_tf.models.layers.core import dense
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Layer
from vtg_tf.text.concepts import Concept
from vtg_tf.text.headlines import shortened
from vtg_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary

_NAME_WORDS, _PHRASE_WORDS = 3, 8
_KEY_SIZE = 32
_STRENGTHS = 3  # The width of `_strength`.


class Hints(NamedTuple):
    """Each example's likeliest concepts. One whose probability is 0 is ignored."""

    concepts: tf.Tensor  # int32 [batch, hints]: indices in the list of concepts
    probabilities: tf.Tensor  # float32 [batch, hints]


class HintedClips(NamedTuple):
    """Projected `Clips`, with the hints' own observations before the real ones."""

    values: tf.Tensor  # [batch, hints + clips, embedding_size]
    count: tf.Tensor  # int32 [batch]
    hints: Hints

    def mask(self) -> tf.Tensor:
        """As for `Clips`."""
        return Clips(self.values, self.count).mask()


class HintReader(Layer):
    """The weights by which a captioner reads hints and copies from them.

    Args:
        concepts: What `Hints.concepts` refers to.
        vocabulary: The captioner's words.
        embedding_size: The width of its word embeddings and of its projected clips.
        hidden_size: The width of what it predicts words from.
        dropout: The chance that a hint is withheld in training.
    """

    def __init__(
        self,
        concepts: Sequence[Concept],
        vocabulary: Vocabulary,
        *,
        embedding_size: int,
        hidden_size: int,
        dropout: float = 0.1,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, **options)
        policy = self.dtype_policy
        names = _words([concept.name for concept in concepts], vocabulary, _NAME_WORDS)
        phrases = _words([shortened(c.sentence) for c in concepts], vocabulary, _PHRASE_WORDS)
        self._words = tf.constant(np.hstack([names, phrases]), tf.int32)
        self.dropout = keras.layers.Dropout(dropout, dtype="float32")
        self.observation = dense(2 * embedding_size + _STRENGTHS, embedding_size, dtype=policy)
        self.word_keys = dense(embedding_size, _KEY_SIZE, dtype=policy)
        self.hint_keys = dense(_STRENGTHS, _KEY_SIZE, use_bias=False, dtype=policy)
        self.position_keys = self.add_weight(
            (self._words.shape[1], _KEY_SIZE), "zeros", name="positions"
        )
        self.queries = dense(hidden_size, 2 * _KEY_SIZE, kernel_initializer="zeros", dtype=policy)
        self.built = True

    def call(
        self, projected: Clips, hints: Hints, embeddings: tf.Tensor, training: bool = False
    ) -> HintedClips:
        """Adds `hints` to `projected`. `embeddings` is the captioner's table of words."""
        kept = self.dropout(tf.ones_like(hints.probabilities), training=training) > 0
        hints = hints._replace(probabilities=tf.where(kept, hints.probabilities, 0.0))
        words = self._words_of(hints)
        real = tf.cast(words != PAD, tf.float32)[..., None]
        parts = zip(
            *(tf.split(x, [_NAME_WORDS, -1], axis=2) for x in (tf.gather(embeddings, words), real)),
            strict=True,
        )
        bags = [
            tf.reduce_sum(vectors * counted, 2) * tf.math.rsqrt(tf.reduce_sum(counted, 2) + 1e-3)
            for vectors, counted in parts
        ]
        weight = tf.sqrt(hints.probabilities)[..., None]
        observed = self.observation(tf.concat([*(x * weight for x in bags), _strength(hints)], 2))
        values = tf.concat([observed, projected.values], axis=1)
        return HintedClips(values, projected.count + tf.shape(words)[1], hints)

    def pointer(self, hints: Hints, embeddings: tf.Tensor) -> Pointer:
        """Raises each hint's words, and most of all one that follows on from the last word."""
        words = self._words_of(hints)
        keys = self.word_keys(tf.gather(embeddings, words))
        keys += tf.cast(self.position_keys.value, keys.dtype)
        keys = tf.tanh(keys + self.hint_keys(_strength(hints))[:, :, None])
        keys *= tf.cast(tf.sqrt(hints.probabilities), keys.dtype)[..., None, None]
        batch = tf.shape(words)[0]
        keys = tf.reshape(keys, [batch, -1, _KEY_SIZE])
        before = tf.reshape(tf.pad(words[..., :-1], [[0, 0], [0, 0], [1, 0]]), [batch, -1])
        words = tf.reshape(words, [batch, -1])

        def point(
            logits: tf.Tensor, hidden: tf.Tensor, previous: tf.Tensor, examples: tf.Tensor
        ) -> tf.Tensor:
            queries = tf.reshape(self.queries(hidden), [-1, 2, _KEY_SIZE])
            gains = tf.matmul(queries, tf.gather(keys, examples), transpose_b=True)
            anywhere, in_turn = tf.unstack(tf.cast(gains, tf.float32), num=2, axis=1)
            follows = tf.cast(tf.gather(before, examples) == previous[:, None], tf.float32)
            own = tf.gather(words, examples)
            gain = tf.where(own == PAD, 0.0, anywhere + follows * in_turn)
            rows = tf.broadcast_to(tf.range(tf.size(examples))[:, None], tf.shape(own))
            return tf.tensor_scatter_nd_add(logits, tf.stack([rows, own], axis=2), gain)

        return point

    def _words_of(self, hints: Hints) -> tf.Tensor:
        """int32 `[batch, hints, words]`."""
        return tf.gather(self._words, hints.concepts)


def _strength(hints: Hints) -> tf.Tensor:
    """`[batch, hints, _STRENGTHS]`: each hint's probability, on several scales."""
    p = hints.probabilities
    return tf.stack([p, tf.sqrt(p), tf.math.log1p(100 * p) / 4], axis=2)


def _words(texts: Sequence[str], vocabulary: Vocabulary, length: int) -> np.ndarray:
    """int32 `[texts, length]`: their known words, with no `END`."""
    tokens = vocabulary.encode(texts, max_words=length)[:, :length]
    return np.pad(np.where(tokens > UNKNOWN, tokens, PAD), [(0, 0), (0, length - tokens.shape[1])])
