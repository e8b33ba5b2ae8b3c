"""The grid of clips and windows that highlights are chosen from."""

import dataclasses
from typing import Self

import tensorflow as tf

from vtg_tf.models.layers.pooling import count_clips
from vtg_tf.models.serialization import Serializable


@dataclasses.dataclass(frozen=True)
class Windows(Serializable):
    """A window is `num_clips` consecutive clips, and one starts at every clip.

    No window passes the end of its video, and a video shorter than a window is one window.

    >>> Windows.from_seconds(clip=3.3, window=27.0, rate=1.0)
    Windows(rows_per_clip=3, num_clips=9)
    """

    rows_per_clip: int
    num_clips: int

    @classmethod
    def from_seconds(cls, *, clip: float, window: float, rate: float) -> Self:
        """The nearest grid that features of `rate` rows a second allow."""
        rows_per_clip = max(1, round(clip * rate))
        return cls(rows_per_clip, max(1, round(window * rate / rows_per_clip)))

    def count(self, num_rows: tf.Tensor) -> tf.Tensor:
        """How many windows each video has: int32 `[batch]`."""
        clips = count_clips(num_rows, self.rows_per_clip)
        return tf.maximum(clips - self.num_clips + 1, 1)

    def span(self, window: tf.Tensor, num_rows: tf.Tensor) -> tf.Tensor:
        """int32 `[n, 2]`: the first row of each `window` `[n]`, and the row after its last."""
        start = window * self.rows_per_clip
        end = tf.minimum(start + self.num_clips * self.rows_per_clip, num_rows)
        return tf.stack([start, end], axis=1)

    def best(self, scores: tf.Tensor, num_rows: tf.Tensor) -> tf.Tensor:
        """The span of the window with the highest sum of `scores` `[batch, clips]`."""
        clips = tf.shape(scores)[1]
        padded = tf.pad(tf.cast(scores, tf.float64), [[0, 0], [1, self.num_clips]])
        running = tf.cumsum(padded, axis=1)
        sums = running[:, self.num_clips : self.num_clips + clips] - running[:, :clips]
        sums = tf.where(tf.sequence_mask(self.count(num_rows), clips), sums, sums.dtype.min)
        return self.span(tf.argmax(sums, axis=1, output_type=tf.int32), num_rows)
