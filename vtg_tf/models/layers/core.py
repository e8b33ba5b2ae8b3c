"""Small helpers that every network is built with."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.models.layers.pooling import Clips


def dense(inputs: int, outputs: int, **options: Any) -> keras.layers.Dense:
    """A built `Dense`: every weight exists as soon as its model does."""
    layer = keras.layers.Dense(outputs, **options)
    layer.build((None, inputs))
    return layer


def setting(layer: keras.layers.Layer, name: str, value: Any) -> keras.Variable:
    """A float32 value that is set rather than learnt, and saved with the weights of `layer`."""
    variable = layer.add_weight(
        np.shape(value), "zeros", name=name, trainable=False, autocast=False
    )
    variable.assign(value)
    return variable


def on_real_clips(function: Callable[[tf.Tensor], tf.Tensor], clips: Clips) -> Clips:
    """Applies `function`, `[n, a] -> [n, b]`, to the real clips only. Padding becomes zero."""
    positions = tf.where(clips.mask())
    mapped = function(tf.gather_nd(clips.values, positions))
    batch, time, _ = tf.unstack(tf.shape(clips.values, tf.int64))
    values = tf.scatter_nd(positions, mapped, [batch, time, mapped.shape[-1]])
    return Clips(tf.ensure_shape(values, [None, None, mapped.shape[-1]]), clips.count)
