"""What a stretch of video is about: the narrowest concept that is likely enough."""

import dataclasses
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.grounded.networks.scorer import TOPICS, ConceptScorer
from vtg_tf.models.layers.core import on_real_clips
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Serializable
from vtg_tf.text.concepts import NO_PARENT, Role

_OWN_WEIGHT = 2.0  # A concept's own probability counts this much more than its descendants'.
_RIVAL_WEIGHT = 2.25  # What it loses for the share of its likeliest sibling.
_BLANK_SHARE = 0.5
_ENOUGH_ROWS = 32  # More than these make the subject no surer.


class VideoConcepts(NamedTuple):
    """What each example of a batch shows."""

    subject: tf.Tensor  # int32 [batch]: an index in the list of concepts
    confidence: tf.Tensor  # [batch]: the chance that the subject is right; 0 for a blank picture
    shares: tf.Tensor  # [batch, concepts]: each one's probability, with its descendants'
    worth: tf.Tensor  # [batch, concepts]: what `subject` maximises
    match: tf.Tensor  # [batch, clips]: each clip's cosine with the subject; 0 at the padding
    embedding: tf.Tensor  # [batch, width]: the subject's, with its likely descendants'


@dataclasses.dataclass(frozen=True, kw_only=True)
class SubjectFinder(Serializable):
    """Trades being specific against being right, as Deng et al. 2012 hedge their bets.

    A concept is worth its probability times the information that naming it gives. So a video
    whose frames waver between the shot put and the discus is said to show a throwing event.
    The confidence is a logistic regression on the log of the subject's worth, its best match, the
    log of the number of rows, and its commonness.

    Attributes:
        scorer: Gives the probabilities.
        specificity: The power of the information. The higher, the less it backs off.
        aside_weight: What a talking head or a title card is worth, as a share of a subject.
        calibration: The evidence's weights in the confidence's logit, and then its bias.
    """

    scorer: ConceptScorer
    specificity: float = 1.0
    aside_weight: float = 0.5
    calibration: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 0.0)

    def __call__(self, clips: Clips) -> VideoConcepts:
        """For backbone features `[batch, clips, feature_width]`."""
        scorer = self.scorer
        own = scorer.pooled(clips)
        shares = scorer.with_descendants(own)
        contested = _RIVAL_WEIGHT * self._likeliest_sibling(shares) / (shares + 1e-9)
        worth = (shares + (_OWN_WEIGHT - contested) * own) * self._information() ** self.specificity
        blanks = scorer.have(Role.BLANK).astype(np.float32)
        blank = tf.reduce_sum(own * blanks, axis=1, keepdims=True) > _BLANK_SHARE
        told = scorer.have(Role.SUBJECT) + self.aside_weight * scorer.have(Role.ASIDE)
        worth *= tf.where(blank, blanks, told.astype(np.float32))
        subject = tf.argmax(worth, axis=1, output_type=tf.int32)

        branch = own * scorer.with_ancestors(tf.one_hot(subject, len(scorer.concepts)))
        meaning = tf.math.l2_normalize(branch @ scorer.table(), axis=1)
        unit = on_real_clips(lambda rows: tf.math.l2_normalize(rows, axis=1), clips)
        match = tf.linalg.matvec(unit.values, meaning)

        evidence = tf.stack(
            [
                tf.math.log(tf.reduce_max(worth, axis=1) + 1e-6),
                100 * tf.reduce_max(tf.nn.relu(match), axis=1),
                tf.math.log(tf.cast(tf.clip_by_value(clips.count, 1, _ENOUGH_ROWS), tf.float32)),
                tf.gather(np.array([c.commonness for c in scorer.concepts], np.float32), subject),
            ],
            axis=1,
        )
        *weights, bias = self.calibration
        confidence = tf.sigmoid(tf.linalg.matvec(evidence, weights) + bias)
        return VideoConcepts(
            subject, tf.where(blank[:, 0], 0.0, confidence), shares, worth, match, meaning
        )

    def _likeliest_sibling(self, shares: tf.Tensor) -> tf.Tensor:
        """`[batch, concepts]`: the greatest of `shares` among each one's siblings."""
        parents = np.array([concept.parent for concept in self.scorer.concepts], np.int32)
        families = np.where(parents == NO_PARENT, np.arange(len(parents)) + len(parents), parents)
        families = tf.constant(families, tf.int32)

        def greatest(values: tf.Tensor) -> tf.Tensor:
            found = tf.math.unsorted_segment_max(tf.transpose(values), families, 2 * len(parents))
            return tf.transpose(tf.gather(found, families))

        first = greatest(shares)
        # A hair's breadth for each index parts siblings that tie.
        ranked = tf.cast(shares, tf.float64) + tf.range(len(parents), dtype=tf.float64) * 1e-15
        leads = ranked >= greatest(ranked)
        return tf.where(leads, greatest(tf.where(leads, 0.0, shares)), first)

    def _information(self) -> tf.Tensor:
        """`[concepts]`: minus the log of how often each is filmed, its descendants included."""
        odds = np.exp(self.scorer.log_commonness) * self.scorer.have(*TOPICS)
        often = self.scorer.with_descendants(tf.constant(odds[None] / odds.sum(), tf.float32))[0]
        return -tf.math.log(tf.clip_by_value(often, 1e-9, 0.9))
