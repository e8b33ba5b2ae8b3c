"""A dataset in figures."""

from typing import NamedTuple

from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.data.writer import target_sentences
from vtg_tf.text.vocabulary import Vocabulary


class WordCoverage(NamedTuple):
    """Zeng et al.'s "Testing-Word-Count-in-Training", for a held-out split's distinct words."""

    distinct: int
    unseen: int
    seen_once: int


def word_coverage(split: Split, vocabulary: Vocabulary) -> WordCoverage:
    """How well the training `vocabulary` covers the words of `split`."""
    sentences = (text for video in split.videos for text in target_sentences(video.labels))
    counts = [vocabulary.counts.get(word, 0) for word in Vocabulary.build(sentences).counts]
    return WordCoverage(len(counts), counts.count(0), counts.count(1))


def split_counts(dataset: Dataset) -> dict[str, dict[str, float]]:
    """For each split, how much it holds of each kind of label."""
    counts = {}
    for name in dataset.split_names:
        labels = [video.labels for video in dataset.split(name).videos]
        counts[name] = {
            "videos": len(labels),
            "minutes": sum(one.duration or 0.0 for one in labels) / 60,
            "titles": sum(len(one.titles) for one in labels),
            "descriptions": sum(len(one.descriptions) for one in labels),
            "highlights": sum(len(one.highlights) for one in labels),
            "events": sum(len(events) for one in labels for events in one.paragraphs),
        }
    return counts
