"""A transformer decoder (Vaswani et al. 2017) as a captioner. It is not in Zeng et al.

It uses nothing but `StepCaptioner`'s contract, as a user's own captioner would.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.decoding.step import IMPOSSIBLE
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Layer
from vtg_tf.models.titles.step_captioner import StepCaptioner


class _Memory(NamedTuple):
    """What an attention reads. Each is `[n, heads, length, head size]`."""

    keys: tf.Tensor
    values: tf.Tensor


class _State(NamedTuple):
    position: tf.Tensor  # int32 [n]: how many words have been read
    real_clips: tf.Tensor  # bool [n, clips]
    clips: tuple[_Memory, ...]  # For each block
    words: tuple[_Memory, ...]  # For each block: the latest words, the newest last


class TransformerCaptioner(StepCaptioner):
    """Blocks that attend to the words so far, and then to the clips, with layer norm first.

    >>> model = TransformerCaptioner(feature_width=8, vocabulary_size=20, hidden_size=16)
    >>> clips = Clips(tf.ones([2, 5, 8]), tf.constant([5, 3]))
    >>> model(clips, tf.constant([[7, 9, 2], [4, 2, 0]])).shape
    TensorShape([2])

    Args:
        num_layers: How many blocks there are.
        num_heads: Of each attention. It must divide `hidden_size`.
        max_words: How many earlier words a word attends to. See `StepCaptioner` for the rest.
    """

    def __init__(
        self, *, num_layers: int = 2, num_heads: int = 4, max_words: int = 35, **options: Any
    ) -> None:
        super().__init__(**options)
        size = self.hidden_size
        if size % num_heads:
            raise ValueError(f"num_heads, {num_heads}, must divide hidden_size, {size}.")
        self._cache_shape = (num_heads, max_words + 1, size // num_heads)
        self.word_input, self.clip_input = keras.layers.Dense(size), keras.layers.Dense(size)
        self.clip_norm, self.output_norm = (keras.layers.LayerNormalization() for _ in range(2))
        self.blocks = [_Block(size, num_heads) for _ in range(num_layers)]

    def first_state(self, clips: Clips) -> _State:
        order = self._encoded(tf.range(tf.shape(clips.values)[1]))
        seen = self.clip_norm(self.clip_input(clips.values) + order)
        empty = tf.zeros([tf.size(clips.count), *self._cache_shape], self.compute_dtype)
        return _State(
            position=tf.zeros_like(clips.count),
            real_clips=clips.mask(),
            clips=tuple(block.over_clips.remember(seen) for block in self.blocks),
            words=tuple(_Memory(empty, empty) for _ in self.blocks),
        )

    def step(self, words: tf.Tensor, state: _State, training: bool) -> tuple[tf.Tensor, _State]:
        hidden = self.word_input(words) + self._encoded(state.position)
        written = np.arange(self._cache_shape[1], dtype=np.int32)[::-1] <= state.position[:, None]
        caches = []
        for block, clips, cache in zip(self.blocks, state.clips, state.words, strict=True):
            hidden, cache = block(hidden, cache, written, clips, state.real_clips)
            caches.append(cache)
        after = state._replace(position=state.position + 1, words=tuple(caches))
        return self.output_norm(hidden), after

    def _encoded(self, positions: tf.Tensor) -> tf.Tensor:
        """`[n, hidden_size]`: the sinusoids of `positions` `[n]`."""
        index = np.arange(self.hidden_size, dtype=np.float32)
        angles = tf.cast(positions, tf.float32)[:, None] / 1e4 ** (index // 2 * 2 / len(index))
        return tf.cast(tf.sin(angles + index % 2 * np.float32(np.pi / 2)), self.compute_dtype)


class _Attention(Layer):
    """Multi-head attention for one query a row, over keys and values that were projected once."""

    def __init__(self, size: int, num_heads: int, **options: Any) -> None:
        super().__init__(**options)
        self._heads = (num_heads, size // num_heads)
        self.query, self.output_layer = keras.layers.Dense(size), keras.layers.Dense(size)
        self.key_and_value = keras.layers.Dense(2 * size)
        self.built = True

    def remember(self, inputs: tf.Tensor) -> _Memory:
        """For `inputs` `[n, length, size]`."""
        shape = [tf.shape(inputs)[0], tf.shape(inputs)[1], 2, *self._heads]
        both = tf.transpose(tf.reshape(self.key_and_value(inputs), shape), [2, 0, 3, 1, 4])
        return _Memory(*tf.unstack(both, num=2))

    def call(self, inputs: tf.Tensor, memory: _Memory, real: tf.Tensor) -> tf.Tensor:
        """`[n, size]` to `[n, size]`. `real`, bool `[n, length]`, says what may be read."""
        heads, size = self._heads
        query = tf.reshape(self.query(inputs), [-1, heads, 1, size]) * size**-0.5
        energy = tf.cast(tf.reduce_sum(query * memory.keys, axis=3), tf.float32)
        weights = tf.cast(tf.nn.softmax(tf.where(real[:, None], energy, IMPOSSIBLE)), query.dtype)
        context = tf.reduce_sum(weights[..., None] * memory.values, axis=2)
        return self.output_layer(tf.reshape(context, [-1, heads * size]))


class _Block(Layer):
    def __init__(self, size: int, num_heads: int, **options: Any) -> None:
        super().__init__(**options)
        self.norms = [keras.layers.LayerNormalization() for _ in range(3)]
        self.over_words, self.over_clips = (_Attention(size, num_heads) for _ in range(2))
        self.widen, self.narrow = keras.layers.Dense(2 * size, "relu"), keras.layers.Dense(size)
        self.built = True

    def call(
        self,
        hidden: tf.Tensor,
        cache: _Memory,
        written: tf.Tensor,
        clips: _Memory,
        real_clips: tf.Tensor,
    ) -> tuple[tf.Tensor, _Memory]:
        normal = self.norms[0](hidden)
        pairs = zip(cache, self.over_words.remember(normal[:, None]), strict=True)
        cache = _Memory(*(tf.concat([tf.split(a, [1, -1], 2)[1], b], axis=2) for a, b in pairs))
        hidden += self.over_words(normal, cache, written)
        hidden += self.over_clips(self.norms[1](hidden), clips, real_clips)
        return hidden + self.narrow(self.widen(self.norms[2](hidden))), cache
