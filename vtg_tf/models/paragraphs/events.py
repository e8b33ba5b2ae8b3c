"""Batches of events, and of the sentences about them. Spans are in rows."""

from typing import NamedTuple

import tensorflow as tf

from vtg_tf.models.layers.pooling import Clips, pool_spans
from vtg_tf.models.layers.ragged import compress


class Events(NamedTuple):
    """Each video's events, in time order.

    Attributes:
        spans: int32 `[batch, events, 2]`: the first row, and the row after the last.
        count: int32 `[batch]`: how many are real.
    """

    spans: tf.Tensor
    count: tf.Tensor

    def mask(self) -> tf.Tensor:
        """bool `[batch, events]`: true for the real events."""
        return tf.sequence_mask(self.count, tf.shape(self.spans)[1])

    def real(self, padded: tf.Tensor) -> tf.Tensor:
        """`[batch, events, ...]` to `[real events, ...]`, video after video."""
        if padded.dtype == tf.bool:  # A GPU cannot gather or scatter those by several indices.
            return self.real(tf.cast(padded, tf.int32)) > 0
        return tf.gather_nd(padded, tf.where(self.mask()))

    def padded(self, real: tf.Tensor) -> tf.Tensor:
        """The inverse of `real`, with zeros as padding."""
        if real.dtype == tf.bool:
            return self.padded(tf.cast(real, tf.int32)) > 0
        shape = tf.concat([tf.shape(self.spans, tf.int64)[:2], tf.shape(real, tf.int64)[1:]], 0)
        padded = tf.scatter_nd(tf.where(self.mask()), real, shape)
        return tf.ensure_shape(padded, [None, None, *real.shape[1:]])

    def videos(self) -> tf.Tensor:
        """int32 `[real events]`: the video that each is in."""
        return tf.cast(tf.where(self.mask())[:, 0], tf.int32)

    def pool(self, rows: tf.Tensor, max_clips: int) -> Clips:
        """Each real event of `rows` `[batch, rows, width]`, as at most `max_clips` subregions."""
        return pool_spans(rows, self.real(self.spans), max_clips, videos=self.videos())


class Candidates(NamedTuple):
    """The localiser's events, each with its `confidence`, float32 `[batch, events]`."""

    events: Events
    confidence: tf.Tensor

    def keep(self, wanted: tf.Tensor) -> "Candidates":
        """Those where `wanted`, bool `[batch, events]`, is true, in the same order."""
        wanted &= self.events.mask()
        spans, confidence = compress(self.events.spans, wanted), compress(self.confidence, wanted)
        count = tf.math.count_nonzero(wanted, axis=1, dtype=tf.int32)
        return Candidates(Events(tf.ensure_shape(spans, [None, None, 2]), count), confidence)


class Story(NamedTuple):
    """Each video's paragraph: `tokens`, int32 `[batch, events, length]`, tell of `events`."""

    events: Events
    tokens: tf.Tensor


def equal_parts(num_rows: tf.Tensor, count: tf.Tensor) -> Events:
    """Cuts each video into `count` `[batch]` parts, which must be no more than its rows."""
    boundary = tf.minimum(tf.range(tf.reduce_max(count) + 1), count[:, None])
    edges = boundary * num_rows[:, None] // count[:, None]
    return Events(tf.stack([edges[:, :-1], edges[:, 1:]], axis=2), count)


def suppress_overlaps(
    spans: tf.Tensor,
    scores: tf.Tensor,
    *,
    max_iou: tf.Tensor | float,
    limit: tf.Tensor | int,
) -> tf.Tensor:
    """Non-maximum suppression on one video's `spans` `[n, 2]`. Returns indices, the best first."""
    start, end = tf.unstack(tf.cast(spans, tf.float32), num=2, axis=1)
    boxes = tf.stack([tf.zeros_like(start), start, tf.ones_like(end), end], axis=1)
    return tf.raw_ops.NonMaxSuppressionV2(
        boxes=boxes, scores=scores, max_output_size=limit, iou_threshold=max_iou
    )
