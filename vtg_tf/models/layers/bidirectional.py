"""A bidirectional LSTM over clips."""

from typing import Any

import tensorflow as tf

from vtg_tf.models.layers.cells import LSTMCell
from vtg_tf.models.layers.core import dense
from vtg_tf.models.layers.packing import Packing
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Layer


class BidirectionalLSTM(Layer):
    """`[batch, clips, width]` to `[batch, clips, 2 * units]`, with zeros at the padding."""

    def __init__(self, width: int, units: int, **options: Any) -> None:
        super().__init__(**options)
        self.forwards = _Direction(width, units, backwards=False, dtype=self.dtype_policy)
        self.backwards = _Direction(width, units, backwards=True, dtype=self.dtype_policy)
        self.built = True

    def call(self, clips: Clips) -> tf.Tensor:
        return tf.concat([self.forwards(clips), self.backwards(clips)], axis=2)


class _Direction(Layer):
    def __init__(self, width: int, units: int, *, backwards: bool, **options: Any) -> None:
        super().__init__(**options)
        self._backwards = backwards
        self.input_projection = dense(width, 4 * units, use_bias=False, dtype=self.dtype_policy)
        self.cell = LSTMCell(units, dtype=self.dtype_policy)
        self.built = True

    def call(self, clips: Clips) -> tf.Tensor:
        packing = Packing(clips.count, backwards=self._backwards)
        inputs = self.input_projection(packing.pack(clips.values))
        outputs = self.cell.run(packing, inputs)
        return packing.unpack(outputs, tf.shape(clips.values)[1])
