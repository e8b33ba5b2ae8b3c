"""Choosing the next event from the probabilities of all the candidates ahead. This is ours.

Equation 2 tells whichever candidate first passes the threshold. Near-duplicates share one event's
probability, so a paragraph's length then depends on how many of them the localiser proposed.
"""

import tensorflow as tf


def next_event(
    probabilities: tf.Tensor, spans: tf.Tensor, *, is_last: tf.Tensor | bool = False
) -> tuple[tf.Tensor, tf.Tensor]:
    """The probability that an event is left untold, and the candidate that best stands for it.

    That is the one whose expected tIoU with the next event is highest. So two candidates that
    agree outweigh a likelier one that stands alone:

    >>> spans = tf.constant([[[0, 2], [4, 8], [4, 9]]])
    >>> untold, best = next_event(tf.constant([[0.3, 0.4, 0.5]]), spans)
    >>> round(float(untold[0]), 2), int(best[0])
    (0.79, 1)

    Args:
        probabilities: `[batch, candidates]`: that each is told, if none before it is. Those
            behind the last event told, and the padding, have 0.
        spans: int32 `[batch, candidates, 2]`, in time order.
        is_last: bool `[batch]`: whether no sentence may follow this one. The candidate must then
            stand for all the events that are left, so that the video's end does not go untold.

    Returns:
        float32 `[batch]` and int32 `[batch]`.
    """
    is_next = probabilities * tf.math.cumprod(1 - probabilities, axis=1, exclusive=True)
    start, end = tf.unstack(tf.cast(spans, tf.float32), num=2, axis=2)
    shared = tf.minimum(end[:, :, None], end[:, None])
    shared = tf.maximum(shared - tf.maximum(start[:, :, None], start[:, None]), 0)
    joined = (end - start)[:, :, None] + (end - start)[:, None] - shared
    weights = tf.where(tf.expand_dims(is_last, -1), probabilities, is_next)
    expected = tf.linalg.matvec(tf.math.divide_no_nan(shared, joined), weights)
    best = tf.argmax(tf.where(weights > 0, expected, -1), axis=1, output_type=tf.int32)
    return tf.reduce_sum(is_next, axis=1), best
