"""SigLIP's image tower as a Keras model, which can be exported. `tower.vision` has the network."""

import keras
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.tower.vision import VisionTower
from vtg_tf.video.backbones.transformer import TrackedKernels


class SiglipVision(keras.Model):
    """Maps uint8 `[batch, 1, 224, 224, 3]` to unit-length `[batch, 768]`."""

    def __init__(self, weights: Checkpoint, *, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        self._tower = VisionTower(weights, TrackedKernels(self))
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        return self._tower(pictures)
