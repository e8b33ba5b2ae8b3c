"""The concepts in a captioner's own token ids, to check its sentences against what was seen."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from vtg_tf.text.concepts import Concept, Role, lineage, stem, stems
from vtg_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary

_NOTHING, _UNKNOWN_STEM = -1, -2


class ConceptWords:
    """Tables from concepts to tokens. Tokens are int32, padded with `PAD`."""

    def __init__(self, concepts: Sequence[Concept], vocabulary: Vocabulary) -> None:
        ids = {word: index for index, word in enumerate(vocabulary.words)}
        stem_ids = {stem(word): index for word, index in ids.items()}
        self._stems = tf.constant([stem_ids[stem(word)] for word in ids])
        self._has_substance = tf.constant(
            [bool(stems(word)) and ids[word] > UNKNOWN for word in ids]
        )
        named = [sorted(stem_ids.get(x, _UNKNOWN_STEM) for x in stems(c.name)) for c in concepts]
        self._names = _padded(named)
        self._kin = _padded([_kin(concepts, index) for index in range(len(concepts))])
        sentences = vocabulary.encode([c.sentence for c in concepts], max_words=len(ids))
        self._sentences = tf.constant(sentences, tf.int32)
        self._blanks = np.array([concept.role is Role.BLANK for concept in concepts])
        self._person = ids.get("person", PAD)
        self._kinds = np.full(len(ids), -1, np.int32)  # "boy" has the index of the concept "man".
        for index, concept in enumerate(concepts):
            if concept.role is Role.PERSON and self._person and concept.name in ids:
                *_, self._kinds[ids[concept.name]] = lineage(concepts, index)

    def agree(self, tokens: tf.Tensor, concepts: tf.Tensor) -> tf.Tensor:
        """bool `[batch, n]`: which of `tokens` `[batch, n, length]` name `concepts` `[batch]`.

        It takes every word of the concept's name, or of a broader one's, short of the broadest.
        """
        kin = tf.gather(self._kin, concepts)
        names = tf.gather(self._names, tf.maximum(kin, 0))[:, None]  # [batch, 1, kin, words]
        said = tf.gather(self._stems, tokens)[:, :, None, None]
        held = tf.reduce_any(names[..., None] == said, axis=4) | (names == _NOTHING)
        return tf.reduce_any(tf.reduce_all(held, axis=3) & (kin != _NOTHING)[:, None], axis=2)

    def stutter(self, tokens: tf.Tensor) -> tf.Tensor:
        """bool `[batch, n]`: which hold a word of substance twice, as "skiing on skis" does."""
        said = tf.gather(self._stems, tokens)
        uses = tf.math.count_nonzero(said[..., None] == said[:, :, None], axis=3)
        return tf.reduce_any((uses > 1) & tf.gather(self._has_substance, tokens), axis=2)

    def sentences(self, concepts: tf.Tensor, *, like: tf.Tensor) -> tf.Tensor:
        """The own sentences of `concepts` `[batch]`, as long as `like` `[batch, length]`.

        "A person" becomes whoever opens the sentence `like`, if that is a man or a woman.
        """
        length = like.shape[1]
        own = tf.pad(tf.gather(self._sentences, concepts), [(0, 0), (0, length)])[:, :length]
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


def _kin(concepts: Sequence[Concept], index: int) -> list[int]:
    own, *broader = lineage(concepts, index)
    return [own, *broader[:-1]]


def _padded(rows: Sequence[Sequence[int]]) -> tf.Tensor:
    width = max(map(len, rows))
    return tf.constant([[*row, *[_NOTHING] * (width - len(row))] for row in rows], tf.int32)
