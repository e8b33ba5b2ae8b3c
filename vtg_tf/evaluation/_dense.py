"""Scores for timed sentences: ActivityNet's dense protocol, and SODA_c (Fujita et al. 2020).

`predictions` holds each video's events, and `references` each video's sets of events, in the same
order of videos. Sentences are already tokenised.
"""

from collections.abc import Sequence

import numpy as np

from vtg_tf.data.annotation import Event
from vtg_tf.metrics import events
from vtg_tf.metrics.captions import caption_statistics
from vtg_tf.metrics.meteor import Meteor
from vtg_tf.metrics.statistic import Statistic

Predictions = Sequence[Sequence[Event]]
References = Sequence[Sequence[Sequence[Event]]]

# What an unmatched prediction is scored against. The original draws a random word.
_JUNK = "qzxjvkwqzxjvkw"


class DenseItems:
    """Each pair of a prediction and a reference that overlap enough, at each tIoU threshold."""

    def __init__(self, predictions: Predictions, references: References) -> None:
        self._shape = (len(predictions), len(events.THRESHOLDS))
        self._candidates: list[str] = []
        self._references: list[list[str]] = []
        corpora = []  # One for each video and threshold.
        for video, (predicted, sets) in enumerate(zip(predictions, references, strict=True)):
            true = [event for paragraph in sets for event in paragraph]
            iou = events.temporal_iou(_spans(predicted), _spans(true))
            for level, threshold in enumerate(events.THRESHOLDS):
                for event, found in zip(predicted, events.passes(iou, threshold), strict=True):
                    for sentence in [true[i].sentence for i in found.nonzero()[0]] or [_JUNK]:
                        self._candidates.append(event.sentence)
                        self._references.append([sentence])
                        corpora.append(video * len(events.THRESHOLDS) + level)
        self._corpora = np.array(corpora, np.int64)

    def caption_statistics(self) -> dict[str, Statistic]:
        """BLEU, ROUGE-L and CIDEr-D, with one row for each video."""
        by_item = caption_statistics(self._candidates, self._references, corpora=self._corpora)
        return {name: self._by_video(statistic) for name, statistic in by_item.items()}

    def meteor_statistic(self, meteor: Meteor) -> Statistic:
        """METEOR, with one row for each video."""
        return self._by_video(meteor.statistic(self._candidates, self._references))

    def _by_video(self, by_item: Statistic) -> Statistic:
        """Scores each video as a corpus at each threshold, and takes the mean of the thresholds."""
        sums = np.zeros((np.prod(self._shape), by_item.rows.shape[1]))
        np.add.at(sums, self._corpora, by_item.rows)
        scores = np.where(sums.any(axis=1), by_item.formula(sums), 0.0)
        return Statistic.mean(scores.reshape(self._shape).mean(axis=1))


def detection_statistics(predictions: Predictions, references: References) -> dict[str, Statistic]:
    """Event recall and precision at each threshold, and their means over the thresholds."""
    values = np.empty((len(predictions), len(events.THRESHOLDS), 2))
    for video, (predicted, sets) in enumerate(zip(predictions, references, strict=True)):
        spans, true = _spans(predicted), [_spans(paragraph) for paragraph in sets]
        for level, threshold in enumerate(events.THRESHOLDS):
            values[video, level] = events.recall_and_precision(spans, true, threshold=threshold)
    statistics = {}
    for column, name in enumerate(["event_recall", "event_precision"]):
        statistics[name] = Statistic.mean(values[..., column].mean(axis=1))
        for level, threshold in enumerate(events.THRESHOLDS):
            statistics[f"{name}_{threshold}"] = Statistic.mean(values[:, level, column])
    return statistics


def soda_statistic(predictions: Predictions, references: References, meteor: Meteor) -> Statistic:
    """The F1 of each video's best ordered matching on tIoU times METEOR, against its best set."""
    overlaps: list[tuple[int, np.ndarray]] = []
    true_sentences, predicted_sentences = [], []
    for video, (unordered, sets) in enumerate(zip(predictions, references, strict=True)):
        predicted = sorted(unordered, key=lambda event: event.start)
        for paragraph in sets:
            true = sorted(paragraph, key=lambda event: event.start)
            iou = events.temporal_iou(_spans(true), _spans(predicted))
            overlaps.append((video, iou))
            for row, column in zip(*iou.nonzero(), strict=True):
                true_sentences.append(true[row].sentence)
                predicted_sentences.append([predicted[column].sentence])
    # The authors' code gives METEOR the true sentence as the candidate, so published scores do.
    similarities = meteor.statistic(true_sentences, predicted_sentences).per_video() / 100

    scores, used = np.zeros(len(predictions)), 0
    for video, gains in overlaps:
        pairs = gains.nonzero()
        gains[pairs] *= similarities[used : used + len(pairs[0])]
        used += len(pairs[0])
        f1 = 2 * events.best_ordered_matching(gains) / sum(gains.shape)
        scores[video] = max(scores[video], f1)
    return Statistic.mean(scores)


def _spans(paragraph: Sequence[Event]) -> np.ndarray:
    return np.array([(event.start, event.end) for event in paragraph], np.float64)
