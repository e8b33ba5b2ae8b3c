"""What a SavedModel computes: everything from feature rows to words and seconds."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import keras
import tensorflow as tf

from vtg_tf.export.signatures import MAX_CANDIDATES
from vtg_tf.models.layers.pooling import count_clips
from vtg_tf.models.paragraphs.describer import Describer
from vtg_tf.models.paragraphs.events import Story
from vtg_tf.models.titles.titler import Titler, Titles
from vtg_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary, capitalize


@dataclasses.dataclass(frozen=True)
class Graph:
    """A model, ready to export.

    Attributes:
        task: "title" or "paragraph".
        model: Owns the weights.
        serve: `(features [batch, rows, width], num_rows [batch])` to named `[batch, ...]` outputs.
        candidates: Likewise, for a titler's other titles.
        concepts: Likewise, for how likely each concept is, in a model that has concepts.
        concept_list: What those are, as JSON.
    """

    task: str
    model: keras.Model
    serve: Callable[[tf.Tensor, tf.Tensor], dict[str, tf.Tensor]]
    candidates: Callable[[tf.Tensor, tf.Tensor], dict[str, tf.Tensor]] | None = None
    concepts: Callable[[tf.Tensor, tf.Tensor], dict[str, tf.Tensor]] | None = None
    concept_list: str = ""


@dataclasses.dataclass(frozen=True)
class TitleOutputs:
    """Turns a titler's `Titles` into the outputs that docs/serving.md lists. See `title_graph`."""

    titler: Titler
    vocabulary: Vocabulary
    rate: float
    as_sentence: bool = False
    low_confidence: float = 0.0
    as_title: Callable[[tf.Tensor], tf.Tensor] | None = None

    def __call__(self, titles: Titles, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        batch, rows_per_clip = tf.shape(num_rows), self.titler.windows.rows_per_clip
        lengths = tf.math.count_nonzero(titles.tokens, axis=1, dtype=tf.float32)
        return {
            "text": self.titles(titles.tokens),
            "caption": self.captions(titles.tokens),
            "tags": tf.fill([batch[0], 1], ""),
            "num_tags": tf.zeros_like(num_rows),
            "confidence": tf.exp(titles.log_probability / lengths),
            "confidence_threshold": tf.fill(batch, self.low_confidence),
            "log_probability": titles.log_probability,
            "highlight": tf.cast(titles.span, tf.float32) / self.rate,
            "highlight_curve": titles.curve,
            "num_clips": count_clips(num_rows, rows_per_clip),
            "clip_seconds": tf.fill(batch, rows_per_clip / self.rate),
        }

    def captions(self, tokens: tf.Tensor) -> tf.Tensor:
        """Token ids `[..., length]` to strings `[...]`."""
        words = self.vocabulary.words
        return _sentences(tokens, words) if self.as_sentence else self._words(tokens)

    def titles(self, tokens: tf.Tensor) -> tf.Tensor:
        """`captions`, in their headline form if there is one."""
        return self.as_title(self._words(tokens)) if self.as_title else self.captions(tokens)

    def _words(self, tokens: tf.Tensor) -> tf.Tensor:
        return tf.strings.strip(_spell(tokens, self.vocabulary.words))


def title_graph(
    titler: Titler,
    vocabulary: Vocabulary,
    *,
    rate: float,
    as_sentence: bool = False,
    low_confidence: float = 0.0,
    as_title: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> Graph:
    """The titler.

    Args:
        titler: Finds the highlight, and the caption's tokens.
        vocabulary: Spells them.
        rate: The features' rows a second.
        as_sentence: Whether a caption has a capital and a full stop.
        low_confidence: The confidence below which a title is marked as doubtful.
        as_title: Makes titles of the captions' bare words. By default the caption is the title.
    """
    outputs = TitleOutputs(titler, vocabulary, rate, as_sentence, low_confidence, as_title)

    def serve(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        return outputs(titler(features, num_rows), num_rows)

    def candidates(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        span, _ = titler.locate(features, num_rows)
        return {"candidates": outputs.titles(titler.alternatives(features, span, MAX_CANDIDATES))}

    return Graph("title", titler, serve, candidates)


def paragraph_graph(
    describer: Describer, vocabulary: Vocabulary, *, rate: float, low_confidence: float = 0.0
) -> Graph:
    """The describer, as for `title_graph`. It gives a confidence only with `low_confidence`."""

    def doubts(features: tf.Tensor, story: Story) -> dict[str, tf.Tensor]:
        losses = tf.reduce_sum(describer.captioner.story_cross_entropy(features, story), axis=1)
        real = (story.tokens != PAD) & story.events.mask()[..., None]
        return {
            "confidence": tf.exp(-losses / tf.math.count_nonzero(real, [1, 2], dtype=tf.float32)),
            "confidence_threshold": tf.fill(tf.shape(losses), low_confidence),
        }

    def serve(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        story = describer(features, num_rows)
        return {
            **story_outputs(story, vocabulary.words, rate=rate),
            **(doubts(features, story) if low_confidence else {}),
        }

    return Graph("paragraph", describer, serve)


def story_outputs(story: Story, words: Sequence[str], *, rate: float) -> dict[str, tf.Tensor]:
    """The outputs that every describer has. `words` spells each token."""
    events, tokens = story
    sentences = tf.where(events.mask(), _sentences(tokens, words), "")
    seconds = tf.cast(events.spans, tf.float32) / rate
    return {
        "text": tf.strings.strip(tf.strings.reduce_join(sentences, axis=1, separator=" ")),
        "sentences": sentences,
        "spans": tf.where(events.mask()[..., None], seconds, 0.0),
        "num_events": events.count,
    }


def _sentences(tokens: tf.Tensor, words: Sequence[str]) -> tf.Tensor:
    """Token ids `[..., length]` to strings `[...]`: empty, or with a capital and a full stop."""
    opening = _spell(tokens[..., :1], map(capitalize, words))
    text = tf.strings.strip(opening + _spell(tokens[..., 1:], words))
    return tf.where(tf.equal(text, ""), "", text + ".")


def _spell(tokens: tf.Tensor, words: Iterable[str]) -> tf.Tensor:
    """Token ids `[..., length]` to strings `[...]`, with a space after each word."""
    spaced = [f"{word} " if index > UNKNOWN else "" for index, word in enumerate(words)]
    return tf.strings.reduce_join(tf.gather(spaced, tokens), axis=-1)
