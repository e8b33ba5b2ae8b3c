"""Decoders that follow one hypothesis for each example: greedy and sampled."""

from collections.abc import Callable

import tensorflow as tf

from vtg_tf.decoding.step import (
    Decoded,
    Rule,
    State,
    Step,
    any_batch,
    hold_finished,
    log_probabilities,
)
from vtg_tf.text.vocabulary import END, PAD, START


def greedy(step: Step, state: State, *, max_tokens: int, rule: Rule | None = None) -> Decoded:
    """Takes the likeliest token at every step."""

    def choose(scores: tf.Tensor, _: tf.Tensor) -> tf.Tensor:
        return tf.argmax(scores, axis=1, output_type=tf.int32)

    return _follow(choose, step, state, max_tokens, rule)


def sample(
    step: Step,
    state: State,
    *,
    max_tokens: int,
    seed: tf.Tensor,
    temperature: float = 1.0,
    rule: Rule | None = None,
) -> Decoded:
    """Draws each token from the model. The same `seed`, int32 `[2]`, gives the same sentences."""

    def choose(scores: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
        step_seed = tf.random.fold_in(seed, time)
        return tf.random.stateless_categorical(scores / temperature, 1, step_seed, tf.int32)[:, 0]

    return _follow(choose, step, state, max_tokens, rule)


def _follow(
    choose: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    step: Step,
    state: State,
    max_tokens: int,
    rule: Rule | None,
) -> Decoded:
    def extend(so_far: Decoded, previous: tf.Tensor, finished: tf.Tensor) -> tuple:
        logits, state = step(previous, so_far.state)
        scores = log_probabilities(logits, so_far.tokens, rule)
        chosen = tf.where(finished, PAD, choose(scores, tf.shape(so_far.tokens)[1]))
        gain = tf.where(finished, 0.0, tf.gather(scores, chosen, batch_dims=1))
        longer = Decoded(
            tf.concat([so_far.tokens, chosen[:, None]], axis=1),
            so_far.log_probability + gain,
            hold_finished(finished, so_far.state, state),
        )
        return longer, chosen, finished | tf.equal(chosen, END)

    batch = tf.shape(tf.nest.flatten(state)[0])[0]
    empty = Decoded(tf.zeros([batch, 0], tf.int32), tf.zeros([batch]), state)
    vector, matrix = tf.TensorShape([None]), tf.TensorShape([None, None])
    decoded, _, _ = tf.while_loop(
        lambda _, __, finished: ~tf.reduce_all(finished),
        extend,
        (empty, tf.fill([batch], START), tf.zeros([batch], tf.bool)),
        shape_invariants=(Decoded(matrix, vector, any_batch(state)), vector, vector),
        maximum_iterations=max_tokens,
    )
    return decoded
