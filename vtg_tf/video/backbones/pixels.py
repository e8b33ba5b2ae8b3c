"""The frame itself as features, for demos and tests. It has no weights."""

import keras
import tensorflow as tf


class Pixels(keras.Model):
    """Flattens uint8 `[batch, 1, 12, 12, 3]` to `[batch, 432]`, from -0.5 to 0.5."""

    def __init__(self) -> None:
        super().__init__(dtype="float32")
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        flat = tf.reshape(pictures, [-1, pictures.shape[1:].num_elements()])
        return tf.cast(flat, tf.float32) / 255 - 0.5
