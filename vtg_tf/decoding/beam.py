"""Beam search, by the rules of `tfa.seq2seq.BeamSearchDecoder`.

A finished hypothesis stays in the beam and competes with the unfinished ones, at no further cost.
The search ends when every hypothesis has finished. Unlike most, it also returns the winner's
state, from which a next sentence can start.
"""

from typing import NamedTuple

import tensorflow as tf

from vtg_tf.decoding.step import (
    IMPOSSIBLE,
    Decoded,
    Rule,
    State,
    Step,
    advance,
    any_batch,
)
from vtg_tf.text.vocabulary import END, PAD, START


class _Beam(NamedTuple):
    """`n = batch * beam_size` hypotheses: each example's together, the best first."""

    tokens: tf.Tensor  # [n, t]
    previous: tf.Tensor  # [n]
    log_probability: tf.Tensor  # [n]
    num_words: tf.Tensor  # [n], without END
    finished: tf.Tensor  # [n]
    state: State


def beam_search(
    step: Step,
    state: State,
    *,
    max_tokens: int,
    beam_size: int,
    length_penalty: float = 0.0,
    rule: Rule | None = None,
    keep_all: bool = False,
    drop_finished: bool = False,
) -> Decoded:
    """Finds the sentence with the best `log p / ((5 + words) / 6) ** length_penalty`.

    Args:
        step: Is called on `batch * beam_size` rows, each example's hypotheses together.
        state: The first state, with `batch` rows.
        max_tokens: The longest sentence, `END` included.
        beam_size: Hypotheses kept for each example.
        length_penalty: 0 ranks by probability alone; more favours longer sentences.
        rule: Forbids tokens.
        keep_all: Return every hypothesis: `batch * beam_size` rows, each example's best first.
        drop_finished: Call `step` on the unfinished rows alone: see `advance`.
    """
    batch = tf.shape(tf.nest.flatten(state)[0])[0]
    first_rows = tf.range(batch) * beam_size

    def extend(beam: _Beam) -> tuple[_Beam]:
        live, scores, state = advance(
            step,
            beam.previous,
            beam.state,
            tokens=beam.tokens,
            finished=beam.finished,
            rule=rule,
            drop_finished=drop_finished,
        )
        # Only a hypothesis's best continuations can survive. END does not lengthen a sentence,
        # so the penalty can move it down among them: one spare makes up for that.
        width = tf.minimum(beam_size + 1, tf.shape(scores)[1])
        gain, token = (tf.scatter_nd(live, x, [rows, width]) for x in tf.math.top_k(scores, width))
        done = beam.finished[:, None]  # These go on with PAD, at no cost.
        gain = tf.where(done, tf.one_hot(0, width, 0.0, IMPOSSIBLE), gain)
        token = tf.where(done, PAD, token)
        total = beam.log_probability[:, None] + gain
        finished = done | tf.equal(token, END) | (total < IMPOSSIBLE / 2)
        num_words = beam.num_words[:, None] + tf.cast(~finished, tf.float32)

        ranking = total / ((5.0 + num_words) / 6.0) ** length_penalty
        best = tf.math.top_k(tf.reshape(ranking, [batch, beam_size * width]), beam_size).indices
        best = tf.reshape(best + first_rows[:, None] * width, [-1])  # [n], into [n * width]
        parent = best // width
        token, total, num_words, finished = (
            tf.gather(tf.reshape(x, [-1]), best) for x in (token, total, num_words, finished)
        )
        tokens = tf.concat([tf.gather(beam.tokens, parent), token[:, None]], axis=1)
        state = _take(state, parent)
        return (_Beam(tokens, token, total, num_words, finished, state),)

    rows = batch * beam_size
    start = _Beam(
        tokens=tf.zeros([rows, 0], tf.int32),
        previous=tf.fill([rows], START),
        log_probability=tf.tile(tf.one_hot(0, beam_size, 0.0, IMPOSSIBLE), [batch]),
        num_words=tf.zeros([rows]),
        finished=tf.range(rows) % beam_size > 0,
        state=_take(state, tf.range(rows) // beam_size),
    )
    (beam,) = tf.while_loop(
        lambda beam: ~tf.reduce_all(beam.finished),
        extend,
        (start,),
        shape_invariants=(any_batch(start)._replace(tokens=tf.TensorShape([None, None])),),
        maximum_iterations=max_tokens,
    )
    decoded = Decoded(beam.tokens, beam.log_probability, beam.state)
    return decoded if keep_all else _take(decoded, first_rows)


def _take(nest: State, rows: tf.Tensor) -> State:
    return tf.nest.map_structure(lambda x: tf.gather(x, rows), nest)
