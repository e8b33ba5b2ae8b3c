"""The LSTM cell."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.decoding import layout
from vtg_tf.models.layers.packing import Packing
from vtg_tf.models.serialization import Layer


class LSTMState(NamedTuple):
    """Each `[n, units]`."""

    output: tf.Tensor
    cell: tf.Tensor


class LSTMCell(Layer):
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
        if layout.uses_cudnn():
            return self.run_cudnn(packing, projected=projected)[0]
        lstm = self.bind()

        def advance(inputs: tf.Tensor, state: LSTMState, _: Any) -> tuple[LSTMState, tf.Tensor]:
            state = lstm(state, inputs)
            return state, state.output

        return packing.scan(advance, projected, self.initial_state(packing.batch))

    def run_cudnn(
        self, packing: Packing, *, projected: tf.Tensor | None = None, fed: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, LSTMState]:
        """`run` as one op, on either kind of packed input. It also gives the last state.

        Keras' LSTM layer would call the same op, but only on weights of its own.
        """
        kernel, bias = (tf.cast(w.value, self.compute_dtype) for w in (self.kernel, self.bias))
        if projected is None:
            inputs, input_kernel = fed, kernel[self.units :]
        else:  # cuDNN always projects its input.
            inputs, input_kernel = projected, tf.eye(4 * self.units, dtype=kernel.dtype)
        # Its order is: each gate's rows for the input, then for the state, and then two biases.
        parts = map(tf.transpose, (input_kernel, kernel[: self.units], tf.zeros_like(bias), bias))
        zeros = self.initial_state(packing.batch).output[None]
        outputs, last_output, last_cell, _, _ = tf.raw_ops.CudnnRNNV3(
            input=packing.to_steps(inputs),
            input_h=zeros,
            input_c=zeros,
            params=tf.concat([tf.reshape(part, [-1]) for part in parts], axis=0),
            sequence_lengths=packing.lengths,
            rnn_mode="lstm",
            is_training=True,
            time_major=True,
        )
        return packing.from_steps(outputs), LSTMState(last_output[0], last_cell[0])
