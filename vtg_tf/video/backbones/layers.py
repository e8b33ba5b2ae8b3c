"""Frozen layers that are born with their weights, so that no time goes on random ones."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.catalog import IMAGENET_MEAN, IMAGENET_STD


def frozen(value: np.ndarray, dtype: str) -> keras.Variable:
    """A variable that holds `value` and is not trained."""
    return keras.Variable(tf.cast(value, dtype), dtype=dtype, trainable=False)


def imagenet_input(
    pictures: tf.Tensor,
    dtype: str,
    *,
    mean: Sequence[float] = IMAGENET_MEAN,
    std: Sequence[float] = IMAGENET_STD,
) -> tf.Tensor:
    """Standardises uint8 `[batch, 1, size, size, 3]` to `[batch, size, size, 3]`, as timm does."""
    scaled = tf.cast(pictures[:, 0], tf.float32) / 255
    return tf.cast((scaled - tuple(mean)) / tuple(std), dtype)


class Linear(keras.layers.Layer):
    """Maps `[rows, in]` to `[rows, out]`. `weight` is `[out, in]`, as PyTorch stores it.

    With flat rows, TensorFlow fuses the product, the bias and the activation into one kernel.
    """

    def __init__(
        self,
        weight: np.ndarray,
        bias: np.ndarray,
        *,
        activation: Callable[[tf.Tensor], tf.Tensor] | None = None,
        dtype: str,
    ) -> None:
        super().__init__(dtype=dtype)
        self.weight = frozen(weight, dtype)
        self.bias = frozen(bias, dtype)
        self.activation = activation
        self.built = True

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        rows = tf.nn.bias_add(tf.matmul(rows, self.weight.value, transpose_b=True), self.bias.value)
        return self.activation(rows) if self.activation else rows


class Conv(keras.layers.Layer):
    """A 2-D or 3-D convolution over channels-last input, padded evenly as in PyTorch.

    `weight` is `[out, in, *window]`.
    """

    def __init__(
        self,
        weight: np.ndarray,
        bias: np.ndarray,
        *,
        stride: int = 1,
        relu: bool = True,
        dtype: str,
    ) -> None:
        super().__init__(dtype=dtype)
        self.kernel = frozen(np.moveaxis(weight, (1, 0), (-2, -1)), dtype)
        self.bias = frozen(bias, dtype)
        self.stride = stride
        self.relu = relu
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        padding = "SAME"
        if self.stride > 1:  # "SAME" would pad one side only.
            x, padding = pad(x, [side // 2 for side in self.kernel.shape[:-2]]), "VALID"
        x = tf.nn.convolution(x, self.kernel.value, self.stride, padding)
        x = tf.nn.bias_add(x, self.bias.value)
        return tf.nn.relu(x) if self.relu else x


def pad(x: tf.Tensor, widths: Sequence[int]) -> tf.Tensor:
    """Adds `widths` zeros to both ends of each axis between the batch and the channels."""
    return tf.pad(x, [(width, width) for width in (0, *widths, 0)]) if any(widths) else x
