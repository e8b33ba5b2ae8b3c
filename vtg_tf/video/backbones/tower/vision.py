"""SigLIP's image tower (Zhai et al. 2023), from the weights that transformers loads."""

import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.tower import blocks
from vtg_tf.video.backbones.tower.blocks import HEAD_WIDTH, Kernels

_PATCH, _GRID = 16, 14
_LENGTH = _GRID * _GRID


class VisionTower:
    """Maps uint8 `[batch, 1, 224, 224, 3]` to unit-length float32 `[batch, 768]`.

    Args:
        weights: SigLIP's.
        kernels: Holds them.
    """

    def __init__(self, weights: Checkpoint, kernels: Kernels) -> None:
        at = "vision_model.embeddings"
        kernel, bias = weights.affine(f"{at}.patch_embedding", [None, 3, _PATCH, _PATCH])
        self._dtype, self._width = kernels.dtype, len(bias)
        self._embed = kernels.product((kernel.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias))
        positions = weights.read(f"{at}.position_embedding.weight", [_LENGTH, self._width])
        self._positions = kernels.held(positions)
        self._blocks = blocks.read_blocks(
            weights, "vision_model", width=self._width, kernels=kernels
        )
        self._pool = _AttentionPool(weights, width=self._width, kernels=kernels)

    def __call__(self, pictures: tf.Tensor) -> tf.Tensor:
        grid = tf.reshape(pictures, [-1, _PATCH, _GRID, _PATCH * 3])  # One strip of patches each.
        patches = tf.reshape(tf.transpose(grid, [0, 2, 1, 3]), [-1, _PATCH * _PATCH * 3])
        tokens = self._embed(tf.cast(tf.cast(patches, tf.float32) / 127.5 - 1, self._dtype))
        tokens = tf.reshape(tokens, [-1, _LENGTH, self._width]) + self._positions
        tokens = tf.reshape(tokens, [-1, self._width])
        for block in self._blocks:
            tokens = block(tokens, _LENGTH)
        tokens = tf.reshape(blocks.standardise(tokens), [-1, _LENGTH, self._width])
        return tf.math.l2_normalize(tf.cast(self._pool(tokens), tf.float32), axis=1)


class _AttentionPool:
    """A learned query reads standardised `[batch, length, width]` into `[batch, width]`.

    The query is fixed, so it is multiplied into the keys' weights. And the values' product comes
    after the mean. No token then needs a key or a value of its own.
    """

    def __init__(self, weights: Checkpoint, *, width: int, kernels: Kernels) -> None:
        at = "vision_model.head"
        norm = weights.affine("vision_model.post_layernorm", [width])
        query, key, value = zip(
            np.split(weights.read(f"{at}.attention.in_proj_weight", [3 * width, width]), 3),
            np.split(weights.read(f"{at}.attention.in_proj_bias", [3 * width]), 3),
            strict=True,
        )
        probe = weights.read(f"{at}.probe", [1, 1, width])[0] @ query[0].T + query[1]
        keys = blocks.fold_norm(norm, key)[0].reshape(-1, HEAD_WIDTH, width)
        queries = np.einsum("hd,hdw->hw", probe.reshape(-1, HEAD_WIDTH), keys) * HEAD_WIDTH**-0.5
        value_weight, value_bias = blocks.fold_norm(norm, value)
        self._queries, self._value_bias = kernels.held(queries), kernels.held(value_bias)
        self._values = kernels.held(value_weight.reshape(-1, HEAD_WIDTH, width))
        self._out = kernels.product(weights.affine(f"{at}.attention.out_proj", [width, width]))
        self._feed_forward = blocks.FeedForward(
            weights, f"{at}.layernorm", f"{at}.mlp", width=width, kernels=kernels
        )

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        logits = tf.matmul(self._queries, tokens, transpose_b=True)  # [batch, heads, length]
        means = tf.transpose(tf.matmul(tf.nn.softmax(logits), tokens), [1, 0, 2])
        values = tf.transpose(tf.matmul(means, self._values, transpose_b=True), [1, 0, 2])
        values = tf.reshape(values, [-1, tokens.shape[2]]) + self._value_bias
        return self._feed_forward(self._out(values))
