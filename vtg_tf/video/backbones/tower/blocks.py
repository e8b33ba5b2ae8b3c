"""The pre-norm transformer of SigLIP's and X-CLIP's towers, from weights under transformers' names.

Tokens are flat, `[batch * length, width]`. Each normalisation's scale and shift, and the
attention's 1 / sqrt(d), are folded into the product that follows, as the weights are read.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.checkpoint import Checkpoint

HEAD_WIDTH = 64

Affine = tuple[np.ndarray, np.ndarray]
Product = Callable[[tf.Tensor], tf.Tensor]


class BlockConfig(NamedTuple):
    """Where one family's blocks differ from another's."""

    epsilon: float
    activation: Product


SIGLIP = BlockConfig(1e-6, lambda x: tf.nn.gelu(x, approximate=True))
CLIP = BlockConfig(1e-5, lambda x: x * tf.sigmoid(1.702 * x))


def standardise(tokens: tf.Tensor, config: BlockConfig = SIGLIP) -> tf.Tensor:
    """Layer normalisation of `[tokens, width]` without its scale and shift, summed in float32."""
    x = tf.cast(tokens, tf.float32)
    x -= tf.reduce_mean(x, axis=1, keepdims=True)
    x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis=1, keepdims=True) + config.epsilon)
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
    query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, *, causal: bool = False
) -> tf.Tensor:
    """Attention over split heads, for a query that is already scaled. Returns flat tokens."""
    logits = tf.matmul(query, key, transpose_b=True)
    if causal:
        order = tf.range(tf.shape(key)[2])
        logits = tf.where(order[:, None] >= order, logits, logits.dtype.min)
    mixed = tf.matmul(tf.nn.softmax(logits), value)
    return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, value.shape[1] * HEAD_WIDTH])


class Kernels:
    """Holds a tower's weights in `dtype`, and multiplies by them."""

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype

    def held(self, value: np.ndarray) -> tf.Tensor:
        """`value`, as the tower keeps it."""
        return tf.cast(value, self.dtype)

    def product(self, affine: Affine) -> Product:
        """Maps `[rows, in]` to `[rows, out]`. The weight is `[out, in]`, as PyTorch stores it.

        With flat rows, TensorFlow fuses the product, the bias and the activation into one kernel.
        """
        weight, bias = map(self.held, affine)
        return lambda rows: tf.nn.bias_add(tf.matmul(rows, weight, transpose_b=True), bias)


class FeedForward:
    """`x + mlp(norm(x))`, from the layers called `norm` and `mlp`, whose products are `layers`."""

    def __init__(
        self,
        weights: Checkpoint,
        norm: str,
        mlp: str,
        *,
        width: int,
        kernels: Kernels,
        config: BlockConfig = SIGLIP,
        layers: tuple[str, str] = ("fc1", "fc2"),
    ) -> None:
        up = weights.affine(f"{mlp}.{layers[0]}", [None, width])
        self._up = kernels.product(fold_norm(weights.affine(norm, [width]), up))
        self._down = kernels.product(weights.affine(f"{mlp}.{layers[1]}", [width, len(up[1])]))
        self._config = config

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        hidden = self._up(standardise(tokens, self._config))
        return tokens + self._down(self._config.activation(hidden))


class SelfAttention:
    """`x + attention(norm(x))`, from the layers called `norm` and `at`."""

    def __init__(
        self,
        weights: Checkpoint,
        norm: str,
        at: str,
        *,
        width: int,
        kernels: Kernels,
        config: BlockConfig,
    ) -> None:
        query, key, value, out = (
            weights.affine(f"{at}.{name}_proj", [width, width]) for name in ("q", "k", "v", "out")
        )
        query = (query[0] * HEAD_WIDTH**-0.5, query[1] * HEAD_WIDTH**-0.5)
        scaling = weights.affine(norm, [width])
        self._out, self._config = kernels.product(out), config
        self._inputs = [kernels.product(fold_norm(scaling, each)) for each in (query, key, value)]

    def __call__(
        self, tokens: tf.Tensor, length: int | tf.Tensor, *, causal: bool = False
    ) -> tf.Tensor:
        normed = standardise(tokens, self._config)
        query, key, value = (split_heads(product(normed), length) for product in self._inputs)
        return tokens + self._out(attend(query, key, value, causal=causal))

    def last(self, tokens: tf.Tensor, length: int) -> tf.Tensor:
        """`[batch, width]`: each sequence's last token alone."""
        normed, ends = standardise(tokens, self._config), np.s_[length - 1 :: length]
        query = split_heads(self._inputs[0](normed[ends]), 1)
        key, value = (split_heads(product(normed), length) for product in self._inputs[1:])
        return tokens[ends] + self._out(attend(query, key, value))


class Block:
    """Self-attention, then the feed-forward network."""

    def __init__(
        self, weights: Checkpoint, at: str, *, width: int, kernels: Kernels, config: BlockConfig
    ) -> None:
        norm, attention = f"{at}.layer_norm1", f"{at}.self_attn"
        self.attention = SelfAttention(
            weights, norm, attention, width=width, kernels=kernels, config=config
        )
        self.feed_forward = FeedForward(
            weights, f"{at}.layer_norm2", f"{at}.mlp", width=width, kernels=kernels, config=config
        )

    def __call__(
        self, tokens: tf.Tensor, length: int | tf.Tensor, *, causal: bool = False
    ) -> tf.Tensor:
        return self.feed_forward(self.attention(tokens, length, causal=causal))

    def last(self, tokens: tf.Tensor, length: int) -> tf.Tensor:
        """`[batch, width]`: the output at each sequence's last token, for less work."""
        return self.feed_forward(self.attention.last(tokens, length))


def read_blocks(
    weights: Checkpoint, tower: str, *, width: int, kernels: Kernels, config: BlockConfig = SIGLIP
) -> list[Block]:
    """The blocks of `tower`, such as "vision_model" or "text_model"."""
    at = f"{tower}.encoder.layers"
    return [
        Block(weights, f"{at}.{n}", width=width, kernels=kernels, config=config)
        for n in range(weights.count(at))
    ]
