"""What a describer's SavedModel computes when it is grounded in concepts."""

from collections.abc import Iterable

import tensorflow as tf

from vtg_tf.export.graphs import Graph, paragraph_graph, story_outputs
from vtg_tf.grounded.export.concepts import with_concepts
from vtg_tf.grounded.networks.describer import GroundedDescriber
from vtg_tf.models.paragraphs.describer import Describer
from vtg_tf.text.vocabulary import Vocabulary


def describer_graph(
    describer: Describer, vocabulary: Vocabulary, *, rate: float, low_confidence: float
) -> Graph:
    """The graph of any describer, as for `paragraph_graph`. A grounded one has a confidence."""
    if not isinstance(describer, GroundedDescriber):
        return paragraph_graph(describer, vocabulary, rate=rate, low_confidence=low_confidence)
    words = spellings(vocabulary, (c.sentence for c in describer.captioner.scorer.concepts))

    def serve(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        assert describer.localizer
        scenes = describer.localizer(features, num_rows)
        story, confidence = describer.ground(features, num_rows, scenes)
        return {
            **story_outputs(story, words, rate=rate),
            "confidence": confidence,
            "confidence_threshold": tf.fill(tf.shape(confidence), low_confidence),
        }

    return with_concepts(Graph("paragraph", describer, serve), describer.scene_scorer.finder)


def spellings(vocabulary: Vocabulary, sentences: Iterable[str]) -> list[str]:
    """The vocabulary's words, with capitals where `sentences` never write one without.

    >>> spellings(Vocabulary.build(["bmx turkey"]), ["BMX in Turkey", "a turkey"])[-2:]
    ['BMX', 'turkey']
    """
    written = {word for sentence in sentences for word in sentence.split()}
    cased = {word.lower(): word for word in sorted(written)}  # Lower case sorts last.
    return [cased.get(word, word) for word in vocabulary.words]
