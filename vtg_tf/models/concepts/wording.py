"""The concepts in a captioner's own token ids, to check its sentences against what was seen."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from vtg_tf.text.concepts import Concept, Role, lineage, stem, stems
from vtg_tf.text.vocabulary import PAD, Vocabulary

_NO_STEM = -1


class ConceptWords:
    """Tables from concepts to tokens. Tokens are int32, padded with `PAD`."""

    def __init__(self, concepts: Sequence[Concept], vocabulary: Vocabulary) -> None:
        ids = {word: index for index, word in enumerate(vocabulary.words)}
        stem_ids = {stem(word): index for word, index in ids.items()}
        self._stems = np.array([stem_ids[stem(word)] for word in ids], np.int32)
        named = [
            sorted({stem_ids.get(x, _NO_STEM) for x in stems(_names(concepts, place))})
            for place in range(len(concepts))
        ]
        self._names = tf.ragged.constant(named, tf.int32).to_tensor(_NO_STEM).numpy()
        self._sentences = vocabulary.encode([c.sentence for c in concepts], max_words=len(ids))
        self._blanks = np.array([concept.role is Role.BLANK for concept in concepts])
        self._person = ids.get("person", PAD)
        self._kinds = np.full(len(ids), -1, np.int32)  # "boy" has the place of the concept "man".
        for place, concept in enumerate(concepts):
            if concept.role is Role.PERSON and self._person and concept.name in ids:
                *_, self._kinds[ids[concept.name]] = lineage(concepts, place)

    def agree(self, tokens: tf.Tensor, concepts: tf.Tensor) -> tf.Tensor:
        """bool `[batch, n]`: which of `tokens` `[batch, n, length]` name `concepts` `[batch]`.

        A word from the name of the concept, or of a broader one, is enough.
        """
        names = tf.gather(self._names, concepts)[:, None, None]
        return tf.reduce_any(tf.gather(self._stems, tokens)[..., None] == names, axis=[2, 3])

    def sentences(self, concepts: tf.Tensor, *, like: tf.Tensor) -> tf.Tensor:
        """The own sentences of `concepts` `[batch]`, as long as `like` `[batch, length]`.

        "A person" becomes whoever opens the sentence `like`, if that is a man or a woman.
        """
        length = like.shape[1]
        own = tf.gather(np.pad(self._sentences, [(0, 0), (0, length)])[:, :length], concepts)
        known = (own == self._person) & (tf.gather(self._kinds, like) >= 0)
        return tf.where(known & (tf.range(length) == 1), like, own)

    def is_blank(self, concepts: tf.Tensor) -> tf.Tensor:
        """bool: which of `concepts` are pictures with nothing to tell of."""
        return tf.gather(self._blanks, concepts)

    def unsure_as_person(self, tokens: tf.Tensor, sure: tf.Tensor) -> tf.Tensor:
        """`tokens` `[batch, length]`, with "person" for a lone man or woman who is not `sure`.

        `sure` is bool `[batch, concepts]`.
        """
        kinds = tf.gather(self._kinds, tokens)
        alone = tf.math.count_nonzero(kinds >= 0, axis=1, keepdims=True) == 1
        unsure = (kinds >= 0) & ~tf.gather(sure, tf.maximum(kinds, 0), batch_dims=1)
        return tf.where(alone & unsure, self._person, tokens)


def _names(concepts: Sequence[Concept], place: int) -> str:
    return " ".join(concepts[above].name for above in lineage(concepts, place))
