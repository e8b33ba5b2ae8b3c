"""What a stretch of video is about: the narrowest concept that is likely enough."""

import dataclasses
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.models.concepts.scorer import TOPICS, ConceptScorer
from vtg_tf.models.layers import on_real_clips
from vtg_tf.models.pooling import Clips, masked_mean
from vtg_tf.text.concepts import NO_PARENT, Role

_OWN_WEIGHT = 2.0  # A concept's own probability counts this much more than its descendants'.
_BLANK_SHARE = 0.5
_BEST_ROWS = 3  # The power of the mean by which the best-matching rows count most.


class Seen(NamedTuple):
    """What each example of a batch shows."""

    subject: tf.Tensor  # int32 [batch]: a place in the list of concepts
    confidence: tf.Tensor  # [batch]: the chance that the subject is right; 0 for a blank picture
    shares: tf.Tensor  # [batch, concepts]: each one's probability, with its descendants'
    worth: tf.Tensor  # [batch, concepts]: what `subject` maximises
    match: tf.Tensor  # [batch, clips]: each clip's cosine with the subject; 0 at the padding
    evidence: tf.Tensor  # [batch, 3]: what `confidence` is computed from


@dataclasses.dataclass(frozen=True, kw_only=True)
class SubjectFinder:
    """Trades being specific against being right, as Deng et al. 2012 hedge their bets.

    A concept is worth its probability times the information that naming it gives. So a video
    whose frames waver between the shot put and the discus is said to show a throwing event.

    Attributes:
        scorer: Gives the probabilities.
        specificity: The power of the information. The higher, the less it backs off.
        aside_weight: What a talking head or a title card is worth, as a share of a subject.
        calibration: The weights of `Seen.evidence` in the confidence's logit, and then its bias.
    """

    scorer: ConceptScorer
    specificity: float = 1.0
    aside_weight: float = 0.5
    calibration: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)

    def __call__(self, clips: Clips) -> Seen:
        """For backbone features `[batch, clips, feature_width]`."""
        scorer = self.scorer
        own = scorer.pooled(clips)
        shares = scorer.with_descendants(own)
        worth = (shares + _OWN_WEIGHT * own) * self._information() ** self.specificity
        blanks = scorer.have(Role.BLANK).astype(np.float32)
        blank = tf.reduce_sum(own * blanks, axis=1, keepdims=True) > _BLANK_SHARE
        told = scorer.have(Role.SUBJECT) + self.aside_weight * scorer.have(Role.ASIDE)
        worth *= tf.where(blank, blanks, told.astype(np.float32))
        subject = tf.argmax(worth, axis=1, output_type=tf.int32)

        branch = own * scorer.with_ancestors(tf.one_hot(subject, len(scorer.concepts)))
        meaning = tf.math.l2_normalize(branch @ scorer.table(), axis=1)
        unit = on_real_clips(lambda rows: tf.math.l2_normalize(rows, axis=1), clips)
        match = tf.linalg.matvec(unit.values, meaning)

        parents = np.array([concept.parent for concept in scorer.concepts], np.int32)
        broader = np.where(parents == NO_PARENT, np.arange(len(parents), dtype=np.int32), parents)
        share, family = (
            tf.math.log(tf.gather(shares, place, batch_dims=1) + 1e-6)
            for place in (subject, tf.gather(broader, subject))
        )
        best = masked_mean(tf.nn.relu(match) ** _BEST_ROWS, clips.count) ** (1 / _BEST_ROWS)
        evidence = tf.stack([share, family, 100 * best], axis=1)
        *weights, bias = self.calibration
        confidence = tf.sigmoid(tf.linalg.matvec(evidence, weights) + bias)
        return Seen(subject, tf.where(blank[:, 0], 0.0, confidence), shares, worth, match, evidence)

    def _information(self) -> tf.Tensor:
        """`[concepts]`: minus the log of how often each is filmed, its descendants included."""
        odds = np.exp(self.scorer.log_commonness) * self.scorer.have(*TOPICS)
        often = self.scorer.with_descendants(tf.constant(odds[None] / odds.sum(), tf.float32))[0]
        return -tf.math.log(tf.clip_by_value(often, 1e-9, 0.9))
