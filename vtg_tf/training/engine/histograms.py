"""What TensorBoard's histograms are drawn from: a small, even sample of each weight and gradient.

Only the samples leave the device, so a histogram costs the same for any size of model.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

_SAMPLE_SIZE = 4096


class Histograms:
    """The samples of one model's trainable weights. Make it in the strategy's scope."""

    def __init__(self, model: keras.Model) -> None:
        self._weights, self._names = model.trainable_weights, weight_names(model)
        self._strides = [_stride(weight.shape) for weight in self._weights]
        sizes = [
            math.ceil(math.prod(weight.shape) / stride)
            for weight, stride in zip(self._weights, self._strides, strict=True)
        ]
        self._ends = np.cumsum(sizes)
        self._gradients = tf.Variable(
            tf.zeros(sum(sizes)),
            trainable=False,
            synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA,
        )

    def keep(self, gradients: Sequence[tf.Tensor]) -> None:
        """Notes one step's gradients, one for each trainable weight. Call it on each replica."""
        self._gradients.assign(self._sample(gradients))

    def samples(self) -> dict[str, np.ndarray]:
        """By tag, the present weights and the last step's gradients."""
        weights = self._sample([weight.value for weight in self._weights])
        return {
            f"{kind}/{name}": values
            for kind, joined in (("weights", weights), ("gradients", self._gradients))
            for name, values in zip(self._names, np.split(joined.numpy(), self._ends), strict=False)
        }

    def _sample(self, tensors: Sequence[tf.Tensor]) -> tf.Tensor:
        pairs = zip(tensors, self._strides, strict=True)
        return tf.concat([tf.reshape(tensor, [-1])[::stride] for tensor, stride in pairs], axis=0)


def weight_names(model: keras.Model) -> list[str]:
    """For each trainable weight, the attributes that lead to it, as in "attention/query_kernel".

    Keras' own paths, such as "dense_7/kernel", say nothing and change from one process to the next.
    """
    found = {id(weight): "/".join(path) for path, weight in reversed(list(_walk(model, ())))}
    return [found.get(id(weight), weight.path) for weight in model.trainable_weights]


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], keras.Variable]]:
    if isinstance(value, keras.Variable):
        yield path, value
    elif isinstance(value, keras.Layer):
        for name, part in vars(value).items():
            if isinstance(part, keras.Variable | keras.Layer) or not name.startswith("_"):
                yield from _walk(part, (*path, name.lstrip("_")))
    elif isinstance(value, list | tuple | Mapping):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(part, (*path, str(key)))


def _stride(shape: Sequence[int]) -> int:
    """It shares no factor with the last axis, or the sample would miss most of the columns."""
    stride = max(math.ceil(math.prod(shape) / _SAMPLE_SIZE), 1)
    while math.gcd(stride, math.prod(shape[-1:])) > 1:
        stride += 1
    return stride
