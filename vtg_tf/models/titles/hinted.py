"""Soft attention that is also given the video's likeliest concepts."""

from typing import Any

from vtg_tf.models.captioner import Captioner, Pointer
from vtg_tf.models.concepts.hinted import Hinted
from vtg_tf.models.concepts.hints import HintedClips
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.titles.soft_attention import SoftAttention
from vtg_tf.text.vocabulary import Vocabulary


class HintedCaptioner(Hinted, SoftAttention):
    """A captioner that can copy the words of its hints, and learns how far to trust them.

    In training the hints are the scorer's own guesses, so they are as often wrong as in use.
    Equation 4 compares windows by their clips alone, with no hints.

    Args:
        scorer: Finds the hints.
        vocabulary: Must hold the concepts' words. See `SoftAttention` for the rest.
    """

    def __init__(self, scorer: ConceptScorer, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary_size=len(vocabulary), **options)
        self._take_hints(scorer, vocabulary, self.lstm.units)

    def pointer(self, projected: Clips | HintedClips) -> Pointer:
        if isinstance(projected, HintedClips):
            return self.reader.pointer(projected.hints, self.embeddings.value)
        return Captioner.pointer(self, projected)
