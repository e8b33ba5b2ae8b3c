"""From a backbone's features to a network's own width."""

from typing import Any

import keras
import numpy as np

from vtg_tf.models.layers.core import dense, on_real_clips, setting
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.serialization import Layer


def spread(variance: np.ndarray) -> np.ndarray:
    """`[width]`: what standardising divides each dimension by.

    The floor keeps a dimension that hardly varies in training from exploding in use.
    """
    return np.sqrt(variance + 0.1 * variance.mean() + 1e-12)


class FeatureProjection(Layer):
    """Standardises backbone features and maps them to `size`.

    Outside training this is affine, so it may come before pooling or after it.
    """

    def __init__(self, width: int, size: int, *, dropout: float, **options: Any) -> None:
        super().__init__(autocast=False, **options)
        self.mean = setting(self, "mean", np.zeros(width))
        self.scale = setting(self, "scale", np.ones(width))
        # Neighbouring clips are alike, so a dimension is dropped from a whole video at once.
        self.dropout = keras.layers.SpatialDropout1D(dropout, dtype="float32")
        self.linear = dense(width, size, dtype=self.dtype_policy)
        self.built = True

    def adapt(self, mean: np.ndarray, variance: np.ndarray) -> None:
        """Takes the training features' statistics, each `[width]`."""
        self.mean.assign(mean)
        self.scale.assign(1 / spread(variance))

    def unstandardise(self, values: np.ndarray) -> np.ndarray:
        """The features `[..., width]` that reach the linear map as `values`."""
        return self.mean.numpy() + values / self.scale.numpy()

    def call(self, clips: Clips, training: bool = False) -> Clips:
        """`[batch, clips, width]` to `[batch, clips, size]`."""
        values = self.dropout((clips.values - self.mean) * self.scale, training=training)
        return on_real_clips(self.linear, Clips(values, clips.count))
