"""SigLIP's image tower (Zhai et al. 2023), from the weights that transformers loads."""

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones import transformer
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import Linear, frozen

_PATCH, _GRID = 16, 14
_LENGTH = _GRID * _GRID


class SiglipVision(keras.Model):
    """Maps uint8 `[batch, 1, 224, 224, 3]` to unit-length `[batch, 768]`."""

    def __init__(self, weights: Checkpoint, *, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        at = "vision_model.embeddings"
        kernel, bias = weights.affine(f"{at}.patch_embedding", [None, 3, _PATCH, _PATCH])
        width = len(bias)
        positions = weights.read(f"{at}.position_embedding.weight", [_LENGTH, width])
        self.embed = Linear(kernel.transpose(0, 2, 3, 1).reshape(width, -1), bias, dtype=dtype)
        self.positions = frozen(positions, dtype)
        self.encoder = transformer.Encoder(
            weights, "vision_model", length=_LENGTH, width=width, dtype=dtype
        )
        self.pool = _AttentionPool(weights, width=width, dtype=dtype)
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        grid = tf.reshape(pictures, [-1, _PATCH, _GRID, _PATCH * 3])  # One strip of patches each.
        patches = tf.reshape(tf.transpose(grid, [0, 2, 1, 3]), [-1, _PATCH * _PATCH * 3])
        tokens = self.embed(tf.cast(tf.cast(patches, tf.float32) / 127.5 - 1, self.compute_dtype))
        width = tokens.shape[1]
        tokens = tf.reshape(tokens, [-1, _LENGTH, width]) + self.positions.value
        pooled = self.pool(self.encoder(tf.reshape(tokens, [-1, width])))
        return tf.math.l2_normalize(tf.cast(pooled, tf.float32), axis=1)


class _AttentionPool(keras.layers.Layer):
    """A learned query reads standardised `[batch * length, width]` into `[batch, width]`."""

    def __init__(self, weights: Checkpoint, *, width: int, dtype: str) -> None:
        super().__init__(dtype=dtype)
        at = "vision_model.head"
        norm = weights.affine("vision_model.post_layernorm", [width])
        query, key, value = zip(
            np.split(weights.read(f"{at}.attention.in_proj_weight", [3 * width, width]), 3),
            np.split(weights.read(f"{at}.attention.in_proj_bias", [3 * width]), 3),
            strict=True,
        )
        probe = weights.read(f"{at}.probe", [1, 1, width])[0] @ query[0].T + query[1]
        self.query = frozen(probe * transformer.HEAD_WIDTH**-0.5, dtype)
        self.inputs = [Linear(*transformer.fold_norm(norm, x), dtype=dtype) for x in (key, value)]
        self.out = Linear(*weights.affine(f"{at}.attention.out_proj", [width, width]), dtype=dtype)
        self.feed_forward = transformer.FeedForward(
            weights, f"{at}.layernorm", f"{at}.mlp", width=width, dtype=dtype
        )
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        query = transformer.split_heads(self.query.value, 1)
        key, value = (transformer.split_heads(linear(tokens), _LENGTH) for linear in self.inputs)
        return self.feed_forward(self.out(transformer.attend(query, key, value)))
