"""Rules on which token may come next. They hold for every decoder."""

import tensorflow as tf

from vtg_tf.decoding.step import Rule
from vtg_tf.text.vocabulary import END, UNKNOWN


def words_only(vocabulary_size: int) -> Rule:
    """Forbids the padding, start and unknown tokens, and a sentence of no words."""

    def forbidden(tokens: tf.Tensor) -> tf.Tensor:
        ids = tf.range(vocabulary_size)
        may_end = tf.shape(tokens)[1] > 0
        return (ids <= UNKNOWN) & ~(tf.equal(ids, END) & may_end)

    return forbidden
