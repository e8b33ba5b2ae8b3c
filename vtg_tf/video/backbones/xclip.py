"""X-CLIP (Ni et al. 2022) in Keras, from the weights that transformers loads.

Example:
    weights = Checkpoint(Path("model.safetensors"))
    clips = XclipVision(weights).encode(pictures)
    logits = XclipMatcher(weights)(clips, XclipText(weights)(ids))
"""

import keras
import numpy as np
import tensorflow as tf

from vtg_tf.video.backbones.catalog import IMAGENET_MEAN, IMAGENET_STD
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.tower import blocks
from vtg_tf.video.backbones.tower.blocks import CLIP, HEAD_WIDTH, Affine, Kernels, fold_norm
from vtg_tf.video.backbones.transformer import TrackedKernels

_FRAMES, _PATCH, _GRID = 8, 32, 7
_LENGTH = 1 + _GRID * _GRID  # A frame's class token, and its patches.


class XclipVision(keras.Model):
    """Maps uint8 `[batch, 8, 224, 224, 3]` to unit-length `[batch, 512]`."""

    def __init__(self, weights: Checkpoint, *, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        kernels, at = TrackedKernels(self), "vision_model.embeddings"
        kernel = weights.read(f"{at}.patch_embedding.weight", [None, 3, _PATCH, _PATCH])
        width = len(kernel)
        self._embed = kernels.product(_unbiased(kernel.transpose(0, 2, 3, 1).reshape(width, -1)))
        positions = weights.read(f"{at}.position_embedding.weight", [_LENGTH, width]).copy()
        positions[0] += weights.read(f"{at}.class_embedding", [width])
        self._positions = kernels.held(positions)
        scale, shift = weights.affine("vision_model.pre_layernorm", [width])
        self._scale, self._shift = kernels.held(scale), kernels.held(shift)
        at = "vision_model.encoder.layers"
        self._blocks = [
            _CrossFrameBlock(weights, f"{at}.{n}", width=width, kernels=kernels)
            for n in range(weights.count(at))
        ]
        head = weights.read("visual_projection.weight", [None, width])
        norm = weights.affine("vision_model.post_layernorm", [width])
        self._frame_head = kernels.product(fold_norm(norm, _unbiased(head)))
        patch_head = weights.read("prompts_visual_projection", [width, len(head)]).T
        norm = weights.affine("prompts_visual_layernorm", [width])
        self._patch_head = kernels.product(fold_norm(norm, _unbiased(patch_head)))
        self._order = kernels.held(weights.read("mit.position_embedding", [1, _FRAMES, len(head)]))
        self._integration = blocks.read_blocks(
            weights, "mit", width=len(head), kernels=kernels, config=CLIP
        )
        self.built = True

    def call(self, pictures: tf.Tensor) -> tf.Tensor:
        return self.encode(pictures)[:, 0]

    def encode(self, pictures: tf.Tensor) -> tf.Tensor:
        """float32 `[batch, 50, 512]`: a clip's embedding, then its patches, which prompts read."""
        pixels = (tf.cast(pictures, tf.float32) / 255 - IMAGENET_MEAN) / IMAGENET_STD
        strips = tf.reshape(tf.cast(pixels, self.compute_dtype), [-1, _PATCH, _GRID, _PATCH * 3])
        tokens = self._embed(tf.reshape(tf.transpose(strips, [0, 2, 1, 3]), [-1, _PATCH**2 * 3]))
        width, out = tokens.shape[1], self._order.shape[2]
        tokens = tf.pad(tf.reshape(tokens, [-1, _LENGTH - 1, width]), [(0, 0), (1, 0), (0, 0)])
        tokens = tf.reshape(tokens + self._positions, [-1, width])
        tokens = blocks.standardise(tokens, CLIP) * self._scale + self._shift
        for block in self._blocks:
            tokens = block(tokens)
        tokens = blocks.standardise(tokens, CLIP)
        frames = self._frame_head(tokens[::_LENGTH])
        mixed = tf.reshape(tf.reshape(frames, [-1, _FRAMES, out]) + self._order, [-1, out])
        for layer in self._integration:
            mixed = layer(mixed, _FRAMES)
        clip = tf.reduce_mean(tf.reshape(mixed + frames, [-1, _FRAMES, 1, out]), axis=1)
        means = tf.reduce_mean(tf.reshape(tokens, [-1, _FRAMES, _LENGTH, width]), axis=1)
        patches = self._patch_head(tf.reshape(means[:, 1:], [-1, width]))
        patches = tf.cast(tf.reshape(patches, [-1, _LENGTH - 1, out]), tf.float32)
        return tf.concat([tf.math.l2_normalize(tf.cast(clip, tf.float32), axis=2), patches], 1)


class XclipText(keras.Model):
    """Maps CLIP's token ids, `[batch, length]`, to `[batch, 512]`. Padding changes nothing."""

    def __init__(self, weights: Checkpoint) -> None:
        super().__init__()
        kernels, at = TrackedKernels(self), "text_model.embeddings"
        self._table = kernels.held(weights.read(f"{at}.token_embedding.weight", [None, None]))
        width = self._table.shape[1]
        positions = weights.read(f"{at}.position_embedding.weight", [None, width])
        self._positions = kernels.held(positions)
        self._blocks = blocks.read_blocks(
            weights, "text_model", width=width, kernels=kernels, config=CLIP
        )
        norm = weights.affine("text_model.final_layer_norm", [width])
        head = _unbiased(weights.read("text_projection.weight", [None, width]))
        self._head = kernels.product(fold_norm(norm, head))
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        length, width = tf.shape(ids)[1], self._table.shape[1]
        tokens = tf.reshape(tf.gather(self._table, ids) + self._positions[:length], [-1, width])
        for block in self._blocks:
            tokens = block(tokens, length, causal=True)
        ends = tf.argmax(ids, axis=1)  # The end of a sentence has the highest id.
        last = tf.gather(tf.reshape(tokens, [-1, length, width]), ends, batch_dims=1)
        return self._head(blocks.standardise(last, CLIP))


class XclipMatcher(keras.Model):
    """Maps encoded clips and `[sentences, 512]` to logits, `[clips, sentences]`.

    Each sentence first reads the clip's patches: the paper's video-specific prompting.
    """

    def __init__(self, weights: Checkpoint) -> None:
        super().__init__()
        kernels, at = TrackedKernels(self), "prompts_generator.decoder"
        self._alpha = kernels.held(weights.read("prompts_generator.alpha", [None]))
        self._scale = float(np.exp(weights.read("logit_scale", [])))
        self._prompts = [
            _PromptBlock(weights, f"{at}.{n}", width=self._alpha.shape[0], kernels=kernels)
            for n in range(weights.count(at))
        ]
        self.built = True

    def call(self, clips: tf.Tensor, sentences: tf.Tensor) -> tf.Tensor:
        count, width = tf.shape(sentences)[0], sentences.shape[1]
        patches = blocks.standardise(tf.reshape(clips[:, 1:], [-1, width]), CLIP)
        prompts = tf.tile(sentences, [tf.shape(clips)[0], 1])
        for block in self._prompts:
            prompts = block(prompts, count, patches)
        prompted = sentences + self._alpha * tf.reshape(prompts, [-1, count, width])
        return self._scale * tf.linalg.matvec(tf.math.l2_normalize(prompted, axis=2), clips[:, 0])


class _CrossFrameBlock:
    """Each frame makes a message of its class token. The messages mix, and the frame reads its."""

    def __init__(self, weights: Checkpoint, at: str, *, width: int, kernels: Kernels) -> None:
        self._message = kernels.product(weights.affine(f"{at}.message_fc", [width, width]))
        norm, attention = f"{at}.message_ln", f"{at}.message_attn"
        self._fusion = blocks.SelfAttention(
            weights, norm, attention, width=width, kernels=kernels, config=CLIP
        )
        self._block = blocks.Block(weights, at, width=width, kernels=kernels, config=CLIP)

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        width = tokens.shape[1]
        messages = self._fusion(self._message(tokens[::_LENGTH]), _FRAMES)
        joined = tf.concat([tf.reshape(tokens, [-1, _LENGTH, width]), messages[:, None]], axis=1)
        joined = self._block.attention(tf.reshape(joined, [-1, width]), _LENGTH + 1)
        kept = tf.reshape(joined, [-1, _LENGTH + 1, width])[:, :_LENGTH]
        return self._block.feed_forward(tf.reshape(kept, [-1, width]))


class _PromptBlock:
    """Cross-attention from each clip's `count` sentences to its standardised patches."""

    def __init__(self, weights: Checkpoint, at: str, *, width: int, kernels: Kernels) -> None:
        query, key, value = (
            weights.read(f"{at}.cross_attn.{name}_proj.weight", [width, width]) for name in "qkv"
        )
        norm = weights.affine(f"{at}.norm1", [width])
        self._query = kernels.product(fold_norm(norm, _unbiased(query * HEAD_WIDTH**-0.5)))
        norm = weights.affine("prompts_generator.layernorm", [width])
        self._memory = [kernels.product(fold_norm(norm, _unbiased(x))) for x in (key, value)]
        self._out = kernels.product(weights.affine(f"{at}.cross_attn.proj", [width, width]))
        norm3, mlp = f"{at}.norm3", f"{at}.mlp"
        self._feed_forward = blocks.FeedForward(
            weights, norm3, mlp, width=width, kernels=kernels, config=CLIP, layers=("0", "3")
        )

    def __call__(self, prompts: tf.Tensor, count: tf.Tensor, patches: tf.Tensor) -> tf.Tensor:
        query = blocks.split_heads(self._query(blocks.standardise(prompts, CLIP)), count)
        key, value = (blocks.split_heads(each(patches), _LENGTH - 1) for each in self._memory)
        return self._feed_forward(prompts + self._out(blocks.attend(query, key, value)))


def _unbiased(weight: np.ndarray) -> Affine:
    return weight, np.zeros(len(weight), np.float32)
