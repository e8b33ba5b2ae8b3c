"""Which words the frames bear out: those of the concepts that are likely in them."""

import collections
from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.grounded.networks.scorer import TOPICS, ConceptScorer
from vtg_tf.grounded.text import claims
from vtg_tf.models.layers.core import setting
from vtg_tf.models.serialization import Layer
from vtg_tf.text.concepts import Role, lineage, stem, stems
from vtg_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary

TYPICAL_WORDS = 16

_RARE_SHARE, _RARE_COUNT = 0.01, 3  # A keyword is in no more of the concepts than either.
_SOMEONE = ("person", "people")


class WordSupport(Layer):
    """A word's support is the probability of all the concepts that have it, in any inflection.

    A concept has the words of its own name and sentence, of its ancestors', and its typical words.

    Args:
        scorer: Its concepts are the ones meant.
        vocabulary: The words.
        least: The support that a word needs.
        sure: What a word for a kind of person needs instead.
        sure_setting: What a word for a setting needs.

    Attributes:
        stems: int32 `[vocabulary]`: each word's commonest inflection. Words that claim nothing,
            or only who is seen, have `PAD`.
        may_be_typical: bool `[vocabulary]`: not those, `claims.MOVES` or the names of settings.
        named: int32 `[2, pairs]`: concepts, and the `stems` that their texts give them.
        typical: `[concepts, TYPICAL_WORDS]`: further `stems`, which people often use of each.
    """

    def __init__(
        self,
        scorer: ConceptScorer,
        vocabulary: Vocabulary,
        *,
        least: float,
        sure: float,
        sure_setting: float,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, dtype="float32", **options)
        concepts, words = scorer.concepts, vocabulary.words
        self._least, self._sure = least, sure
        apart = {*words[: UNKNOWN + 1], *claims.PLAIN, *claims.PEOPLE, *_SOMEONE}
        ids = {stem(word): n for n, word in reversed([*enumerate(words)]) if word not in apart}
        self.stems = np.array([PAD if x in apart else ids[stem(x)] for x in words], np.int32)

        own = [
            {ids[x] for x in stems(f"{concept.name} {concept.sentence}") if x in ids}
            for concept in concepts
        ]
        self.named = np.array(
            [
                (index, word)
                for index in range(len(concepts))
                for word in sorted(set().union(*(own[above] for above in lineage(concepts, index))))
            ],
            np.int32,
        ).T
        counts = collections.Counter(word for texts in own for word in texts)
        self._most = most = max(_RARE_COUNT, _RARE_SHARE * len(concepts))
        keys = {
            (index, word)
            for index, word in self.named.T.tolist()
            if counts[word] <= max(most, min(map(counts.__getitem__, own[index]), default=0))
        }
        self._counts = np.array([counts[word] for word in range(len(words))], np.int32)
        # An export stores a tensor once, but an array again at each use.
        codes = sorted(index * len(words) + word for index, word in keys)
        self._keywords = tf.constant(codes, tf.int64)
        self._named = tf.constant(self.named)
        is_setting = scorer.have(Role.SETTING)
        settings = [ids.get(stem(c.name.split()[-1])) for c in concepts if c.role is Role.SETTING]
        moves = [ids.get(stem(word)) for word in claims.MOVES]
        self.may_be_typical = ~np.isin(self.stems, [PAD, *filter(None, [*settings, *moves])])
        self.typical = setting(self, "typical", np.zeros([len(concepts), TYPICAL_WORDS]))
        self._weights = np.array(
            scorer.have(*TOPICS) + is_setting * least / sure_setting, np.float32
        )

        kinds = {c.name: index for index, c in enumerate(concepts) if c.role is Role.PERSON}
        self._kinds = np.array([kinds.get(claims.PEOPLE.get(x, ""), -1) for x in words], np.int32)
        self._is = np.array([[x == word for x in words] for word in _SOMEONE])
        self._tells_of = np.array(
            [[x in c.sentence.split() for x in _SOMEONE] for c in concepts], np.float32
        )
        self._is_free = np.isin(words, [*claims.PLAIN]) | (np.arange(len(words)) <= UNKNOWN)
        self._is_article = np.isin(words, ("a", "an", "the"))
        self.built = True

    def call(self, own: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
        """bool `[n, vocabulary]`: the words that may be said of each of `n` scenes.

        Args:
            own: `[n, concepts]`: the scorer's probabilities.
            shares: The same, `with_descendants`.
        """
        typical = tf.reshape(tf.cast(self.typical.value, tf.int32), [-1])
        concepts = tf.concat([self._named[0], tf.range(tf.size(typical)) // TYPICAL_WORDS], 0)
        each = tf.gather(tf.transpose(own * self._weights), concepts)
        words = tf.concat([self._named[1], typical], axis=0)
        support = tf.transpose(tf.math.unsorted_segment_sum(each, words, len(self.stems)))
        claimed = (tf.gather(support, self.stems, axis=1) >= self._least) & (self.stems != PAD)

        one, several = tf.split(own @ self._tells_of, 2, axis=1)
        anyone = one + several >= self._least
        is_sure = tf.gather(shares, np.maximum(self._kinds, 0), axis=1) >= self._sure
        is_sure &= self._kinds >= 0
        who = anyone & tf.where(tf.reduce_any(is_sure, 1, keepdims=True), is_sure, self._is[0])
        who |= (several >= self._least) & self._is[1]
        return claimed | who | self._is_free

    def tells_of(self, concept: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """bool `[n, k]`: which of `tokens` `[n, k, length]` hold a keyword of `concept` `[n]`.

        Those are the words of its texts and its ancestors' that few concepts share: "bowling",
        but not "playing" or "game". So are such typical words as follow an article: "the lane".
        """
        codes = tf.cast(concept, tf.int64)[:, None, None] * len(self.stems)
        said = tf.gather(self.stems, tokens)
        codes += tf.cast(said, tf.int64)
        keywords, flat = self._keywords, tf.reshape(codes, [-1])
        found = tf.searchsorted(keywords, flat, "right") > tf.searchsorted(keywords, flat)
        typical = tf.cast(self.typical.value, tf.int32)
        counts = tf.math.unsorted_segment_sum(tf.ones_like(typical), typical, len(self.stems))
        is_typical = tf.reduce_any(said[..., None] == tf.gather(typical, concept)[:, None, None], 3)
        is_typical &= (tf.gather(counts + self._counts, said) <= int(self._most)) & (said != PAD)
        is_typical &= tf.pad(
            tf.gather(self._is_article, tokens[..., 1:-1]), [[0, 0], [0, 0], [2, 0]]
        )
        return tf.reduce_any(tf.reshape(found, tf.shape(codes)) | is_typical, axis=2)
