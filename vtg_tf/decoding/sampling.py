"""Decoders that follow one hypothesis for each example: greedy and sampled."""

from collections.abc import Callable

import tensorflow as tf

from vtg_tf.decoding.step import Decoded, Rule, State, Step, advance, any_batch
from vtg_tf.text.vocabulary import END, START

_Choose = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]
"""`(scores [live, vocabulary], their rows [live], time) -> tokens [live]`."""


def greedy(
    step: Step,
    state: State,
    *,
    max_tokens: int,
    rule: Rule | None = None,
    drop_finished: bool = False,
) -> Decoded:
    """Takes the likeliest token at every step."""

    def choose(scores: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
        return tf.math.top_k(scores).indices[:, 0]  # Quicker than argmax on a CPU.

    return _follow(choose, step, state, max_tokens, rule, drop_finished)


def sample(
    step: Step,
    state: State,
    *,
    max_tokens: int,
    seed: tf.Tensor,
    temperature: float = 1.0,
    rule: Rule | None = None,
    drop_finished: bool = False,
) -> Decoded:
    """Draws each token from the model. The same `seed` gives the same sentences.

    It is int32 `[2]`, or `[batch, 2]`: then a row's sentence does not depend on its neighbours.
    """
    seed = tf.convert_to_tensor(seed, tf.int32)

    def choose(scores: tf.Tensor, rows: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
        if seed.shape.rank == 2:
            keys = tf.gather(seed, rows)
        else:
            keys = tf.concat([tf.tile(seed[None], [tf.size(rows), 1]), rows[:, None]], axis=1)
        shares = tf.cumsum(tf.nn.softmax(scores / temperature), axis=1)
        drawn = _uniform(tf.pad(keys, [[0, 0], [0, 1]], constant_values=time))
        return tf.searchsorted(shares, drawn[:, None] * shares[:, -1:])[:, 0]

    return _follow(choose, step, state, max_tokens, rule, drop_finished)


def _uniform(keys: tf.Tensor) -> tf.Tensor:
    """float32 `[n]` in (0, 1], each a hash of its row of `keys`."""
    bits = tf.bitcast(tf.fingerprint(keys), tf.int64) % 2**24
    return tf.cast(bits + 1, tf.float32) / 2**24


def _follow(
    choose: _Choose,
    step: Step,
    state: State,
    max_tokens: int,
    rule: Rule | None,
    drop_finished: bool,
) -> Decoded:
    def extend(so_far: Decoded, previous: tf.Tensor, finished: tf.Tensor) -> tuple:
        live, scores, state = advance(
            step,
            previous,
            so_far.state,
            tokens=so_far.tokens,
            finished=finished,
            rule=rule,
            drop_finished=drop_finished,
        )
        chosen = choose(scores, live[:, 0], tf.shape(so_far.tokens)[1])
        gain = tf.gather(scores, chosen, batch_dims=1)
        chosen = tf.scatter_nd(live, chosen, tf.shape(finished))  # The others get PAD, which is 0.
        longer = Decoded(
            tf.concat([so_far.tokens, chosen[:, None]], axis=1),
            tf.tensor_scatter_nd_add(so_far.log_probability, live, gain),
            state,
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
