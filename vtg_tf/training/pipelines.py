"""`tf.data` pipelines over a prepared dataset, for a loop of your own or for a network's `fit`.

Each makes one pass over a split, and shuffles it anew every time that it is iterated.
"""

import math

import tensorflow as tf

from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.errors import InputError
from vtg_tf.models.titles.windows import Windows
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.engine.fit import Examples
from vtg_tf.training.paragraphs.data import Truth
from vtg_tf.training.titles.data import Sentences, caption_examples, detector_examples
from vtg_tf.training.titles.labels import true_clips

__all__ = ["Dataset", "highlight_batches", "paragraph_batches", "title_batches"]


def title_batches(
    split: Split,
    vocabulary: Vocabulary,
    *,
    batch_size: int = 64,
    max_clips: int = 45,
    max_words: int = 35,
    seed: int = 0,
) -> tf.data.Dataset:
    """Each title with its whole video, for a captioner or a titler.

    A batch is `Clips` `[batch, clips, width]`, and int32 tokens `[batch, length]`.
    """
    texts = [video.labels.titles for video in split.videos]
    _require(any(texts), split, "a title")
    titles = Sentences(texts, vocabulary, max_words=max_words)
    examples = caption_examples(split, titles, split.whole_spans, max_clips=max_clips)
    return _one_pass(examples, batch_size, seed)


def highlight_batches(
    split: Split, *, rows_per_clip: int = 1, batch_size: int = 32, seed: int = 0
) -> tf.data.Dataset:
    """The videos whose highlight is labelled, for a `HighlightDetector`.

    A batch is `Clips` `[batch, clips, width]`, and float32 labels `[batch, clips]`.
    """
    labels = true_clips(split, Windows(rows_per_clip, 1))
    _require(bool(labels), split, "a labelled highlight")
    examples = detector_examples(split, labels, rows_per_clip=rows_per_clip)
    return _one_pass(examples, batch_size, seed)


def paragraph_batches(
    split: Split,
    vocabulary: Vocabulary,
    *,
    batch_size: int = 32,
    max_words: int = 30,
    seed: int = 0,
) -> tf.data.Dataset:
    """The videos that have timed sentences, for an `EventLocalizer`, `Att2in` or a describer.

    A batch is float32 rows `[batch, rows, width]`, int32 `num_rows` `[batch]`, and a `Story`.
    """
    _require(any(video.labels.paragraphs for video in split.videos), split, "timed sentences")
    examples = Truth(split, vocabulary, max_words=max_words).examples()
    batches = _one_pass(examples, batch_size, seed)
    return batches.map(lambda batch: (batch.videos.rows, batch.videos.num_rows, batch.story))


def _one_pass(examples: Examples, batch_size: int, seed: int) -> tf.data.Dataset:
    length = tf.data.experimental.assert_cardinality(math.ceil(examples.count / batch_size))
    return examples.batches(batch_size, seed, 1).apply(length).prefetch(2)


def _require(is_met: bool, split: Split, what: str) -> None:
    if not is_met:
        raise InputError(f"{split.shards[0].parent}: no video in {split.name} has {what}.")
