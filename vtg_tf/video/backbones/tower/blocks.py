"""The pre-norm transformer of both SigLIP towers, from weights under transformers' names.

Tokens are flat, `[batch * length, width]`. Each normalisation's scale and shift, and the
attention's 1 / sqrt(d), are folded into the product that follows, as the weights are read.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint

HEAD_WIDTH = 64
_EPSILON = 1e-6

Affine = tuple[np.ndarray, np.ndarray]
Product = Callable[[tf.Tensor], tf.Tensor]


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


def split_heads(tokens: tf.Tensor, length: int | tf.Tensor) -> tf.Tensor:
    """`[batch * length, width]` to `[batch, heads, length, HEAD_WIDTH]`."""
    heads = tokens.shape[1] // HEAD_WIDTH
    return tf.transpose(tf.reshape(tokens, [-1, length, heads, HEAD_WIDTH]), [0, 2, 1, 3])


def attend(
    query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, sizes: tf.Tensor | None = None
) -> tf.Tensor:
    """Attention over split heads, for a query that is already scaled. Returns flat tokens.

    A key counts as many times as `sizes` `[batch, length]` says.
    """
    logits = tf.matmul(query, key, transpose_b=True)
    if sizes is not None:
        logits += tf.cast(tf.math.log(sizes), logits.dtype)[:, None, None]
    mixed = tf.matmul(tf.nn.softmax(logits), value)
    return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, value.shape[1] * HEAD_WIDTH])


class Kernels:
    """Holds a tower's weights in `dtype`, and multiplies by them."""

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype

    def held(self, value: np.ndarray) -> tf.Tensor:
        """`value`, as the tower keeps it."""
        return tf.cast(value, self.dtype)

    def product(self, affine: Affine, *, gelu: bool = False) -> Product:
        """Maps `[rows, in]` to `[rows, out]`. The weight is `[out, in]`, as PyTorch stores it.

        With flat rows, TensorFlow fuses the product, the bias and the activation into one kernel.
        """
        weight, bias = map(self.held, affine)

        def multiply(rows: tf.Tensor) -> tf.Tensor:
            rows = tf.nn.bias_add(tf.matmul(rows, weight, transpose_b=True), bias)
            return tf.nn.gelu(rows, approximate=True) if gelu else rows

        return multiply


class FeedForward:
    """`x + mlp(norm(x))`, from the layers called `norm` and `mlp`."""

    def __init__(
        self, weights: Checkpoint, norm: str, mlp: str, *, width: int, kernels: Kernels
    ) -> None:
        up = fold_norm(weights.affine(norm, [width]), weights.affine(f"{mlp}.fc1", [None, width]))
        self._up = kernels.product(up, gelu=True)
        self._down = kernels.product(weights.affine(f"{mlp}.fc2", [width, len(up[1])]))

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        return tokens + self._down(self._up(standardise(tokens)))


class Block:
    """Self-attention, then the feed-forward network."""

    def __init__(self, weights: Checkpoint, at: str, *, width: int, kernels: Kernels) -> None:
        norm = weights.affine(f"{at}.layer_norm1", [width])
        query, key, value, out = (
            weights.affine(f"{at}.self_attn.{name}_proj", [width, width])
            for name in ("q", "k", "v", "out")
        )
        query = (query[0] * HEAD_WIDTH**-0.5, query[1] * HEAD_WIDTH**-0.5)
        self._out = kernels.product(out)
        self._inputs = [kernels.product(fold_norm(norm, each)) for each in (query, key, value)]
        self.feed_forward = FeedForward(
            weights, f"{at}.layer_norm2", f"{at}.mlp", width=width, kernels=kernels
        )

    def attention(
        self, tokens: tf.Tensor, length: int, sizes: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The tokens after self-attention, and their keys in split heads."""
        normed = standardise(tokens)
        query, key, value = (split_heads(product(normed), length) for product in self._inputs)
        return tokens + self._out(attend(query, key, value, sizes)), key

    def __call__(self, tokens: tf.Tensor, length: int) -> tf.Tensor:
        return self.feed_forward(self.attention(tokens, length)[0])

    def last(self, tokens: tf.Tensor, length: int) -> tf.Tensor:
        """`[batch, width]`: the output at each sequence's last token, for less work."""
        normed, ends = standardise(tokens), np.s_[length - 1 :: length]
        query = split_heads(self._inputs[0](normed[ends]), 1)
        key, value = (split_heads(product(normed), length) for product in self._inputs[1:])
        return self.feed_forward(tokens[ends] + self._out(attend(query, key, value)))


def read_blocks(weights: Checkpoint, tower: str, *, width: int, kernels: Kernels) -> list[Block]:
    """The blocks of `tower`, which is "vision_model" or "text_model"."""
    at = f"{tower}.encoder.layers"
    places = range(weights.count(at))
    return [Block(weights, f"{at}.{n}", width=width, kernels=kernels) for n in places]
