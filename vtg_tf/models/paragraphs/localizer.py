"""Event localisation (Xiong et al., section 3.2): importance, then watershed grouping."""

from typing import Any

import keras
import tensorflow as tf

from vtg_tf.models.layers.bidirectional import BidirectionalLSTM
from vtg_tf.models.layers.core import dense, setting
from vtg_tf.models.layers.pooling import Clips, masked_mean, pool_fixed
from vtg_tf.models.layers.projection import FeatureProjection
from vtg_tf.models.network import Network
from vtg_tf.models.paragraphs.events import Candidates, Events, suppress_overlaps
from vtg_tf.models.paragraphs.watershed import smooth, watershed

_MAX_IOU = 0.9


class EventLocalizer(Network):
    """Proposes the parts of a video that may deserve a sentence.

    Described events cover nearly all of a video, so knowing that a snippet is inside one says
    little. The network also predicts whether an event starts or ends with the snippet, and the
    importance dips between two snippets where one does.

    Args:
        feature_width: The width of the backbone's features.
        hidden_size: The width of projected snippets, and of each direction's state.
        rows_per_snippet: How many feature rows are pooled into one snippet.
        max_candidates: The most that a video gets.
        dropout: On the LSTM's outputs.
        feature_dropout: On the backbone's features.

    Attributes:
        sigma: How far the importance is smoothed, in snippets. It is saved with the weights.
    """

    def __init__(
        self,
        *,
        feature_width: int,
        hidden_size: int = 256,
        rows_per_snippet: int = 1,
        max_candidates: int = 100,
        dropout: float = 0.5,
        feature_dropout: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, **options)
        policy = self.dtype_policy
        self.rows_per_snippet, self.max_candidates = rows_per_snippet, max_candidates
        self.projection = FeatureProjection(
            feature_width, hidden_size, dropout=feature_dropout, dtype=policy
        )
        self.lstm = BidirectionalLSTM(2 * hidden_size, hidden_size, dtype=policy)
        self.dropout = keras.layers.Dropout(dropout, dtype=policy)
        self.classifier = dense(2 * hidden_size, 3, dtype=policy)
        self.sigma = setting(self, "sigma", 0.0)
        self.built = True

    def call(self, rows: tf.Tensor, num_rows: tf.Tensor) -> Candidates:
        """At least one candidate for each video of `rows` `[batch, rows, feature_width]`."""
        snippets = pool_fixed(rows, num_rows, self.rows_per_snippet)
        spans, confidence, count = tf.map_fn(
            lambda video: self._group(video[0][: video[1]]),
            (tf.sigmoid(self.logits(snippets)), snippets.count),
            fn_output_signature=(tf.int32, tf.float32, tf.int32),
        )
        most = tf.reduce_max(count)
        spans = tf.minimum(spans[:, :most] * self.rows_per_snippet, num_rows[:, None, None])
        events = Events(tf.ensure_shape(spans, [None, None, 2]), count)
        return Candidates(events, tf.ensure_shape(confidence[:, :most], [None, None]))

    def logits(self, snippets: Clips, *, training: bool = False) -> tf.Tensor:
        """float32 `[batch, snippets, 3]`: is it inside an event, an event's first, or its last?"""
        values = self.projection(snippets, training=training).values
        change = tf.abs(values - tf.concat([values[:, :1], values[:, :-1]], axis=1))
        hidden = self.lstm(Clips(tf.concat([values, change], axis=2), snippets.count))
        return tf.cast(self.classifier(self.dropout(hidden, training=training)), tf.float32)

    def batch_loss(self, batch: Any, *, training: bool = False) -> tf.Tensor:
        """For a batch of `pipelines.paragraph_batches`."""
        rows, num_rows, story = batch
        return self.cross_entropy(rows, num_rows, story.events, training=training)

    def cross_entropy(
        self, rows: tf.Tensor, num_rows: tf.Tensor, events: Events, *, training: bool = False
    ) -> tf.Tensor:
        """`[batch]`: each video's mean binary loss, given its true `events`."""
        snippets = pool_fixed(rows, num_rows, self.rows_per_snippet)
        first = events.spans[:, None, :, 0] // self.rows_per_snippet
        last = (events.spans[:, None, :, 1] - 1) // self.rows_per_snippet
        time = tf.range(tf.shape(snippets.values)[1])[:, None]
        facts = [(first <= time) & (time <= last), tf.equal(time, first), tf.equal(time, last)]
        labels = tf.reduce_any(tf.stack(facts, axis=3) & events.mask()[:, None, :, None], axis=2)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(
            tf.cast(labels, tf.float32), self.logits(snippets, training=training)
        )
        return masked_mean(tf.reduce_sum(losses, axis=2), snippets.count)

    def _group(self, probabilities: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """One video's `[snippets, 3]` to its padded spans, in snippets, confidences and count."""
        inside, starts, ends = tf.unstack(probabilities, num=3, axis=1)
        size = tf.size(inside)
        # Even positions are snippets, and odd ones the seams between them.
        cut = tf.maximum(ends[:-1], starts[1:])
        seams = tf.pad(tf.minimum(inside[:-1], inside[1:]) * (1 - cut), [[0, 1]])
        importance = tf.reshape(tf.stack([inside, seams], axis=1), [-1])[:-1]
        spans = (watershed(smooth(importance, 2 * self.sigma)) + 1) // 2
        spans = tf.concat([[[0, size]], tf.boolean_mask(spans, spans[:, 0] < spans[:, 1])], axis=0)
        codes = tf.sort(tf.unique(spans[:, 0] * (size + 1) + spans[:, 1]).y)  # In time order.
        start, end = codes // (size + 1), codes % (size + 1)

        def sums(values: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
            running = tf.pad(tf.cumsum(values), [[1, 0]])
            return tf.gather(running, stop) - tf.gather(running, start)

        # How likely the span is to be one whole event: its ends are ends, and it holds no cut.
        uncut = tf.exp(sums(tf.math.log1p(-0.9 * cut), end - 1))
        mean_inside = sums(inside, end) / tf.cast(end - start, tf.float32)
        confidence = tf.gather(starts, start) * tf.gather(ends, end - 1) * mean_inside * uncut
        spans = tf.stack([start, end], axis=1)
        kept = tf.sort(
            suppress_overlaps(spans, confidence, max_iou=_MAX_IOU, limit=self.max_candidates)
        )
        padded = tf.pad(kept, [[0, self.max_candidates - tf.size(kept)]])
        return tf.gather(spans, padded), tf.gather(confidence, padded), tf.size(kept)
