"""The concepts' own sentences as tokens: what a describer can always say of a scene."""

from collections.abc import Iterable, Sequence

import numpy as np
import tensorflow as tf

from vtg_tf.models.layers.ragged import compress
from vtg_tf.models.serialization import Serializable
from vtg_tf.text.concepts import NO_PARENT, Concept, Role
from vtg_tf.text.headlines import has_room_for_a_setting
from vtg_tf.text.vocabulary import END, PAD, Vocabulary


class OwnSentences(Serializable):
    """Words a scene's concept.

    Args:
        concepts: The tree of concepts.
        vocabulary: Must hold their words, and `STATING_WORDS`.
        length: Of the rows of tokens. A sentence that does not fit is cut.
        sure: The share that a man or a woman needs in order to be named.
        sure_setting: The same, for a setting.
    """

    def __init__(
        self,
        concepts: Sequence[Concept],
        vocabulary: Vocabulary,
        *,
        length: int,
        sure: float,
        sure_setting: float,
    ) -> None:
        def table(texts: Iterable[str]) -> tf.Tensor:
            tokens = vocabulary.encode([*texts], max_words=length - 1)
            tokens = np.where(tokens[:, :1] == END, PAD, tokens)
            # An export stores a tensor once, but an array again at each use.
            return tf.constant(tokens, tf.int32)

        self._settings = table(c.sentence if c.role is Role.SETTING else "" for c in concepts)
        self._sentences = table(concept.statement for concept in concepts)
        self._length, self._sure, self._sure_setting = length, sure, sure_setting
        self._has_room = np.array([has_room_for_a_setting(c.sentence) for c in concepts])
        self._has_room &= [concept.role is Role.SUBJECT for concept in concepts]
        self._is_setting = np.array([c.role is Role.SETTING for c in concepts])
        self._is_setting &= [concept.parent != NO_PARENT for concept in concepts]
        ids = {word: index for index, word in enumerate(vocabulary.words)}
        self._person = ids.get("person", -1)
        self._a, self._the = ids.get("a", -1), ids.get("the", -1)
        self._is_someone = np.isin(vocabulary.words, ("person", "man", "woman", "boy", "girl"))
        self._kinds = [
            (index, ids[concept.name])
            for index, concept in enumerate(concepts)
            if concept.role is Role.PERSON and concept.parent == NO_PARENT
        ]

    def __call__(self, concept: tf.Tensor, shares: tf.Tensor, stems: np.ndarray) -> tf.Tensor:
        """int32 `[n, 2, length]`: the sentence with its setting, or all `PAD`, and without.

        `concept` is `[n]`, and `shares` `[n, concepts]`. `stems` are `WordSupport`'s.
        """
        who = tf.fill(tf.shape(concept), self._person)
        for index, word in self._kinds:
            who = tf.where(shares[:, index] >= self._sure, word, who)
        plain = self._rows(self._sentences, concept)

        is_sure = (shares >= self._sure_setting) & self._is_setting
        where = self._rows(self._settings, tf.argmin(tf.where(is_sure, shares, 2.0), axis=1))
        said, added = tf.gather(stems, plain)[..., None], tf.gather(stems, where)[:, None]
        fits = tf.gather(self._has_room, concept) & tf.reduce_any(is_sure, axis=1)
        fits &= ~tf.reduce_any((said == added) & (said != PAD), axis=[1, 2])
        joined = tf.concat([tf.where(plain == END, PAD, plain), where], axis=1)
        with_setting = compress(joined, (joined != PAD) & fits[:, None], self._length)

        def with_who(tokens: tf.Tensor) -> tf.Tensor:
            is_person = tokens == self._person
            is_first = tf.cumsum(tf.cast(is_person, tf.int32), axis=1) == 1
            return tf.where(is_person & is_first, who[:, None], tokens)

        return tf.stack([with_who(with_setting), with_who(plain)], axis=1)

    def with_article(self, tokens: tf.Tensor, said: tf.Tensor) -> tf.Tensor:
        """`tokens` `[n, k, length]`, with "the man" if `said` `[n, m, length]` has one."""
        first, who = tokens[..., :1], tokens[..., 1:2]
        opens = ((first == self._a) | (first == self._the)) & tf.gather(self._is_someone, who)
        is_known = tf.reduce_any(who == said[:, None, :, 1], axis=2, keepdims=True)
        article = tf.where(is_known, self._the, self._a)
        return tf.concat([tf.where(opens, article, first), tokens[..., 1:]], axis=2)

    def _rows(self, table: tf.Tensor, concepts: tf.Tensor) -> tf.Tensor:
        rows = tf.gather(table, concepts)
        return tf.pad(rows, [[0, 0], [0, self._length - table.shape[1]]])
