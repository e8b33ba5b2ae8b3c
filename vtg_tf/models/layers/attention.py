"""Additive attention over a video's clips."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from vtg_tf.decoding.step import IMPOSSIBLE
from vtg_tf.models.layers.core import dense, on_real_clips
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Layer


class AttentionMemory(NamedTuple):
    """What attention reads at every step, computed once for each video."""

    keys: tf.Tensor  # [batch, clips, size]
    values: tf.Tensor  # [batch, clips, width]
    padding: tf.Tensor  # bool [batch, clips]


class AdditiveAttention(Layer):
    """Bahdanau attention: `softmax(w . tanh(W query + U clip + b))` over the real clips."""

    def __init__(self, query_width: int, clip_width: int, size: int, **options: Any) -> None:
        super().__init__(**options)
        self.key_projection = dense(clip_width, size, dtype=self.dtype_policy)
        self.query_kernel = self.add_weight((query_width, size), "glorot_uniform", name="query")
        self.energy_kernel = self.add_weight((size, 1), "glorot_uniform", name="energy")
        self.built = True

    def remember(self, clips: Clips) -> AttentionMemory:
        """Prepares `clips` `[batch, clips, clip_width]` to be attended to."""
        keys = on_real_clips(self.key_projection, clips)
        return AttentionMemory(keys.values, clips.values, ~clips.mask())

    def bind(self) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
        """Returns `attend(query [n, query_width], memory) -> context [n, clip_width], weights`.

        `n` may be a multiple of the memory's batch, as in beam search. Consecutive queries then
        share a video, whose memory is not copied. A third argument is added to the energies.
        """
        query_kernel = tf.cast(self.query_kernel.value, self.compute_dtype)
        energy_kernel = tf.cast(self.energy_kernel.value, self.compute_dtype)
        size = query_kernel.shape[1]

        def attend(
            query: tf.Tensor, memory: AttentionMemory, bias: tf.Tensor | None = None
        ) -> tuple[tf.Tensor, tf.Tensor]:
            batch, clips = tf.unstack(tf.shape(memory.padding))
            query = tf.reshape(query @ query_kernel, [batch, -1, 1, size])
            hidden = tf.tanh(tf.expand_dims(memory.keys, 1) + query)  # [batch, beam, clips, size]
            energy = tf.reshape(tf.reshape(hidden, [-1, size]) @ energy_kernel, [batch, -1, clips])
            energy = tf.cast(energy, tf.float32)
            energy = tf.where(
                memory.padding[:, None], IMPOSSIBLE, energy if bias is None else energy + bias
            )
            weights = tf.nn.softmax(energy)
            context = tf.cast(weights, hidden.dtype) @ memory.values
            return tf.reshape(context, [-1, context.shape[-1]]), tf.reshape(weights, [-1, clips])

        return attend
