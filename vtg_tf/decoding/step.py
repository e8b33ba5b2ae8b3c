"""What every decoder takes and returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

State = Any
"""A nest of tensors, each with the hypotheses on its first axis."""

Step = Callable[[tf.Tensor, State], tuple[tf.Tensor, State]]
"""`(previous tokens [n], state) -> (float32 logits [n, vocabulary], next state)`."""

Rule = Callable[[tf.Tensor], tf.Tensor]
"""`tokens so far [n, t] -> forbidden next tokens`, a bool that broadcasts to `[n, vocabulary]`."""

IMPOSSIBLE = -1e9
"""The log-probability of what may not happen. It is finite, so that sums of it stay numbers."""


class Decoded(NamedTuple):
    """One sentence for each example.

    Attributes:
        tokens: int32 `[batch, longest]`: the words, `END` unless the limit came first, then `PAD`.
        log_probability: float32 `[batch]`, under the model, whatever the rule forbade.
        state: The state that wrote each sentence's last token.
    """

    tokens: tf.Tensor
    log_probability: tf.Tensor
    state: State


def log_probabilities(logits: tf.Tensor, tokens: tf.Tensor, rule: Rule | None) -> tf.Tensor:
    """Log-softmax of `logits` `[n, vocabulary]`, less what `rule` forbids after `tokens`."""
    scores = tf.nn.log_softmax(logits)
    return scores if rule is None else tf.where(rule(tokens), IMPOSSIBLE, scores)


def hold_finished(finished: tf.Tensor, old: State, new: State) -> State:
    """Keeps `old` in the rows where `finished` `[n]` is true, and takes `new` elsewhere."""

    def choose(before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
        return tf.where(tf.reshape(finished, [-1] + [1] * (after.shape.rank - 1)), before, after)

    return tf.nest.map_structure(choose, old, new)


def any_batch(state: State) -> State:
    """The shapes of `state` with the first axis left open: a loop's shape invariants."""
    return tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), state)
