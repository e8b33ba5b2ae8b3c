"""What the title captioner and the paragraph captioner that take hints have in common."""

from typing import Any

import tensorflow as tf

from vtg_tf.models.captioner import Captioner
from vtg_tf.models.concepts.hints import HintReader, Hints
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.text.vocabulary import Vocabulary


class Hinted(Captioner):
    """A first base class for a captioner, whose constructor then calls `_take_hints`."""

    def _take_hints(self, scorer: ConceptScorer, vocabulary: Vocabulary, hidden_size: int) -> None:
        self.reader = HintReader(
            scorer.concepts,
            vocabulary,
            embedding_size=self.embeddings.shape[1],
            hidden_size=hidden_size,
            dtype=self.dtype_policy,
        )
        self.scorer = scorer

    def observe(self, clips: Clips, *, training: bool = False, hints: Hints | None = None) -> Any:
        """`HintedClips`. The `hints` are by default those of `clips` themselves."""
        hints = self.scorer.hints_for(clips) if hints is None else hints
        projected = self.projection(clips, training=training)
        return self.reader(projected, hints, tf.identity(self.embeddings.value), training=training)
