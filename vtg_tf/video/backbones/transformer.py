"""The pre-norm transformer of both SigLIP towers, from weights under transformers' names.

Tokens are flat, `[batch * length, width]`. Each normalisation's scale and shift, and the
attention's 1 / sqrt(d), are folded into the product that follows, as the weights are read.
"""

import functools

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import Linear

HEAD_WIDTH = 64
_EPSILON = 1e-6

Affine = tuple[np.ndarray, np.ndarray]


def standardise(tokens: tf.Tensor) -> tf.Tensor:
    """Layer normalisation of `[tokens, width]` without its scale and shift, summed in float32."""
    x = tf.cast(tokens, tf.float32)
    x -= tf.reduce_mean(x, axis=1, keepdims=True)
    x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis=1, keepdims=True) + _EPSILON)
    return tf.cast(x, tokens.dtype)


def fold_norm(norm: Affine, linear: Affine) -> Affine:
    """The weights that do to standardised tokens what `linear` does after `norm`."""
    (scale, shift), (weight, bias) = norm, linear
    return weight * scale, bias + np.einsum("oi,i->o", weight, shift)


def split_heads(tokens: tf.Tensor, length: int) -> tf.Tensor:
    """`[batch * length, width]` to `[batch, heads, length, HEAD_WIDTH]`."""
    heads = tokens.shape[1] // HEAD_WIDTH
    return tf.transpose(tf.reshape(tokens, [-1, length, heads, HEAD_WIDTH]), [0, 2, 1, 3])


def attend(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor) -> tf.Tensor:
    """Attention over split heads, for a query that is already scaled. Returns flat tokens."""
    mixed = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value)
    return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, value.shape[1] * HEAD_WIDTH])


class FeedForward(keras.layers.Layer):
    """`x + mlp(norm(x))`, from the layers called `norm` and `mlp`."""

    def __init__(self, weights: Checkpoint, norm: str, mlp: str, *, width: int, dtype: str) -> None:
        super().__init__(dtype=dtype)
        up = fold_norm(weights.affine(norm, [width]), weights.affine(f"{mlp}.fc1", [None, width]))
        gelu = functools.partial(tf.nn.gelu, approximate=True)
        self.up = Linear(*up, activation=gelu, dtype=dtype)
        self.down = Linear(*weights.affine(f"{mlp}.fc2", [width, len(up[1])]), dtype=dtype)
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return tokens + self.down(self.up(standardise(tokens)))


class _Block(keras.layers.Layer):
    """Self-attention, then the feed-forward network."""

    def __init__(
        self, weights: Checkpoint, at: str, *, length: int, width: int, dtype: str
    ) -> None:
        super().__init__(dtype=dtype)
        norm = weights.affine(f"{at}.layer_norm1", [width])
        query, key, value, out = (
            weights.affine(f"{at}.self_attn.{name}_proj", [width, width])
            for name in ("q", "k", "v", "out")
        )
        query = (query[0] * HEAD_WIDTH**-0.5, query[1] * HEAD_WIDTH**-0.5)
        self.length = length
        self.inputs = [Linear(*fold_norm(norm, each), dtype=dtype) for each in (query, key, value)]
        self.out = Linear(*out, dtype=dtype)
        self.feed_forward = FeedForward(
            weights, f"{at}.layer_norm2", f"{at}.mlp", width=width, dtype=dtype
        )
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        normed = standardise(tokens)
        mixed = attend(*(split_heads(linear(normed), self.length) for linear in self.inputs))
        return self.feed_forward(tokens + self.out(mixed))

    def last(self, tokens: tf.Tensor) -> tf.Tensor:
        """`call`, for each sequence's last token alone."""
        normed, ends = standardise(tokens), np.s_[self.length - 1 :: self.length]
        query = split_heads(self.inputs[0](normed[ends]), 1)
        key, value = (split_heads(linear(normed), self.length) for linear in self.inputs[1:])
        return self.feed_forward(tokens[ends] + self.out(attend(query, key, value)))


class Encoder(keras.layers.Layer):
    """The blocks of `tower` ("vision_model" or "text_model"), over sequences of `length` tokens.

    Its output is standardised: fold the tower's last normalisation into whatever comes next.
    """

    def __init__(
        self, weights: Checkpoint, tower: str, *, length: int, width: int, dtype: str
    ) -> None:
        super().__init__(dtype=dtype)
        at = f"{tower}.encoder.layers"
        self.blocks = [
            _Block(weights, f"{at}.{index}", length=length, width=width, dtype=dtype)
            for index in range(weights.count(at))
        ]
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        for block in self.blocks:
            tokens = block(tokens)
        return standardise(tokens)

    def last(self, tokens: tf.Tensor) -> tf.Tensor:
        """`[batch, width]`: the output at each sequence's last token, for less work."""
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        return standardise(self.blocks[-1].last(tokens))
