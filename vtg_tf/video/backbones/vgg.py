"""VGG-16 up to fc7 (Simonyan and Zisserman 2015), from timm's or torchvision's weights."""

import keras
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import Conv, Linear, imagenet_input

# The convolutions between two poolings, by their place in PyTorch's `features`.
_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
_GRID = 7


class Vgg16(keras.Model):
    """Maps uint8 `[batch, 1, 224, 224, 3]` to fc7 after its ReLU, `[batch, 4096]`."""

    def __init__(self, weights: Checkpoint, *, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        channels = 3
        self.stages: list[list[Conv]] = []
        for stage in _STAGES:
            convs = []
            for index in stage:
                weight, bias = weights.affine(f"features.{index}", [None, channels, 3, 3])
                convs.append(Conv(weight, bias, dtype=dtype))
                channels = len(bias)
            self.stages.append(convs)
        if "classifier.0.weight" in weights.names:
            fc6 = weights.affine("classifier.0", [None, channels * _GRID * _GRID])
            fc7 = weights.affine("classifier.3", [None, len(fc6[1])])
        else:  # timm stores them as convolutions.
            fc6 = weights.affine("pre_logits.fc1", [None, channels, _GRID, _GRID])
            fc7 = weights.affine("pre_logits.fc2", [None, len(fc6[1]), 1, 1])
        self.fc6, self.fc7 = (
            Linear(weight.reshape(len(bias), -1), bias, activation=tf.nn.relu, dtype=dtype)
            for weight, bias in (fc6, fc7)
        )
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        x = imagenet_input(pictures, self.compute_dtype)
        for stage in self.stages:
            for conv in stage:
                x = conv(x)
            x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        flat = tf.reshape(tf.transpose(x, [0, 3, 1, 2]), [-1, x.shape[1:].num_elements()])
        return tf.cast(self.fc7(self.fc6(flat)), tf.float32)
