"""Running the paragraph networks over a whole split, with no learning."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.data.annotation import Event
from vtg_tf.data.dataset import Split
from vtg_tf.evaluation.protocols import score_paragraphs
from vtg_tf.metrics.events import THRESHOLDS, recall_and_precision
from vtg_tf.models.paragraphs.describer import Describer
from vtg_tf.models.paragraphs.events import Candidates, Events, Story
from vtg_tf.models.paragraphs.localizer import EventLocalizer
from vtg_tf.models.paragraphs.narration import tell
from vtg_tf.models.paragraphs.selector import EventSelector
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.engine import streams
from vtg_tf.training.paragraphs.data import Truth, told, true_events
from vtg_tf.training.paragraphs.sequences import label_candidates

Paragraphs = dict[int, list[Event]]
"""A video's index in its split to its timed sentences."""

SELECTING_SCORES = ("CIDEr", "ROUGE_L")
"""The first of these that `validation_scores` gives is the one that selects models."""

_EVENTS = Events(tf.TensorSpec([None, None, 2], tf.int32), tf.TensorSpec([None], tf.int32))
_CANDIDATES = Candidates(_EVENTS, tf.TensorSpec([None, None]))


class Proposal(NamedTuple):
    """One video's candidates, in time order."""

    spans: np.ndarray  # int32 [candidates, 2], in rows
    confidence: np.ndarray  # [candidates]


class Localizing:
    """Runs a localiser over whole splits."""

    def __init__(self, localizer: EventLocalizer, *, width: int) -> None:
        self._propose = tf.function(
            localizer.call, input_signature=streams.rows_signature(width), autograph=False
        )

    def __call__(self, split: Split) -> dict[int, Proposal]:
        """The candidates of each video that has true events, by its index."""
        proposals = {}
        for batch in streams.each_batch(split, told(split), label="Finding events"):
            found: Candidates = tf.nest.map_structure(np.array, self._propose(*batch[1:]))
            for row, index in enumerate(batch.indices.numpy().tolist()):
                real = np.s_[row, : found.events.count[row]]
                proposals[index] = Proposal(found.events.spans[real], found.confidence[real])
        return proposals


class Describing:
    """Runs a describer over whole splits."""

    def __init__(self, describer: Describer, vocabulary: Vocabulary, *, width: int) -> None:
        self._vocabulary = vocabulary
        rows, num_rows = streams.rows_signature(width)
        self._describe = tf.function(
            describer.call, input_signature=[rows, num_rows], autograph=False
        )
        self._select = tf.function(
            describer.tell, input_signature=[rows, num_rows, _CANDIDATES], autograph=False
        )
        self._tell = tf.function(
            lambda rows, events: tell(describer.captioner, describer.decoder, rows, events),
            input_signature=[rows, _EVENTS],
            autograph=False,
        )

    def own_events(self, split: Split) -> Paragraphs:
        """The paragraphs of the videos that have references, as in use."""
        return self._paragraphs(split, lambda batch: self._describe(batch.rows, batch.num_rows))

    def among(self, split: Split, proposals: Mapping[int, Proposal]) -> Paragraphs:
        """`own_events`, given the localiser's `proposals`. Tuning then finds them only once."""

        def describe(batch: streams.Videos) -> Story:
            return self._select(batch.rows, batch.num_rows, _candidates(proposals, batch))

        return self._paragraphs(split, describe)

    def true_selection(self, truth: Truth, proposals: Mapping[int, Proposal]) -> Paragraphs:
        """Their paragraphs with a perfect selector: one that reproduces its training labels.

        Where no candidate touches a true event it falls back on the most confident one.
        """
        chosen = {}
        for index, (spans, confidence) in proposals.items():
            labels = label_candidates(spans, truth.spans_of(index))
            chosen[index] = spans[labels if labels.any() else [confidence.argmax()]]
        return self.given_events(truth.split, chosen)

    def true_events(self, truth: Truth) -> Paragraphs:
        """Their paragraphs when the caption network is given the true events."""
        paragraphs = self._paragraphs(
            truth.split, lambda batch: self._tell(batch.rows, truth.story(batch.indices).events)
        )
        return {
            index: [
                true._replace(sentence=event.sentence)
                for true, event in zip(true_events(truth.split.videos[index]), events, strict=True)
            ]
            for index, events in paragraphs.items()
        }

    def given_events(self, split: Split, spans: Mapping[int, np.ndarray]) -> Paragraphs:
        """Their paragraphs when it is given `spans`: by index, int32 `[events, 2]` in rows."""

        def describe(batch: streams.Videos) -> Story:
            return self._tell(batch.rows, _events([spans[p] for p in batch.indices.numpy()]))

        return self._paragraphs(split, describe)

    def _paragraphs(self, split: Split, describe: Callable[[streams.Videos], Story]) -> Paragraphs:
        paragraphs = {}
        for batch in streams.each_batch(split, told(split), label="Writing paragraphs"):
            story: Story = tf.nest.map_structure(np.array, describe(batch))
            for row, index in enumerate(batch.indices.numpy().tolist()):
                real, video = np.s_[row, : story.events.count[row]], split.videos[index]
                paragraphs[index] = [
                    Event(*split.to_seconds(span, video), self._vocabulary.sentence(tokens))
                    for span, tokens in zip(
                        story.events.spans[real], story.tokens[real], strict=True
                    )
                ]
        return paragraphs


def recalls(split: Split, proposals: Mapping[int, Proposal], threshold: float) -> dict[int, float]:
    """Each video's share of true events that a candidate finds, times 100."""
    found = {}
    for index, proposal in proposals.items():
        video = split.videos[index]
        spans = [split.to_seconds(span, video) for span in proposal.spans]
        sets = [[event[:2] for event in events] for events in video.labels.paragraphs]
        found[index] = 100 * recall_and_precision(spans, sets, threshold=threshold)[0]
    return found


def recall_scores(split: Split, proposals: Mapping[int, Proposal]) -> dict[str, float]:
    """The candidates' mean recall at each tIoU."""
    return {
        f"event_recall_{threshold}": float(
            np.mean([*recalls(split, proposals, threshold).values()])
        )
        for threshold in THRESHOLDS
    }


def fallback(selector: EventSelector, split: Split, proposals: Mapping[int, Proposal]) -> float:
    """The share of videos in which no candidate passes the selector's threshold, times 100."""
    specs = [*streams.rows_signature(split.width), _CANDIDATES]
    falls_back, fell = tf.function(selector.falls_back, input_signature=specs, autograph=False), []
    for batch in streams.each_batch(split, told(split), label="Selecting events"):
        fell.extend(falls_back(batch.rows, batch.num_rows, _candidates(proposals, batch)).numpy())
    return 100 * float(np.mean(fell))


def _candidates(proposals: Mapping[int, Proposal], batch: streams.Videos) -> Candidates:
    spans, confidence = zip(*(proposals[index] for index in batch.indices.numpy()), strict=True)
    return Candidates(_events(spans), _padded(confidence))


def _events(spans: Sequence[np.ndarray]) -> Events:
    return Events(_padded(spans), tf.constant([len(one) for one in spans]))


def _padded(videos: Sequence[np.ndarray]) -> tf.Tensor:
    return tf.RaggedTensor.from_row_lengths(np.concatenate(videos), [*map(len, videos)]).to_tensor()


def sentence_counts(split: Split, paragraphs: Paragraphs) -> dict[str, float]:
    """The mean number of "sentences" a video, and of "true_sentences" in one of its references."""
    true = [np.mean([*map(len, split.videos[index].labels.paragraphs)]) for index in paragraphs]
    return {
        "sentences": float(np.mean([*map(len, paragraphs.values())])),
        "true_sentences": float(np.mean(true)),
    }


def bad_endings(paragraphs: Paragraphs) -> float:
    """The share of sentences that end on an article or a preposition, times 100."""
    sentences = [event.sentence for events in paragraphs.values() for event in events]
    return 100 * float(np.mean([s.lower()[:-1].split()[-1] in BAD_ENDINGS for s in sentences]))


def validation_scores(split: Split, paragraphs: Paragraphs) -> dict[str, float]:
    """The quick scores. The first selects models: CIDEr, unless one video makes that 0."""
    videos = {index: split.videos[index] for index in paragraphs}
    scores = score_paragraphs(
        {video.id: paragraphs[index] for index, video in videos.items()},
        {video.id: video.labels.paragraphs for video in videos.values()},
        java=False,
    ).scores
    names = (*SELECTING_SCORES, "Bleu_4", "RE")[len(videos) == 1 :]
    lengths = [len(event.sentence.split()) for events in paragraphs.values() for event in events]
    return {
        **{name: scores[name] for name in names if name in scores},
        **sentence_counts(split, paragraphs),
        "sentence_length": float(np.mean(lengths)),
        "bad_endings": bad_endings(paragraphs),
    }
