"""The peer in `tfa.seq2seq`, on TensorFlow 2.15. tests/reference checks our results against it.

`AttentionWrapper` attends after each step and feeds the context to the next. That is att2in's
order, once the first state holds the context of a zero query.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa

from benchmarks.sides import protocol
from benchmarks.sides.protocol import (
    BEAM_SIZE,
    DROPOUT,
    END,
    LEARNING_RATE,
    MAX_WORDS,
    PAD,
    START,
    Work,
)

_Weights = Mapping[str, np.ndarray]


def _dense(weights: _Weights, name: str) -> tf.keras.layers.Dense:
    values = [weights[key] for key in (name, f"{name}_bias") if key in weights]
    layer = tf.keras.layers.Dense(values[0].shape[1], use_bias=len(values) == 2)
    layer.build([None, len(values[0])])
    layer.set_weights(values)
    return layer


class _Cell(tf.keras.layers.AbstractRNNCell):
    def __init__(self, weights: _Weights) -> None:
        super().__init__()
        self.word, self.recurrent, self.context = (
            _dense(weights, name) for name in ("word", "recurrent", "context")
        )
        self._size = len(weights["recurrent"])

    @property
    def state_size(self) -> list[int]:
        return [self._size, self._size]

    @property
    def output_size(self) -> int:
        return self._size

    def call(self, inputs: tf.Tensor, state: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        word, context = tf.split(inputs, 2, axis=1)
        sums = self.word(word) + self.recurrent(state[0])
        gates, candidates = tf.split(sums, [3 * self._size, 2 * self._size], axis=1)
        write, keep, show = tf.split(tf.sigmoid(gates), 3, axis=1)
        candidate = tf.maximum(*tf.split(candidates + self.context(context), 2, axis=1))
        cell = keep * state[1] + write * candidate
        output = show * tf.tanh(cell)
        return output, [output, cell]


class Att2in(tf.Module):
    """Each method takes `features` `[batch, clips, width]`, and how many clips are real."""

    def __init__(self, weights: _Weights) -> None:
        super().__init__()
        self.projection, self.classifier = (
            _dense(weights, n) for n in ("projection", "classifier")
        )
        self.embeddings = tf.Variable(weights["embeddings"])
        self.attention = tfa.seq2seq.BahdanauAttention(
            len(weights["energy"]),
            memory_layer=_dense(weights, "key"),
            query_layer=_dense(weights, "query"),
            kernel_initializer=tf.constant_initializer(weights["energy"][:, 0]),
        )
        self.cell = tfa.seq2seq.AttentionWrapper(
            _Cell(weights), self.attention, output_attention=False
        )

    def attend(self, query: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The context and the weights, over the features that `start` was last given."""
        weights, _ = self.attention([query, tf.zeros_like(self.attention.values[..., 0])])
        return tf.matmul(weights[:, None], self.attention.values)[:, 0], weights

    def start(self, features: tf.Tensor, count: tf.Tensor, beam_size: int = 1) -> Any:
        """The state before the first word."""
        memory, count = tfa.seq2seq.tile_batch((self.projection(features), count), beam_size)
        self.attention.setup_memory(memory, count)
        state = self.cell.get_initial_state(batch_size=tf.size(count), dtype=tf.float32)
        return state.clone(attention=self.attend(state.cell_state[0])[0])

    def cross_entropy(
        self, features: tf.Tensor, count: tf.Tensor, tokens: tf.Tensor, dropout: float = 0.0
    ) -> tf.Tensor:
        """`[batch]`."""
        previous = tf.pad(tokens[:, :-1], [[0, 0], [1, 0]], constant_values=START)
        real = tf.cast(tokens != PAD, tf.float32)
        outputs, _, _ = tfa.seq2seq.BasicDecoder(self.cell, tfa.seq2seq.TrainingSampler())(
            tf.gather(self.embeddings, previous),
            initial_state=self.start(features, count),
            sequence_length=tf.cast(tf.reduce_sum(real, axis=1), tf.int32),
        )
        logits = self.classifier(tf.nn.dropout(outputs.rnn_output, dropout))
        apart = {"average_across_batch": False, "average_across_timesteps": False}
        return tf.reduce_sum(tfa.seq2seq.sequence_loss(logits, tokens, real, **apart), axis=1)

    def greedy(self, features: tf.Tensor, count: tf.Tensor, max_words: int) -> tf.Tensor:
        """`[batch, length]`, padded with zeros."""
        sampler = tfa.seq2seq.GreedyEmbeddingSampler()
        decoder = tfa.seq2seq.BasicDecoder(
            self.cell, sampler, self.classifier, maximum_iterations=max_words, impute_finished=True
        )
        return self._decode(decoder, count, self.start(features, count)).sample_id

    def beam_search(
        self, features: tf.Tensor, count: tf.Tensor, max_words: int, length_penalty: float = 0.0
    ) -> tf.Tensor:
        """`[batch, length]`, padded with `END`."""
        decoder = tfa.seq2seq.BeamSearchDecoder(
            self.cell,
            BEAM_SIZE,
            output_layer=self.classifier,
            length_penalty_weight=length_penalty,
            maximum_iterations=max_words,
        )
        return self._decode(decoder, count, self.start(features, count, BEAM_SIZE)).predicted_ids[
            ..., 0
        ]

    def _decode(self, decoder: Any, count: tf.Tensor, state: Any) -> Any:
        starts = tf.fill(tf.shape(count), START)
        return decoder(self.embeddings, start_tokens=starts, end_token=END, initial_state=state)[0]


def _on_batches(work: Work, function: Callable[..., tf.Tensor]) -> Callable[[], float]:
    shapes = [[None, *work.arrays["features"].shape[1:]], [None], [None, None]]
    specs = map(tf.TensorSpec, shapes, [tf.float32, tf.int32, tf.int32])
    graph = tf.function(function, input_signature=list(specs))
    batches = [
        (tf.constant(features), tf.fill([len(tokens)], features.shape[1]), tf.constant(tokens))
        for features, tokens in work.batches()
    ]
    return lambda: np.mean([graph(*batch) for batch in batches])


def _model(work: Work) -> Att2in:
    model = Att2in(work.arrays)
    model.start(work.arrays["features"][:1], tf.constant([1]))  # Builds the attention.
    return model


def xe_step(work: Work) -> Callable[[], float]:
    model = _model(work)
    # The legacy optimiser is the fused one.
    optimizer = tf.keras.optimizers.legacy.Adam(LEARNING_RATE, global_clipnorm=10.0)

    def step(features: tf.Tensor, count: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model.cross_entropy(features, count, tokens, DROPOUT))
        weights = tape.watched_variables()
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, weights))
        optimizer.apply_gradients(zip(gradients, weights, strict=True))
        return loss

    return _on_batches(work, step)


def beam_search(work: Work) -> Callable[[], float]:
    model = _model(work.fitted())

    def words(features: tf.Tensor, count: tf.Tensor, _: tf.Tensor) -> tf.Tensor:
        return tf.math.count_nonzero(model.beam_search(features, count, MAX_WORDS) > END, axis=1)

    return _on_batches(work, words)


if __name__ == "__main__":
    protocol.serve({"xe_step": xe_step, "beam_search": beam_search})
