"""C3D (Tran et al. 2015), from the Keras or PyTorch ports of its Sports-1M weights."""

import re

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import Conv, Linear

_STAGES = (("1",), ("2",), ("3a", "3b"), ("4a", "4b"), ("5a", "5b"))
_GRID = 4
# The ports all keep Caffe's weights, which take BGR from 0 to 255, less Sports-1M's mean.
_MEAN_BGR = (90.0, 98.0, 102.0)


class C3d(keras.Model):
    """Maps uint8 `[batch, 16, 112, 112, 3]` to the layer `last` after its ReLU, `[batch, 4096]`.

    The weights were trained in Caffe, whose last pooling makes 7x7 into 4x4 by padding only the
    bottom and the right. `pad_both_sides` is what some ports do instead, and version 1 did.
    """

    def __init__(
        self,
        weights: Checkpoint,
        *,
        last: str = "fc6",
        pad_both_sides: bool = False,
        dtype: str = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.padding = (int(pad_both_sides), 1)
        channels = 3
        self.stages: list[list[Conv]] = []
        for stage in _STAGES:
            convs = []
            for number in stage:
                weight, bias = _read_layer(weights, f"conv{number}", (channels, 3, 3, 3))
                convs.append(Conv(weight, bias, dtype=dtype))
                channels = len(bias)
            self.stages.append(convs)
        dense = [_read_layer(weights, "fc6", (channels, _GRID, _GRID), flat=True)]
        if last == "fc7":
            dense.append(_read_layer(weights, "fc7", dense[0][1].shape, flat=True))
        self.dense = [Linear(*layer, activation=tf.nn.relu, dtype=dtype) for layer in dense]
        self.built = True

    def call(self, clips: tf.Tensor) -> tf.Tensor:
        x = tf.cast(tf.cast(clips[..., ::-1], tf.float32) - _MEAN_BGR, self.compute_dtype)
        for index, stage in enumerate(self.stages):
            for conv in stage:
                x = conv(x)
            if index == len(_STAGES) - 1:
                x = tf.pad(x, [(0, 0), (0, 0), self.padding, self.padding, (0, 0)])
            window = [2 if index else 1, 2, 2]
            x = tf.nn.max_pool3d(x, window, window, "VALID")
        x = tf.reshape(tf.transpose(x, [0, 4, 1, 2, 3]), [-1, x.shape[1:].num_elements()])
        for linear in self.dense:
            x = linear(x)
        return tf.cast(x, tf.float32)


def _read_layer(
    weights: Checkpoint, layer: str, inputs: tuple[int, ...], *, flat: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A layer's weight in PyTorch's order, `[out, *inputs]` (flattened if `flat`), and its bias."""

    def find(ending: str) -> str | None:
        pattern = re.compile(rf"(.*[./])?{layer}a?{ending}")
        return next(filter(pattern.fullmatch, sorted(weights.names)), None)

    size = int(np.prod(inputs))
    if name := find(r"(\.conv)?\.weight"):
        return weights.affine(name.removesuffix(".weight"), (None, *([size] if flat else inputs)))
    kernel_name, bias_name = find(r"(/.*kernel|_W)(:0)?"), find(r"(/.*bias|_b)(:0)?")
    if not kernel_name or not bias_name:
        raise weights.mismatch(
            f"it has no layer {layer!r}. Use a Keras port for TensorFlow, not for Theano, "
            "or a PyTorch port saved as safetensors or .npz"
        )
    stored = (*inputs[1:], inputs[0])  # Keras puts channels last, and outputs after them.
    kernel = weights.read(kernel_name, (*([size] if flat else stored), None))
    weight = np.moveaxis(kernel.reshape(*stored, -1), (-1, -2), (0, 1))
    bias = weights.read(bias_name, weight.shape[:1])
    return weight.reshape(-1, size) if flat else weight, bias
