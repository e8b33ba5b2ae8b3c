"""Soft attention that is also given the video's likeliest concepts."""

from typing import Any

import tensorflow as tf

from vtg_tf.models.captioner import Captioner, Pointer
from vtg_tf.models.concepts.hints import HintedClips, HintReader, Hints
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.pooling import Clips
from vtg_tf.models.soft_attention import SoftAttention
from vtg_tf.text.vocabulary import Vocabulary


class HintedCaptioner(SoftAttention):
    """A captioner that can copy the words of its hints, and learns how far to trust them.

    In training the hints are the scorer's own guesses, so they are as often wrong as in use.
    Equation 4 compares windows by their clips alone, with no hints.

    Args:
        scorer: Finds the hints.
        vocabulary: Must hold the concepts' words. See `SoftAttention` for the rest.
    """

    def __init__(self, scorer: ConceptScorer, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary_size=len(vocabulary), **options)
        self.reader = HintReader(
            scorer.concepts,
            vocabulary,
            embedding_size=self.embeddings.shape[1],
            hidden_size=self.lstm.units,
            dtype=self.dtype_policy,
        )
        self.scorer = scorer

    def observe(self, clips: Clips, *, training: bool = False, hints: Hints | None = None) -> Any:
        """`HintedClips`. The `hints` are by default those of `clips` themselves."""
        hints = self.scorer.hints_for(clips) if hints is None else hints
        projected = self.projection(clips, training=training)
        return self.reader(projected, hints, tf.identity(self.embeddings.value), training=training)

    def pointer(self, projected: Clips | HintedClips) -> Pointer:
        if isinstance(projected, HintedClips):
            return self.reader.pointer(projected.hints, self.embeddings.value)
        return Captioner.pointer(self, projected)
