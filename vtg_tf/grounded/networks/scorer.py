"""How likely each concept is in a frame, by the backbone's own match of pictures and words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.grounded.networks.hints import Hints
from vtg_tf.models.layers.core import on_real_clips, setting
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.network import Network
from vtg_tf.models.serialization import LIST_KINDS, ListKind
from vtg_tf.text.concepts import Concept, Role, as_json, from_json, lineage

LIST_KINDS["concepts"] = ListKind(Concept, as_json, from_json)

TOPICS = (Role.SUBJECT, Role.ASIDE, Role.BLANK)
"""These compete for one share of probability. Settings have their own, and so have people."""

_RIVALS = (TOPICS, (Role.SETTING,), (Role.PERSON,))
_HINTS = (6, 2, 1)  # How many hints each of `_RIVALS` gives.
_LEAST_LIKENESS = 0.2  # With the mean frame. Real frames have 0.4 or more, and random rows 0.
_NO_PICTURE = 0.2  # The cosine with the blanks that such a row is given.


class ConceptScorer(Network):
    """A softmax over the cosines of a frame with the concepts. Nothing in it is trained.

    Two things correct it. A concept's prior, its mean probability over many frames, is partly
    divided out: a few concepts lie near every picture, and would win everywhere. And a common
    concept is favoured over a rare one that looks like it.

    Args:
        concepts: The tree of concepts.
        feature_width: The width of the backbone's features.
        sharpness: The inverse of the softmax's temperature.
        prior_weight: How much of each prior is divided out.
        commonness_weight: What one step of `Concept.commonness` adds to a logit.

    Attributes:
        embeddings: float16 `[concepts, feature_width]`: the text tower's, of unit length.
        log_priors: `[concepts]`.
        mean_frame: `[feature_width]`, of unit length. A row far from it is no picture at all.
    """

    def __init__(
        self,
        concepts: Sequence[Concept],
        *,
        feature_width: int,
        sharpness: float = 100.0,
        prior_weight: float = 0.5,
        commonness_weight: float = 1.2,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, dtype="float32", **options)
        self.concepts = _Fixed(concepts)
        self.sharpness, self.prior_weight = sharpness, prior_weight
        self.embeddings = self.add_weight(
            (len(concepts), feature_width), "zeros", "float16", trainable=False, name="embeddings"
        )
        self.log_priors = setting(self, "log_priors", np.zeros(len(concepts)))
        self.mean_frame = setting(self, "mean_frame", np.zeros(feature_width))
        self.log_commonness = commonness_weight * np.array(
            [c.commonness for c in concepts], np.float32
        )
        self._roles = np.array([concept.role for concept in concepts])
        # An export stores a tensor once, but an array again at each use.
        rivals = np.stack([self.have(*roles) for roles in _RIVALS], axis=1)
        self._rivals = tf.constant(rivals, tf.float32)
        pairs = [(own, above) for own in range(len(concepts)) for above in lineage(concepts, own)]
        self._own, self._above = (tf.constant(x, tf.int32) for x in np.transpose(pairs))
        self.built = True

    def have(self, *roles: Role) -> np.ndarray:
        """bool `[concepts]`: which have one of `roles`."""
        return np.isin(self._roles, roles)

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`: each one's probability among its rivals, for `rows` `[n, width]`."""
        return self.softmax(self.logits(rows))

    def logits(self, rows: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`, for `rows` `[n, width]`."""
        rows = tf.math.l2_normalize(rows, axis=1)
        is_picture = tf.linalg.matvec(rows, self.mean_frame)[:, None] > _LEAST_LIKENESS
        cosines = tf.matmul(rows, self.table(), transpose_b=True)
        cosines = tf.where(
            is_picture, cosines, _NO_PICTURE * np.array(self.have(Role.BLANK), np.float32)
        )
        return self.sharpness * cosines + (
            self.log_commonness - self.prior_weight * self.log_priors
        )

    def table(self) -> tf.Tensor:
        """`embeddings`, in float32."""
        return tf.cast(self.embeddings.value, tf.float32)

    def softmax(self, logits: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`, summing to 1 over the topics, over the settings and over the people."""
        return self._normalised(tf.exp(logits - tf.reduce_max(logits, axis=1, keepdims=True)))

    def pooled(self, clips: Clips) -> tf.Tensor:
        """`[batch, concepts]`: the probabilities for all of each example's `clips` together.

        Roots are averaged and then squared, so that what many frames hint at beats what one
        frame is sure of.
        """
        roots = on_real_clips(lambda rows: tf.sqrt(self(rows)), clips).values
        return self._normalised(tf.square(tf.reduce_sum(roots, axis=1)))

    def with_descendants(self, probabilities: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`: each concept's probability, with those of all narrower ones."""
        each = tf.gather(tf.transpose(probabilities), self._own)
        return tf.transpose(tf.math.unsorted_segment_sum(each, self._above, len(self.concepts)))

    def with_ancestors(self, values: tf.Tensor) -> tf.Tensor:
        """`[n, concepts]`: each concept's value, plus those of all broader ones."""
        each = tf.gather(tf.transpose(values), self._above)
        return tf.transpose(tf.math.unsorted_segment_sum(each, self._own, len(self.concepts)))

    def hints_for(self, clips: Clips) -> Hints:
        """The hints of each example of `clips` `[batch, clips, feature_width]`."""
        return self.hints(self.with_descendants(self.pooled(clips)))

    def hints(self, shares: tf.Tensor) -> Hints:
        """The likeliest topics, settings and person, given `with_descendants`' `shares`."""
        found = [
            tf.math.top_k(shares * self._rivals[:, kind], min(count, len(self.concepts)))
            for kind, count in enumerate(_HINTS)
        ]
        probabilities, concepts = (tf.concat(x, axis=1) for x in zip(*found, strict=True))
        return Hints(concepts, probabilities)

    def _normalised(self, odds: tf.Tensor) -> tf.Tensor:
        return odds / (tf.matmul(odds @ self._rivals, self._rivals, transpose_b=True) + 1e-30)


class _Fixed(Sequence[Concept]):
    """A sequence that Keras does not search for layers, which is slow for thousands of items."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        self._concepts = tuple(concepts)

    def __getitem__(self, index: Any) -> Any:
        return self._concepts[index]

    def __len__(self) -> int:
        return len(self._concepts)
