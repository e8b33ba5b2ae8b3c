"""The selection network's training sequences (Xiong et al., section 4.2)."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.metrics.events import temporal_iou
from vtg_tf.models.paragraphs.events import Candidates, Events
from vtg_tf.training.engine import streams
from vtg_tf.training.engine.fit import Examples
from vtg_tf.training.paragraphs.config import SelectorConfig
from vtg_tf.training.paragraphs.data import Truth, video_examples

_INTERVALS = (2, 3, 4)


def label_candidates(candidates: np.ndarray, true: np.ndarray) -> np.ndarray:
    """bool `[candidates]`: for each of the `true` spans, the candidate that overlaps it most."""
    overlaps = temporal_iou(candidates, true)
    labels = np.zeros(len(candidates), bool)
    labels[overlaps.argmax(axis=0)[overlaps.any(axis=0)]] = True
    return labels


def draw_sequence(
    scheme: str, labels: np.ndarray, random: np.random.Generator, *, length: int
) -> np.ndarray:
    """The indices of one training sequence, in time order: at most `length` of them.

    Args:
        scheme: "s1" takes every candidate, "s2" those at a random interval, and "s3" the
            positives with as many random negatives.
        labels: From `label_candidates`.
        random: Draws the interval, the negatives, and which stretch of a long sequence is kept.
        length: The longest sequence.
    """
    chosen = np.arange(len(labels))
    if scheme == "s2":
        interval = random.choice(_INTERVALS)
        chosen = chosen[random.integers(min(interval, len(labels))) :: interval]
    elif scheme == "s3":
        negatives = random.permutation(chosen[~labels])[: max(labels.sum(), 1)]
        chosen = np.sort(np.concatenate([chosen[labels], negatives]))
    start = random.integers(max(len(chosen) - length, 0) + 1)
    return chosen[start : start + length]


def sequence_examples(truth: Truth, candidates: Path, config: SelectorConfig) -> Examples:
    """Batches of `(Videos, Candidates, labels)`, from the file of a split's `candidates`."""
    with np.load(candidates) as stored:
        spans, confidence = stored["spans"], stored["confidence"]
        offsets = np.searchsorted(stored["places"], np.arange(len(truth.counts) + 1))
    stretches = zip(itertools.pairwise(offsets), itertools.pairwise(truth.offsets), strict=True)
    labels = [
        label_candidates(spans[a:b], truth.spans[c:d]) if a < b else np.zeros(0, bool)
        for (a, b), (c, d) in stretches
    ]
    targets = np.concatenate(labels).astype(np.float32)

    def draw(video: int, random: np.random.Generator) -> np.ndarray:
        own, length = labels[video], config.sequence_length
        return offsets[video] + draw_sequence(config.sequences, own, random, length=length)

    def attach(seed: int) -> Callable[[tf.Tensor, streams.Videos], Any]:
        random = np.random.default_rng(seed)
        indices = np.flatnonzero([] if config.redraw else np.diff(offsets))
        for_the_epoch = {video: draw(video, random) for video in indices}

        def drawn(indices: Sequence[int], seeds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
            each = [
                draw(video, np.random.default_rng(own)) if config.redraw else for_the_epoch[video]
                for video, own in zip(indices, seeds, strict=True)
            ]
            return np.concatenate(each), np.array([*map(len, each)], np.int32)

        def sequences(first: tf.Tensor, videos: streams.Videos) -> Any:
            given = [videos.indices, streams.example_seeds(seed, first, videos.indices)]
            flat = tf.numpy_function(drawn, given, [tf.int64, tf.int32], stateful=False)
            index, count = (tf.ensure_shape(one, [None]) for one in flat)

            def padded(values: np.ndarray) -> tf.Tensor:
                rows = tf.RaggedTensor.from_row_lengths(tf.gather(values, index), count)
                return tf.ensure_shape(rows.to_tensor(), [None, None, *values.shape[1:]])

            events = Events(padded(spans), count)
            return videos, Candidates(events, padded(confidence)), padded(targets)

        return sequences

    return video_examples(truth.split, attach)
