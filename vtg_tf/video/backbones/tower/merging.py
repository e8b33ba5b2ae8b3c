"""Token merging (Bolya et al. 2023): patches that look alike go on as one token."""

import tensorflow as tf


def merge(
    tokens: tf.Tensor, sizes: tf.Tensor, keys: tf.Tensor, count: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes `count` tokens from each picture, by the paper's bipartite soft matching.

    Args:
        tokens: `[batch * length, width]`.
        sizes: float32 `[batch, length]`: how many patches each token stands for.
        keys: `[batch, heads, length, head width]`, by which tokens are compared.
        count: At most half of `length`.

    Returns:
        The tokens and the sizes that are left. A merged token is the mean of its patches.
    """
    batch, length = tf.shape(sizes)[0], sizes.shape[1]
    unit = tf.math.l2_normalize(tf.cast(tf.reduce_mean(keys, axis=1), tf.float32), axis=2)
    likeness = tf.matmul(unit[:, ::2], unit[:, 1::2], transpose_b=True)  # [batch, evens, odds]
    evens, odds = (length + 1) // 2, length // 2
    order = tf.math.top_k(tf.reduce_max(likeness, axis=2), evens).indices
    rank = tf.math.top_k(-order, evens).indices  # Of each even token, from the most alike.
    partner = tf.argmax(likeness, axis=2, output_type=tf.int32)
    # The odd tokens come first in the result, and then the even ones that stay.
    even_places = tf.where(rank < count, partner, odds + rank - count)
    places = tf.concat([even_places, tf.broadcast_to(tf.range(odds), [batch, odds])], axis=1)
    places = tf.gather(places, [n // 2 + n % 2 * evens for n in range(length)], axis=1)
    places = tf.reshape(places + (length - count) * tf.range(batch)[:, None], [-1])
    sizes, total = tf.reshape(sizes, [-1]), batch * (length - count)
    merged_sizes = tf.math.unsorted_segment_sum(sizes, places, total)
    shares = tf.cast(sizes / tf.gather(merged_sizes, places), tokens.dtype)
    merged = tf.math.unsorted_segment_sum(tokens * shares[:, None], places, total)
    return merged, tf.reshape(merged_sizes, [-1, length - count])
