"""The highlight detector of Zeng et al., section 5."""

from typing import Any

import keras
import tensorflow as tf

from vtg_tf.models.layers.bidirectional import BidirectionalLSTM
from vtg_tf.models.layers.core import dense
from vtg_tf.models.layers.pooling import Clips, masked_mean
from vtg_tf.models.layers.projection import FeatureProjection
from vtg_tf.models.network import Network


class HighlightDetector(Network):
    """A bidirectional LSTM that says, for each clip, whether it belongs to the highlight.

    >>> detector = HighlightDetector(feature_width=8, hidden_size=16)
    >>> detector(Clips(tf.ones([2, 5, 8]), tf.constant([5, 3]))).shape
    TensorShape([2, 5])

    Args:
        feature_width: The width of the backbone's features.
        hidden_size: The width of projected clips, and of each direction's state.
        dropout: On the LSTM's outputs.
        feature_dropout: On the backbone's features.
    """

    def __init__(
        self,
        *,
        feature_width: int,
        hidden_size: int = 256,
        dropout: float = 0.5,
        feature_dropout: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, **options)
        policy = self.dtype_policy
        self.projection = FeatureProjection(
            feature_width, hidden_size, dropout=feature_dropout, dtype=policy
        )
        self.lstm = BidirectionalLSTM(hidden_size, hidden_size, dtype=policy)
        self.dropout = keras.layers.Dropout(dropout, dtype=policy)
        self.classifier = dense(2 * hidden_size, 1, dtype=policy)
        self.built = True

    def call(self, clips: Clips, training: bool = False) -> tf.Tensor:
        """float32 logits `[batch, clips]`, for `clips` `[batch, clips, feature_width]`."""
        hidden = self.lstm(self.projection(clips, training=training))
        logits = self.classifier(self.dropout(hidden, training=training))
        return tf.cast(logits[..., 0], tf.float32)

    def batch_loss(self, batch: Any, *, training: bool = False) -> tf.Tensor:
        """For a batch of `pipelines.highlight_batches`."""
        return self.cross_entropy(*batch, training=training)

    def cross_entropy(
        self, clips: Clips, labels: tf.Tensor, *, training: bool = False
    ) -> tf.Tensor:
        """`[batch]`: each video's mean binary loss, against float32 `labels` `[batch, clips]`."""
        losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, self(clips, training=training))
        return masked_mean(losses, clips.count)
