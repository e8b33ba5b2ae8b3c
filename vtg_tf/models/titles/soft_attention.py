"""The soft-attention captioner (Yao et al. 2015), as Zeng et al. use it."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.models.captioner import Captioner
from vtg_tf.models.layers.attention import AdditiveAttention, AttentionMemory
from vtg_tf.models.layers.cells import LSTMCell, LSTMState
from vtg_tf.models.layers.core import dense
from vtg_tf.models.layers.packing import Recurrence
from vtg_tf.models.layers.pooling import Clips


class _Outputs(NamedTuple):
    output: tf.Tensor  # [n, hidden_size]
    context: tf.Tensor  # [n, embedding_size]
    weights: tf.Tensor  # [n, clips]


class SoftAttention(Captioner):
    """An LSTM that looks at a weighted mean of the clips before each word.

    >>> model = SoftAttention(feature_width=8, vocabulary_size=20, hidden_size=16)
    >>> clips = Clips(tf.ones([2, 5, 8]), tf.constant([5, 3]))
    >>> model(clips, tf.constant([[7, 9, 2], [4, 2, 0]])).shape
    TensorShape([2])

    Args:
        attention_size: The width of the attention's hidden layer. See `Captioner` for the rest.
    """

    def __init__(
        self,
        *,
        embedding_size: int = 1024,
        hidden_size: int = 1024,
        attention_size: int = 1024,
        **options: Any,
    ) -> None:
        super().__init__(embedding_size=embedding_size, hidden_size=hidden_size, **options)
        policy = self.dtype_policy
        self.attention = AdditiveAttention(
            hidden_size, embedding_size, attention_size, dtype=policy
        )
        self.lstm = LSTMCell(hidden_size, fed=embedding_size, dtype=policy)
        self.output_layer = dense(
            hidden_size + 2 * embedding_size, hidden_size, activation="tanh", dtype=policy
        )

    def encode(self, projected: Clips) -> tuple[LSTMState, AttentionMemory]:
        return self.lstm.initial_state(tf.size(projected.count)), self.attention.remember(projected)

    def recurrence(self) -> Recurrence:
        attend, lstm = self.attention.bind(), self.lstm.bind()

        def advance(
            words: tf.Tensor, state: LSTMState, memory: AttentionMemory
        ) -> tuple[LSTMState, _Outputs]:
            context, weights = attend(state.output, memory)
            state = lstm(state, words, context)  # Equation 5.
            return state, _Outputs(state.output, context, tf.stop_gradient(weights))

        return advance

    def read_out(self, words: tf.Tensor, outputs: _Outputs) -> tf.Tensor:
        return self.output_layer(tf.concat([outputs.output, outputs.context, words], axis=1))

    def dummy_observation(self) -> np.ndarray:
        """A 1 and then zeros, which makes one column of the projection a bias (equation 5)."""
        return np.eye(1, self.projection.mean.shape[0], dtype=np.float32)[0]

    def attention_weights(self, clips: Clips, tokens: tf.Tensor) -> tf.Tensor:
        """`[batch, length, clips]`: where the model looks as it writes each of `tokens`."""
        packing, _, outputs = self._teacher_force(self.observe(clips), tokens)
        weights = packing.unpack(outputs.weights, tf.shape(tokens)[1])
        return weights[..., -tf.shape(clips.values)[1] :]  # Any hints come before the clips.
