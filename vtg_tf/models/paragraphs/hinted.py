"""att2in that is also given each event's likeliest concepts."""

from typing import Any

import tensorflow as tf

from vtg_tf.models.captioner import Pointer
from vtg_tf.models.concepts.hints import HintReader, Hints
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.pooling import Clips
from vtg_tf.text.vocabulary import Vocabulary


class HintedAtt2in(Att2in):
    """A caption network that attends to an event's hints beside its subregions, and copies words.

    Args:
        scorer: Finds the hints.
        vocabulary: Must hold the concepts' words. See `Att2in` for the rest.
    """

    def __init__(self, scorer: ConceptScorer, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary_size=len(vocabulary), **options)
        self.reader = HintReader(
            scorer.concepts,
            vocabulary,
            embedding_size=self.embeddings.shape[1],
            hidden_size=self.hidden_size,
            dtype=self.dtype_policy,
        )
        self.scorer = scorer

    def observe(self, clips: Clips, *, training: bool = False, hints: Hints | None = None) -> Any:
        """`HintedClips`. The `hints` are by default those of `clips` themselves."""
        hints = self.scorer.hints_for(clips) if hints is None else hints
        projected = self.projection(clips, training=training)
        return self.reader(projected, hints, tf.identity(self.embeddings.value), training=training)

    def pointer(self, projected: Any) -> Pointer:
        return self.reader.pointer(projected.hints, self.embeddings.value)
