"""A split's true events, and batches of whole videos with them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.data.annotation import Event
from vtg_tf.data.dataset import Split, Video
from vtg_tf.models.paragraphs.events import Events, Story
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.engine import streams
from vtg_tf.training.engine.fit import Examples


def told(split: Split) -> np.ndarray:
    """bool `[videos]`: which have timed sentences."""
    return np.array([bool(video.labels.paragraphs) for video in split.videos])


def true_events(video: Video) -> list[Event]:
    """The video's first set of events, in time order. Further sets are references only."""
    return (
        sorted(video.labels.paragraphs[0], key=lambda e: e[:2]) if video.labels.paragraphs else []
    )


class Batch(NamedTuple):
    """Whole videos, and their true paragraphs."""

    videos: streams.Videos
    story: Story
    seed: tf.Tensor  # int32 [batch]: see `streams.example_seeds`


class Truth:
    """The true events of a split, video after video.

    Attributes:
        counts: `[videos]`: how many each video has.
        offsets: `[videos + 1]`: where each video's events begin.
        spans: int32 `[events, 2]`, in rows.
        tokens: int32 `[events, longest]`.
    """

    def __init__(self, split: Split, vocabulary: Vocabulary, *, max_words: int) -> None:
        self.split = split
        events = [(video, event) for video in split.videos for event in true_events(video)]
        self.counts = np.array([len(true_events(video)) for video in split.videos])
        self.offsets = np.concatenate([[0], np.cumsum(self.counts)])
        self.spans = np.array([split.to_rows(e.start, e.end, v) for v, e in events], np.int32)
        self.tokens = vocabulary.encode([e.sentence for _, e in events], max_words=max_words)

    def spans_of(self, index: int) -> np.ndarray:
        """int32 `[events, 2]`: the spans of one video's true events, in rows."""
        return self.spans[self.offsets[index] : self.offsets[index + 1]]

    def story(self, indices: tf.Tensor) -> Story:
        """The true paragraphs of the videos at `indices`."""
        spans, tokens = (
            gather_videos(values, self.offsets, indices) for values in (self.spans, self.tokens)
        )
        return Story(Events(spans, tf.gather(self.counts.astype(np.int32), indices)), tokens)

    def examples(self) -> Examples:
        """`Batch`es of the videos that have events."""

        def attach(seed: int) -> Callable[[tf.Tensor, streams.Videos], Batch]:
            return lambda first, videos: Batch(
                videos,
                self.story(videos.indices),
                streams.example_seeds(seed, first, videos.indices),
            )

        return video_examples(self.split, attach)


def video_examples(
    split: Split, attach: Callable[[int], Callable[[tf.Tensor, streams.Videos], Any]]
) -> Examples:
    """Shuffled batches of the videos that have events.

    `attach(seed)` gives the function that makes a batch, from how many videos came before it
    and its own.
    """
    wanted = told(split)

    def batches(batch_size: int, seed: int, passes: int) -> tf.data.Dataset:
        records = streams.shuffled(streams.records(split, wanted, seed=seed), split, seed, passes)
        firsts = tf.data.Dataset.counter(step=batch_size)
        return tf.data.Dataset.zip(firsts, streams.batch_videos(records, batch_size)).map(
            attach(seed)
        )

    return Examples(int(wanted.sum()), batches)


def gather_videos(values: np.ndarray, offsets: np.ndarray, indices: tf.Tensor) -> tf.Tensor:
    """`[batch, longest, ...]`: each video's stretch of `values`, padded with zeros."""
    index = tf.ragged.range(tf.gather(offsets, indices), tf.gather(offsets, indices + 1))
    padded = index.with_values(tf.gather(values, index.values)).to_tensor()
    return tf.ensure_shape(padded, [None, None, *values.shape[1:]])
