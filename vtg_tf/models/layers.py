"""The layers that the networks share.

A layer that runs inside a time loop hands out a plain function with its weights already read, so
that they are cast to bfloat16 once for each sequence rather than once for each step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.decoding.step import IMPOSSIBLE
from vtg_tf.models.packing import Packing
from vtg_tf.models.pooling import Clips


def dense(inputs: int, outputs: int, **options: Any) -> keras.layers.Dense:
    """A built `Dense`: every weight exists as soon as its model does."""
    layer = keras.layers.Dense(outputs, **options)
    layer.build((None, inputs))
    return layer


def setting(layer: keras.layers.Layer, name: str, value: Any) -> keras.Variable:
    """A float32 value that is set rather than learnt, and saved with the weights of `layer`."""
    variable = layer.add_weight(
        np.shape(value), "zeros", name=name, trainable=False, autocast=False
    )
    variable.assign(value)
    return variable


def on_real_clips(function: Callable[[tf.Tensor], tf.Tensor], clips: Clips) -> Clips:
    """Applies `function`, `[n, a] -> [n, b]`, to the real clips only. Padding becomes zero."""
    positions = tf.where(clips.mask())
    mapped = function(tf.gather_nd(clips.values, positions))
    batch, time, _ = tf.unstack(tf.shape(clips.values, tf.int64))
    values = tf.scatter_nd(positions, mapped, [batch, time, mapped.shape[-1]])
    return Clips(tf.ensure_shape(values, [None, None, mapped.shape[-1]]), clips.count)


def spread(variance: np.ndarray) -> np.ndarray:
    """`[width]`: what standardising divides each dimension by.

    The floor keeps a dimension that hardly varies in training from exploding in use.
    """
    return np.sqrt(variance + 0.1 * variance.mean() + 1e-12)


class FeatureProjection(keras.layers.Layer):
    """Standardises backbone features and maps them to `size`.

    Outside training this is affine, so it may come before pooling or after it.
    """

    def __init__(self, width: int, size: int, *, dropout: float, **options: Any) -> None:
        super().__init__(autocast=False, **options)
        self.mean = setting(self, "mean", np.zeros(width))
        self.scale = setting(self, "scale", np.ones(width))
        # Neighbouring clips are alike, so a dimension is dropped from a whole video at once.
        self.dropout = keras.layers.SpatialDropout1D(dropout, dtype="float32")
        self.linear = dense(width, size, dtype=self.dtype_policy)
        self.built = True

    def adapt(self, mean: np.ndarray, variance: np.ndarray) -> None:
        """Takes the training features' statistics, each `[width]`."""
        self.mean.assign(mean)
        self.scale.assign(1 / spread(variance))

    def unstandardise(self, values: np.ndarray) -> np.ndarray:
        """The features `[..., width]` that reach the linear map as `values`."""
        return self.mean.numpy() + values / self.scale.numpy()

    def call(self, clips: Clips, training: bool = False) -> Clips:
        """`[batch, clips, width]` to `[batch, clips, size]`."""
        values = self.dropout((clips.values - self.mean) * self.scale, training=training)
        return on_real_clips(self.linear, Clips(values, clips.count))


class LSTMState(NamedTuple):
    """Each `[n, units]`."""

    output: tf.Tensor
    cell: tf.Tensor


class LSTMCell(keras.layers.Layer):
    """The part of an LSTM that must run inside the loop.

    The caller projects whatever is known beforehand to `4 * units`, for all steps at once.

    Args:
        units: The state's width.
        fed: The width of an input that only the loop can supply, such as an attended feature.
        forget_bias: The forget gate's first bias. The higher, the longer it remembers at first.
        write_bias: The input gate's. The lower, the more steps its cell holds before it saturates.
    """

    def __init__(
        self,
        units: int,
        *,
        fed: int = 0,
        forget_bias: float = 1.0,
        write_bias: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.units = units
        self.kernel = self.add_weight((units + fed, 4 * units), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((4 * units,), "zeros", name="bias")
        self.bias.assign(np.repeat([write_bias, forget_bias, 0.0, 0.0], units))
        self.built = True

    def initial_state(self, batch: tf.Tensor) -> LSTMState:
        """All zeros."""
        zeros = tf.zeros([batch, self.units], self.compute_dtype)
        return LSTMState(zeros, zeros)

    def bind(self) -> Callable[..., LSTMState]:
        """Returns `advance(state, projected=None, fed=None) -> state`."""
        kernel, bias = (tf.cast(w.value, self.compute_dtype) for w in (self.kernel, self.bias))

        def advance(
            state: LSTMState, projected: tf.Tensor | None = None, fed: tf.Tensor | None = None
        ) -> LSTMState:
            inputs = state.output if fed is None else tf.concat([state.output, fed], axis=1)
            gates = tf.nn.bias_add(inputs @ kernel, bias)
            if projected is not None:
                gates += projected
            write, keep, candidate, show = tf.split(gates, 4, axis=1)
            cell = tf.sigmoid(keep) * state.cell + tf.sigmoid(write) * tf.tanh(candidate)
            return LSTMState(tf.sigmoid(show) * tf.tanh(cell), cell)

        return advance

    def run(self, packing: Packing, projected: tf.Tensor) -> tf.Tensor:
        """The outputs `[positions, units]`, from a zero state, for packed `projected` inputs."""
        lstm = self.bind()

        def advance(inputs: tf.Tensor, state: LSTMState, _: Any) -> tuple[LSTMState, tf.Tensor]:
            state = lstm(state, inputs)
            return state, state.output

        return packing.scan(advance, projected, self.initial_state(packing.batch))


class AttentionMemory(NamedTuple):
    """What attention reads at every step, computed once for each video."""

    keys: tf.Tensor  # [batch, clips, size]
    values: tf.Tensor  # [batch, clips, width]
    padding: tf.Tensor  # bool [batch, clips]


class AdditiveAttention(keras.layers.Layer):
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
