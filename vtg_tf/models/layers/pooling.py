"""Mean-pooling feature rows into clips. Rows outside a span, padding included, are never read."""

from typing import NamedTuple

import tensorflow as tf

from vtg_tf.models.layers.ragged import ranges


class Clips(NamedTuple):
    """A padded batch of video observations.

    Attributes:
        values: `[batch, clips, width]`.
        count: int32 `[batch]`: how many of each example's clips are real.
    """

    values: tf.Tensor
    count: tf.Tensor

    def mask(self) -> tf.Tensor:
        """bool `[batch, clips]`: true for the real clips."""
        return tf.sequence_mask(self.count, tf.shape(self.values)[1])


def pool_spans(
    rows: tf.Tensor, spans: tf.Tensor, max_clips: int, *, videos: tf.Tensor | None = None
) -> Clips:
    """Cuts each span into at most `max_clips` equal clips (Zeng et al., "Video Observation").

    Args:
        rows: `[batch, rows, width]`.
        spans: int32 `[n, 2]`: the first row and the row after the last.
        max_clips: A span with no more rows than this keeps one clip for each row.
        videos: int32 `[n]`: the example that each span lies in. By default, span i is in example i.
    """
    start, length = spans[:, :1], spans[:, 1:] - spans[:, :1]
    count = tf.minimum(length, max_clips)
    boundary = tf.minimum(tf.range(tf.reduce_max(count) + 1), count)
    edges = start + boundary * length // count
    videos = tf.range(tf.shape(spans)[0]) if videos is None else videos
    return Clips(_mean_between(rows, videos, edges), count[:, 0])


def count_clips(num_rows: tf.Tensor, rows_per_clip: int) -> tf.Tensor:
    """How many clips `pool_fixed` makes. `num_rows` may also be a number or a NumPy array."""
    return (num_rows + rows_per_clip - 1) // rows_per_clip


def pool_fixed(rows: tf.Tensor, num_rows: tf.Tensor, rows_per_clip: int) -> Clips:
    """Cuts `rows` `[batch, rows, width]` into clips of one length. The last may be shorter."""
    count = count_clips(num_rows, rows_per_clip)
    edges = tf.minimum(tf.range(tf.reduce_max(count) + 1) * rows_per_clip, num_rows[:, None])
    return Clips(_mean_between(rows, tf.range(tf.size(num_rows)), edges), count)


def masked_mean(values: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """`[batch]`: the mean of the first `count` of each row of `values` `[batch, n]`."""
    real = tf.sequence_mask(count, tf.shape(values)[1])
    return tf.reduce_sum(tf.where(real, values, 0.0), axis=1) / tf.cast(count, values.dtype)


def _mean_between(rows: tf.Tensor, videos: tf.Tensor, edges: tf.Tensor) -> tf.Tensor:
    """`[n, clips, width]`: the means between `edges` `[n, clips + 1]`; zero where two are equal."""
    width = rows.shape[-1]
    edges += videos[:, None] * tf.shape(rows)[1]
    starts, limits = tf.reshape(edges[:, :-1], [-1]), tf.reshape(edges[:, 1:], [-1])
    means = tf.sparse.segment_mean(
        tf.reshape(rows, [-1, width]), *ranges(starts, limits), num_segments=tf.size(starts)
    )
    return tf.reshape(means, [tf.shape(edges)[0], tf.shape(edges)[1] - 1, width])
