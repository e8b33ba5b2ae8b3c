"""What each scene of a video shows, in the light of what the video is about."""

import dataclasses
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.models.concepts.subject import SubjectFinder
from vtg_tf.models.paragraphs.events import Events
from vtg_tf.models.pooling import Clips
from vtg_tf.text.concepts import Role, lineage

_ROWS = 16  # A longer scene is judged by this many of its rows.
_REACH_SECONDS = 150.0  # A scene counts e times less as context for every so many seconds between.
_LEAST_FIT = 0.02  # What a subject keeps that nothing else in the video shows.
_BLANK_SHARE = 0.5


class Sightings(NamedTuple):
    """What was seen in each of `n` scenes."""

    own: tf.Tensor  # [n, concepts]: each one's probability among its rivals
    shares: tf.Tensor  # [n, concepts]: the same, with its descendants'
    concept: tf.Tensor  # int32 [n]: the one to tell of
    share: tf.Tensor  # [n]: that one's
    is_blank: tf.Tensor  # bool [n]
    confidence: tf.Tensor  # [n]: the finder's, for the scene alone


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sighter:
    """Scores the concepts in each scene, and picks the narrowest one that is likely enough.

    A frame of a skateboarder may look as much like one of a scooter rider. The scenes around it
    decide: a subject gains by the share that its family has in them.

    Attributes:
        finder: Its scorer gives the probabilities.
        rate: Rows a second.
        context_weight: The power of that gain. With 0, each scene is judged alone.
        least: The share that a concept needs. Failing that, the likeliest is picked.
    """

    finder: SubjectFinder
    rate: float
    context_weight: float
    least: float

    def __call__(self, rows: tf.Tensor, scenes: Events) -> Sightings:
        """For the real `scenes` of `rows` `[batch, rows, width]`, video after video."""
        scorer, sample = self.finder.scorer, _sampled(rows, scenes)
        own = self._in_context(scorer.pooled(sample), scenes)
        shares = scorer.with_descendants(own)
        blanks, told = (
            np.float32(scorer.have(*roles)) for roles in ([Role.BLANK], [Role.SUBJECT, Role.ASIDE])
        )
        is_blank = tf.linalg.matvec(own, blanks) > _BLANK_SHARE
        depths = np.float32([len([*lineage(scorer.concepts, n)]) for n in range(len(told))])
        worth = tf.where(shares >= self.least, depths + shares, shares)
        worth *= tf.where(is_blank[:, None], blanks, told)
        concept = tf.argmax(worth, axis=1, output_type=tf.int32)
        share = tf.gather(shares, concept, batch_dims=1)
        return Sightings(own, shares, concept, share, is_blank, self.finder(sample).confidence)

    def _in_context(self, own: tf.Tensor, scenes: Events) -> tf.Tensor:
        scorer, is_subject = self.finder.scorer, self.finder.scorer.have(Role.SUBJECT)
        start, end = tf.unstack(tf.cast(scenes.spans, tf.float32) / self.rate, num=2, axis=2)
        gaps = tf.nn.relu(
            tf.maximum(start[:, None] - end[..., None], start[..., None] - end[:, None])
        )
        seconds = tf.where(scenes.mask(), tf.minimum(end - start, _REACH_SECONDS), 0.0)
        subjects = own * np.float32(is_subject)
        around = scenes.real(
            (tf.exp(-gaps / _REACH_SECONDS) * seconds[:, None]) @ scenes.padded(subjects)
        )
        around = tf.math.divide_no_nan(around, tf.reduce_sum(around, axis=1, keepdims=True))
        family = scorer.with_ancestors(scorer.with_descendants(around))
        family /= scorer.with_ancestors(tf.ones([1, len(is_subject)]))
        gained = subjects * (family + _LEAST_FIT) ** self.context_weight
        before, after = (tf.reduce_sum(x, axis=1, keepdims=True) for x in (subjects, gained))
        return tf.where(is_subject, gained * tf.math.divide_no_nan(before, after), own)


def _sampled(rows: tf.Tensor, scenes: Events) -> Clips:
    """Up to `_ROWS` rows of each real scene, at even steps."""
    start, end = tf.split(scenes.real(scenes.spans), 2, axis=1)
    count = tf.minimum(end - start, _ROWS)
    steps = tf.minimum(tf.range(tf.reduce_max(count)), count - 1)
    places = start + (2 * steps + 1) * (end - start) // (2 * count)
    places += scenes.videos()[:, None] * tf.shape(rows)[1]
    return Clips(tf.gather(tf.reshape(rows, [-1, rows.shape[2]]), places), count[:, 0])
