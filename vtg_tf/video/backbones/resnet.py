"""timm's ResNets (He et al. 2016): plain, wide and "d". The weights give the layout."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import IMAGENET_MEAN, IMAGENET_STD, Conv, imagenet_input, pad

_EPSILON = 1e-5


class ResNet(keras.Model):
    """Maps uint8 `[batch, 1, size, size, 3]` to the mean of the last stage, `[batch, width]`.

    `mean` and `std` standardise each channel, on a scale from 0 to 1.
    """

    def __init__(
        self,
        weights: Checkpoint,
        *,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
        dtype: str = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.mean, self.std = mean, std
        stem = [("conv1", "bn1")]
        if "conv1.0.weight" in weights.names:
            stem = [("conv1.0", "conv1.1"), ("conv1.3", "conv1.4"), ("conv1.6", "bn1")]
        self.stem = [
            Conv(*_fold_norm(weights, *names), stride=1 if index else 2, dtype=dtype)
            for index, names in enumerate(stem)
        ]
        self.blocks = [
            _Block(weights, f"layer{stage}.{i}", stride=1 if i or stage == 1 else 2, dtype=dtype)
            for stage in (1, 2, 3, 4)
            for i in range(weights.count(f"layer{stage}"))
        ]
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        x = imagenet_input(pictures, self.compute_dtype, mean=self.mean, std=self.std)
        for conv in self.stem:
            x = conv(x)
        x = tf.nn.max_pool2d(pad(x, [1, 1]), 3, 2, "VALID")  # After a ReLU, zeros never win.
        for block in self.blocks:
            x = block(x)
        return tf.reduce_mean(tf.cast(x, tf.float32), axis=[1, 2])


class _Block(keras.layers.Layer):
    """A basic or a bottleneck block. Its first 3x3 convolution takes the stride."""

    def __init__(self, weights: Checkpoint, at: str, *, stride: int, dtype: str) -> None:
        super().__init__(dtype=dtype)
        depth = 3 if f"{at}.conv3.weight" in weights.names else 2
        self.convs = [
            Conv(
                *_fold_norm(weights, f"{at}.conv{number}", f"{at}.bn{number}"),
                stride=stride if number == depth - 1 else 1,
                relu=number < depth,
                dtype=dtype,
            )
            for number in range(1, depth + 1)
        ]
        averages = f"{at}.downsample.2.weight" in weights.names  # "d" pools in place of a stride.
        self.pool = stride if averages else 1
        conv, norm = (f"{at}.downsample.{index + averages}" for index in (0, 1))
        self.shortcut = None
        if f"{conv}.weight" in weights.names:
            folded = _fold_norm(weights, conv, norm)
            self.shortcut = Conv(*folded, stride=stride // self.pool, relu=False, dtype=dtype)
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        skipped = tf.nn.avg_pool2d(x, self.pool, self.pool, "SAME") if self.pool > 1 else x
        if self.shortcut is not None:
            skipped = self.shortcut(skipped)
        for conv in self.convs:
            x = conv(x)
        return tf.nn.relu(x + skipped)


def _fold_norm(weights: Checkpoint, conv: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
    """The weight and bias of one convolution that does the work of `conv` and its batch norm."""
    weight = weights.read(f"{conv}.weight", [None] * 4)
    scale, shift, mean, variance = (
        weights.read(f"{norm}.{name}", weight.shape[:1])
        for name in ("weight", "bias", "running_mean", "running_var")
    )
    scale = scale / np.sqrt(variance + _EPSILON)
    return weight * scale[:, None, None, None], shift - mean * scale
