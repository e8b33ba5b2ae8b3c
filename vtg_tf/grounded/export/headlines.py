"""Headlines and tags as string operations, so that a server writes the same ones."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from vtg_tf.grounded.networks.scorer import ConceptScorer
from vtg_tf.grounded.networks.subject import VideoConcepts
from vtg_tf.text.concepts import NO_PARENT, Concept, Role, lineage, stems
from vtg_tf.text.headlines import SHORTENINGS, has_room_for_a_setting, shortened
from vtg_tf.text.minor_words import MINOR_WORDS

MAX_TAGS = 10

_SURE_OF_SETTING = 0.7
_LEAST_TAG_SHARE = 0.15
_LEAST_RIVAL_SHARE = 0.08
_RIVALS = 8


def of_captions(captions: tf.Tensor) -> tf.Tensor:
    """The headline form of lower-case sentences with no full stop. It only leaves words out."""
    for pattern, replacement in SHORTENINGS:
        captions = tf.strings.regex_replace(captions, pattern, replacement)
    return title_case(captions)


def title_case(texts: tf.Tensor) -> tf.Tensor:
    """Strings of any shape, with their words capitalised. One such as "iPhone" is left as it is."""
    words = tf.strings.split(tf.reshape(texts, [-1]))
    flat = words.values
    head, tail = (tf.strings.substr(flat, *at, unit="UTF8_CHAR") for at in ((0, 1), (1, 2**20)))
    minor = tf.strings.regex_full_match(flat, "|".join(sorted(MINOR_WORDS)))
    first = tf.range(tf.size(flat, tf.int64)) == tf.gather(words.row_starts(), words.value_rowids())
    last = tf.range(tf.size(flat, tf.int64)) + 1 == tf.gather(
        words.row_limits(), words.value_rowids()
    )
    stays = (minor & ~first & ~last) | tf.strings.regex_full_match(flat, r".*\p{Lu}.*")
    cased = words.with_values(tf.where(stays, flat, tf.strings.upper(head, "utf-8") + tail))
    return tf.reshape(tf.strings.reduce_join(cased, axis=1, separator=" "), tf.shape(texts))


def without_gaps(texts: tf.Tensor, count: int) -> tf.Tensor:
    """`[batch, count]`: the strings of `texts` `[batch, n]` that are not empty, then empty ones."""
    return tf.ragged.boolean_mask(texts, texts != "").to_tensor("", shape=[None, count])


class ConceptTexts:
    """Writes about a batch of videos in the words of `scorer`'s concepts."""

    def __init__(self, scorer: ConceptScorer) -> None:
        concepts = scorer.concepts
        self._scorer = scorer
        self._names = tf.constant([concept.name for concept in concepts])
        self._phrases = tf.constant([shortened(concept.sentence) for concept in concepts])
        self._acts = np.array([shortened(c.sentence) not in (c.sentence, c.name) for c in concepts])
        self._parents = np.array([concept.parent for concept in concepts], np.int32)
        self._settings = _named_settings(concepts)
        settings = [stems(concepts[index].sentence) for index in self._settings]
        roomy = (
            stems(c.sentence) if has_room_for_a_setting(c.sentence) else None for c in concepts
        )
        fits = [[said is not None and not said & where for where in settings] for said in roomy]
        self._fits = tf.constant(np.array(fits, bool))

    def headline(self, video: VideoConcepts) -> tf.Tensor:
        """`[batch]`: the subject's phrase, and then its setting if that is sure and is news."""
        return title_case(self._with_setting(video))

    def vague_headline(self, video: VideoConcepts) -> tf.Tensor:
        """`[batch]`: one that claims nothing but a sure setting."""
        setting, is_sure = self._setting(video)
        where = tf.where(is_sure, tf.gather(self._phrases, setting), "from a video")
        return title_case("a scene " + where)

    def alternatives(self, video: VideoConcepts) -> tuple[tf.Tensor, tf.Tensor]:
        """Headlines for the subject, its parent and its likely rivals; and for less likely ones.

        Each is `[batch, n]`, and holds some empty strings.
        """
        count = min(_RIVALS + 1, len(self._parents))
        worth, rivals = (x[:, 1:] for x in tf.math.top_k(video.worth, count))
        likely = tf.gather(video.shares, rivals, batch_dims=1) >= _LEAST_RIVAL_SHARE
        parent = tf.gather(self._parents, video.subject)
        own = [
            self._with_setting(video),
            tf.where(parent == NO_PARENT, "", tf.gather(self._phrases, tf.maximum(parent, 0))),
        ]
        others = title_case(tf.where(worth > 0, tf.gather(self._phrases, rivals), ""))
        best = tf.concat([title_case(tf.stack(own, axis=1)), tf.where(likely, others, "")], axis=1)
        return best, tf.where(likely, "", others)

    def tags(self, video: VideoConcepts) -> tf.Tensor:
        """`[batch, MAX_TAGS]`, best first, and then empty strings.

        The subject leads, and the broader concepts that hold it follow. Then come other likely
        subjects, the setting, and the subject's phrase: all that `headline` can say.
        """
        scorer = self._scorer
        holds_it = scorer.with_descendants(tf.one_hot(video.subject, len(self._parents)))
        likely = (video.shares >= _LEAST_TAG_SHARE) & scorer.have(Role.SUBJECT)
        rank = tf.where(
            holds_it > 0, 1 + scorer.with_ancestors(holds_it), tf.where(likely, video.shares, 0.0)
        )
        rank, indices = tf.math.top_k(rank, min(MAX_TAGS - 2, len(self._parents)))
        setting, is_sure = self._setting(video)
        acts, phrase = (tf.gather(table, video.subject) for table in (self._acts, self._phrases))
        named = tf.where(rank > 0, tf.gather(self._names, indices), "")
        last = [tf.where(is_sure, tf.gather(self._names, setting), ""), tf.where(acts, phrase, "")]
        return without_gaps(tf.concat([named, tf.stack(last, axis=1)], axis=1), MAX_TAGS)

    def _with_setting(self, video: VideoConcepts) -> tf.Tensor:
        phrase = tf.gather(self._phrases, video.subject)
        if not len(self._settings):
            return phrase
        setting, is_sure = self._setting(video)
        column = tf.searchsorted(self._settings, setting)
        fits = tf.gather(tf.gather(self._fits, video.subject), column, batch_dims=1)
        return tf.where(is_sure & fits, phrase + " " + tf.gather(self._phrases, setting), phrase)

    def _setting(self, video: VideoConcepts) -> tuple[tf.Tensor, tf.Tensor]:
        """The narrowest setting that is sure, and whether there is one."""
        if not len(self._settings):
            return video.subject, tf.zeros_like(video.subject, tf.bool)
        shares = tf.gather(video.shares, self._settings, axis=1)
        sure = (shares >= _SURE_OF_SETTING) & (video.confidence[:, None] > 0)
        narrowest = tf.argmin(tf.where(sure, shares, 2.0), axis=1)
        return tf.gather(self._settings, narrowest), tf.reduce_any(sure, axis=1)


def _named_settings(concepts: Sequence[Concept]) -> np.ndarray:
    """The indices of the settings worth naming: not the broadest, such as "indoors"."""
    settings = [index for index, concept in enumerate(concepts) if concept.role is Role.SETTING]
    broadest = {above for index in settings for above in list(lineage(concepts, index))[1:][-1:]}
    return np.array([index for index in settings if index not in broadest], np.int32)
