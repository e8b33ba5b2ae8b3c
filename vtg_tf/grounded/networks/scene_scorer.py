"""What each scene of a video shows, in the light of what the video is about."""

import dataclasses
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.grounded.networks.scorer import TOPICS
from vtg_tf.grounded.networks.subject import SubjectFinder
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.paragraphs.events import Events
from vtg_tf.models.serialization import Serializable
from vtg_tf.text.concepts import NO_PARENT, Role, lineage

_SCENE_ROWS, _VIDEO_ROWS = 16, 256  # A longer one is judged by this many of its rows.
_REACH_SECONDS = 150.0  # A scene counts e times less as context for every so many seconds between.
_BLANK_SHARE = 0.5
_OTHER_KIND_SHARE = 0.6
# A concept's probability is multiplied by its fit, which is 1 for the context's main subject.
_LEAST_FIT = 0.02
_ASIDE_FIT = 0.6
_LEAST_EXPECTED = 0.25  # The share that the asides or the subject need, where nothing is likely.
_DOUBT = 0.04  # What "none of these" counts for, beside those products.


class SceneConcepts(NamedTuple):
    """What was seen in each of `n` scenes."""

    own: tf.Tensor  # [n, concepts]: each one's probability among its rivals
    shares: tf.Tensor  # [n, concepts]: the same, with its descendants'
    concept: tf.Tensor  # int32 [n]: the narrowest topic that is likely enough, or else setting
    is_sure: tf.Tensor  # bool [n]: whether there is one. Each video has such a scene.


@dataclasses.dataclass(frozen=True, kw_only=True)
class SceneScorer(Serializable):
    """Scores the concepts in each scene.

    A frame of a skateboarder may look as much like one of a scooter rider. The scenes around it
    decide: a subject gains by the share that its family has in them. If no scene is then sure of
    the video's subject, the one that shows it best is taken to.

    Attributes:
        finder: Finds the video's subject. Its scorer gives the probabilities.
        rate: Rows a second.
        context_weight: The power of that gain. With 0, each scene is judged alone.
        least: The share that a topic needs.
        least_setting: The share that a setting needs, where no topic has enough.
    """

    finder: SubjectFinder
    rate: float
    context_weight: float
    least: float
    least_setting: float

    def __call__(self, rows: tf.Tensor, scenes: Events) -> tuple[SceneConcepts, tf.Tensor]:
        """Those of the real `scenes`, video after video, and the confidence in each subject.

        Blank scenes have no say in the subject, unless there are no others.
        """
        scorer = self.finder.scorer
        spans, videos = scenes.real(scenes.spans), scenes.videos()
        alone = scorer.pooled(_sampled(rows, spans[:, None], videos, _SCENE_ROWS))
        is_blank = (
            tf.linalg.matvec(alone, np.array(scorer.have(Role.BLANK), np.float32)) > _BLANK_SHARE
        )
        shown = scenes.padded(~is_blank)
        shown |= scenes.mask() & ~tf.reduce_any(shown, axis=1, keepdims=True)
        shown_spans = tf.where(shown[..., None], scenes.spans, 0)
        video = self.finder(
            _sampled(rows, shown_spans, tf.range(tf.size(scenes.count)), _VIDEO_ROWS)
        )

        subject = tf.one_hot(tf.gather(video.subject, videos), alone.shape[1])
        own = self._in_context(alone, scenes) * self._is_credible(alone, subject)
        own = tf.where(is_blank[:, None], alone, self._or_expected(own, subject))
        own = self._with_subject(own, alone, scenes, subject)
        shares = tf.where(  # Who is seen does not change from one scene to the next.
            scorer.have(Role.PERSON), tf.gather(video.shares, videos), scorer.with_descendants(own)
        )
        depths = np.array(
            [len([*lineage(scorer.concepts, n)]) for n in range(shares.shape[1])], np.float32
        )
        is_likely = (shares >= self.least) & scorer.have(*TOPICS)
        is_likely |= (shares >= self.least_setting) & (scorer.have(Role.SETTING) & (depths > 1))
        ranks = depths + (depths.max() + 1) * np.array(scorer.have(*TOPICS), np.float32)
        concept = tf.argmax(tf.where(is_likely, ranks + shares, 0.0), 1, output_type=tf.int32)
        is_sure = tf.reduce_any(is_likely, axis=1)
        return SceneConcepts(own, shares, concept, is_sure), video.confidence

    def _in_context(self, own: tf.Tensor, scenes: Events) -> tf.Tensor:
        scorer = self.finder.scorer
        subjects, asides = (
            np.array(scorer.have(role), np.float32) for role in (Role.SUBJECT, Role.ASIDE)
        )
        start, end = tf.unstack(tf.cast(scenes.spans, tf.float32) / self.rate, num=2, axis=2)
        gaps = tf.maximum(start[:, None] - end[..., None], start[..., None] - end[:, None])
        seconds = tf.where(scenes.mask(), tf.minimum(end - start, _REACH_SECONDS), 0.0)
        weights = tf.exp(-tf.nn.relu(gaps) / _REACH_SECONDS) * seconds[:, None]
        around = tf.square(scenes.real(weights @ scenes.padded(tf.sqrt(own * subjects))))
        family = scorer.with_ancestors(scorer.with_descendants(around))
        family /= scorer.with_ancestors(tf.ones([1, len(subjects)]))
        fit = tf.math.divide_no_nan(family, tf.reduce_max(family, axis=1, keepdims=True))
        odds = own * (subjects * (fit + _LEAST_FIT) ** self.context_weight + asides * _ASIDE_FIT)
        topics = odds / (tf.reduce_sum(odds, axis=1, keepdims=True) + _DOUBT)
        return tf.where(scorer.have(*TOPICS), topics, own)

    def _is_credible(self, alone: tf.Tensor, subject: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`: 0 for another kind of subject, unless the scene alone is sure of it."""
        scorer = self.finder.scorer
        is_root = np.array([concept.parent == NO_PARENT for concept in scorer.concepts])
        kinds = scorer.with_descendants(alone + subject) >= _OTHER_KIND_SHARE
        kinds = (kinds | ~scorer.have(Role.SUBJECT)) & is_root
        return scorer.with_ancestors(tf.cast(kinds, tf.float32))

    def _or_expected(self, own: tf.Tensor, subject: tf.Tensor) -> tf.Tensor:
        """Where nothing is likely, a fair share is enough for the subject or for the asides."""
        scorer = self.finder.scorer
        topics = scorer.have(*TOPICS)
        asides = own * np.array(scorer.have(Role.ASIDE), np.float32)
        branch = own * scorer.with_ancestors(subject)
        totals = [tf.reduce_sum(x, axis=1, keepdims=True) for x in (asides, branch)]
        expected, total = tf.where(totals[0] > totals[1], asides, branch), tf.maximum(*totals)
        best = tf.reduce_max(
            scorer.with_descendants(own) * np.array(topics, np.float32), 1, keepdims=True
        )
        will_do = (best < self.least) & (total >= tf.maximum(_LEAST_EXPECTED, best / 2))
        return tf.where(will_do & topics, tf.math.divide_no_nan(expected, total), own)

    def _with_subject(
        self, own: tf.Tensor, alone: tf.Tensor, scenes: Events, subject: tf.Tensor
    ) -> tf.Tensor:
        scorer = self.finder.scorer
        branch = scorer.with_ancestors(subject)
        share, evidence = (scenes.padded(tf.reduce_sum(x * branch, axis=1)) for x in (own, alone))
        best = tf.argmax(evidence, axis=1, output_type=tf.int32)[:, None]
        is_untold = tf.reduce_max(share, axis=1, keepdims=True) < self.least + 1e-4
        is_taken = scenes.real(is_untold & (tf.range(tf.shape(share)[1]) == best))
        return tf.where(is_taken[:, None] & scorer.have(*TOPICS), subject, own)


def _sampled(rows: tf.Tensor, spans: tf.Tensor, videos: tf.Tensor, most: int) -> Clips:
    """For each of `videos` `[n]`, up to `most` rows evenly through its `spans` `[n, k, 2]`."""
    passed = tf.cumsum(spans[..., 1] - spans[..., 0], axis=1)
    total = passed[:, -1:]
    count = tf.minimum(total, most)
    steps = tf.minimum(tf.range(tf.reduce_max(count)), count - 1)
    steps = (2 * steps + 1) * total // (2 * count)
    span = tf.searchsorted(passed, steps, side="right")
    indices = steps + tf.gather(spans[..., 1] - passed, span, batch_dims=1)
    indices += videos[:, None] * tf.shape(rows)[1]
    return Clips(tf.gather(tf.reshape(rows, [-1, rows.shape[2]]), indices), count[:, 0])
