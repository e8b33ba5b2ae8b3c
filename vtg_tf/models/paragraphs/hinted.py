"""att2in that is also given each event's likeliest concepts."""

from typing import Any

from vtg_tf.models.captioner import Pointer
from vtg_tf.models.concepts.hinted import Hinted
from vtg_tf.models.concepts.scorer import ConceptScorer
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.text.vocabulary import Vocabulary


class HintedAtt2in(Hinted, Att2in):
    """A caption network that attends to an event's hints beside its subregions, and copies words.

    Args:
        scorer: Finds the hints.
        vocabulary: Must hold the concepts' words. See `Att2in` for the rest.
    """

    def __init__(self, scorer: ConceptScorer, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary_size=len(vocabulary), **options)
        self._take_hints(scorer, vocabulary, self.hidden_size)

    def pointer(self, projected: Any) -> Pointer:
        return self.reader.pointer(projected.hints, self.embeddings.value)
