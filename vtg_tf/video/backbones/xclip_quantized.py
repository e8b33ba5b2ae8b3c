"""X-CLIP on ONNX Runtime, as the ready-made models run it. `xclip` is the same network in Keras.

It loads with no tracing, and its weights are mapped, so a few clips cost little from a cold start.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tokenizers

from vtg_tf import quantized
from vtg_tf.io import ownership
from vtg_tf.quantized import Graph
from vtg_tf.video.backbones import sentence_cache, weights
from vtg_tf.video.backbones.catalog import IMAGENET_MEAN, IMAGENET_STD, XCLIP
from vtg_tf.video.backbones.checkpoint import Checkpoint

_VERSION = 1  # Raise it when the graphs change.
_FRAMES, _PATCH, _GRID = 8, 32, 7
_LENGTH = 1 + _GRID * _GRID  # A frame's class token, and its patches.
_EPSILON = 1e-5
_MOST_TOKENS = 77
_WEIGHTS, _TOKENIZER = "model.safetensors", "tokenizer.json"


class Xclip:
    """Each of its three graphs loads, and is downloaded, when it is first needed.

    Args:
        folder: Holds model.safetensors and tokenizer.json, in place of the download.
        is_quantized: As for `quantized.session`.

    Attributes:
        fingerprint: Changes when its results might.
    """

    def __init__(self, folder: Path | None = None, *, is_quantized: bool | None = None) -> None:
        download = weights.download(XCLIP)
        self._path = folder.joinpath if folder else download.path
        digest = ownership.digest(folder / _WEIGHTS) if folder else download.sha256[_WEIGHTS]
        self.fingerprint = repr([digest, _VERSION, is_quantized])
        self._is_quantized = is_quantized
        self._session = functools.cache(self._load)

    def encode(self, pictures: np.ndarray) -> np.ndarray:
        """One clip, uint8 `[8, 224, 224, 3]`, as `XclipVision.encode` has it: `[50, 512]`."""
        return self._session(_vision)(pictures=pictures)[0]

    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        """float32 `[sentences, 512]`, before any prompt."""
        return sentence_cache.embedded(sentences, self._embed, model=self.fingerprint.encode())

    def match(self, clips: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """The logits of encoded clips and embedded sentences, `[clips, sentences]`."""
        run = self._session(_matcher)
        return np.stack([run(clip=clip, sentences=sentences)[0] for clip in clips])

    def _embed(self, sentences: Sequence[str]) -> np.ndarray:
        ids = np.array([each.ids for each in self._tokenizer.encode_batch(sentences)], np.int64)
        ends = ids.argmax(axis=1) + np.arange(len(ids)) * ids.shape[1]  # The highest id ends one.
        return self._session(_text)(ids=ids, positions=np.arange(ids.shape[1]), ends=ends)[0]

    @functools.cached_property
    def _tokenizer(self) -> tokenizers.Tokenizer:
        tokenizer = tokenizers.Tokenizer.from_file(str(self._path(_TOKENIZER)))
        tokenizer.enable_truncation(_MOST_TOKENS)
        tokenizer.enable_padding()
        return tokenizer

    def _load(self, build: Callable[[Graph, Checkpoint], None]) -> quantized.Session:
        return quantized.session(
            (f"xclip{build.__name__}", self.fingerprint),
            lambda graph: build(graph, Checkpoint(self._path(_WEIGHTS))),
            is_quantized=self._is_quantized,
        )


def _vision(graph: Graph, weights: Checkpoint) -> None:
    at = "vision_model.embeddings"
    kernel = weights.read(f"{at}.patch_embedding.weight", [None, 3, _PATCH, _PATCH])
    width = len(kernel)
    kernel = kernel.transpose(0, 2, 3, 1) / np.array(IMAGENET_STD, np.float32)
    bias = -(kernel @ np.array(IMAGENET_MEAN, np.float32)).sum(axis=(1, 2))
    x = graph.input("pictures", np.uint8, [_FRAMES, None, None, 3])
    x = graph.op("Transpose", graph.reshape(x, -1, _PATCH, _GRID, _PATCH * 3), perm=[0, 2, 1, 3])
    x = graph.op("Cast", graph.reshape(x, -1, _PATCH * _PATCH * 3), to=graph.type(np.float32))
    x = graph.linear(x, kernel.reshape(width, -1) / 255, bias, exact=True)
    first = np.tile(weights.read(f"{at}.class_embedding", [width]), (_FRAMES, 1, 1))
    x = graph.op("Concat", first, graph.reshape(x, _FRAMES, -1, width), axis=1)
    x = graph.op("Add", x, weights.read(f"{at}.position_embedding.weight", [_LENGTH, width]))
    x = _norm(graph, x, weights, "vision_model.pre_layernorm")
    for n in range(weights.count(at := "vision_model.encoder.layers")):
        x = _cross_frame_block(graph, x, weights, f"{at}.{n}", width)

    classes, patches = graph.split(x, [1, _LENGTH - 1], axis=1)
    head = weights.read("visual_projection.weight", [None, width])
    classes = _norm(
        graph, graph.reshape(classes, -1, width), weights, "vision_model.post_layernorm"
    )
    frames = graph.linear(classes, head, exact=True)
    x = graph.op("Add", frames, weights.read("mit.position_embedding", [1, _FRAMES, len(head)])[0])
    for n in range(weights.count(at := "mit.encoder.layers")):
        x = graph.encoder_block(
            x, weights, f"{at}.{n}", length=_FRAMES, gelu="Quick", epsilon=_EPSILON
        )
    over_frames = np.array([0], np.int64)
    clip = graph.op("ReduceMean", graph.op("Add", x, frames), over_frames)
    patches = _norm(graph, patches, weights, "prompts_visual_layernorm")
    patches = graph.op("ReduceMean", patches, over_frames, keepdims=0)
    head = weights.read("prompts_visual_projection", [width, len(head)]).T
    parts = graph.op("LpNormalization", clip), graph.linear(patches, head, exact=True)
    graph.output("clip", graph.op("Concat", *parts, axis=0))


def _cross_frame_block(graph: Graph, x: str, weights: Checkpoint, at: str, width: int) -> str:
    """`x` is `[frames, length, width]`."""
    messages = graph.op("Gather", x, np.int64(0), axis=1)
    messages = graph.linear(messages, *weights.affine(f"{at}.message_fc", [width, width]))
    normed = _norm(graph, messages, weights, f"{at}.message_ln")
    mixed = graph.self_attention(normed, weights, f"{at}.message_attn", length=_FRAMES)
    messages = graph.reshape(graph.op("Add", messages, mixed), _FRAMES, 1, width)
    x = graph.reshape(graph.op("Concat", x, messages, axis=1), -1, width)
    x = graph.encoder_block(x, weights, at, length=_LENGTH + 1, gelu="Quick", epsilon=_EPSILON)
    return graph.split(graph.reshape(x, _FRAMES, -1, width), [_LENGTH, 1], axis=1)[0]


def _text(graph: Graph, weights: Checkpoint) -> None:
    """A batch is as long as its longest sentence, where `Graph`'s blocks have a fixed length."""
    at = "text_model.embeddings"
    table = weights.read(f"{at}.token_embedding.weight", [None, None])
    width = table.shape[1]
    order = weights.read(f"{at}.position_embedding.weight", [None, width])
    words = graph.op("Gather", table, graph.input("ids", np.int64, [None, None]))
    x = graph.op(
        "Add", words, graph.op("Gather", order, graph.input("positions", np.int64, [None]))
    )
    shape, x = graph.op("Shape", x), graph.reshape(x, -1, width)
    for n in range(weights.count(layers := "text_model.encoder.layers")):
        at = f"{layers}.{n}"
        parts = [weights.affine(f"{at}.self_attn.{name}_proj", [width, width]) for name in "qkv"]
        normed = _norm(graph, x, weights, f"{at}.layer_norm1")
        joined = graph.linear(normed, *map(np.concatenate, zip(*parts, strict=True)))
        inputs = [graph.op("Reshape", each, shape) for each in graph.split(joined, [width] * 3)]
        mixed = graph.reshape(graph.attention(*inputs, heads=width // 64, causal=True), -1, width)
        out = weights.affine(f"{at}.self_attn.out_proj", [width, width])
        x = graph.op("Add", x, graph.linear(mixed, *out))
        normed = _norm(graph, x, weights, f"{at}.layer_norm2")
        x = graph.op("Add", x, graph.mlp(normed, weights, f"{at}.mlp", gelu="Quick"))
    x = graph.op("Gather", x, graph.input("ends", np.int64, [None]))
    x = _norm(graph, x, weights, "text_model.final_layer_norm")
    head = weights.read("text_projection.weight", [None, width])
    graph.output("sentences", graph.linear(x, head, exact=True))


def _matcher(graph: Graph, weights: Checkpoint) -> None:
    alpha = weights.read("prompts_generator.alpha", [None])
    width = len(alpha)
    clip = graph.input("clip", np.float32, [_LENGTH, width])
    x = sentences = graph.input("sentences", np.float32, [None, width])
    clip, patches = graph.split(clip, [1, _LENGTH - 1], axis=0)
    patches = _norm(graph, patches, weights, "prompts_generator.layernorm")
    for n in range(weights.count(layers := "prompts_generator.decoder")):
        at = f"{layers}.{n}"
        sources = {"q": _norm(graph, x, weights, f"{at}.norm1"), "k": patches, "v": patches}
        inputs = [
            graph.linear(source, weights.read(f"{at}.cross_attn.{name}_proj.weight", [width] * 2))
            for name, source in sources.items()
        ]
        inputs = [graph.reshape(each, 1, -1, width) for each in inputs]
        mixed = graph.reshape(graph.attention(*inputs, heads=width // 64), -1, width)
        out = weights.affine(f"{at}.cross_attn.proj", [width, width])
        x = graph.op("Add", x, graph.linear(mixed, *out))
        hidden = _norm(graph, x, weights, f"{at}.norm3")
        hidden = graph.linear(hidden, *weights.affine(f"{at}.mlp.0", [None, width]))
        hidden = graph.op("QuickGelu", hidden, domain="com.microsoft")
        x = graph.op("Add", x, graph.linear(hidden, *weights.affine(f"{at}.mlp.3", [width, None])))
    x = graph.op("LpNormalization", graph.op("Add", sentences, graph.op("Mul", x, alpha)))
    clip = graph.op("Mul", graph.reshape(clip, width), np.exp(weights.read("logit_scale", [])))
    graph.output("logits", graph.op("MatMul", x, clip))


def _norm(graph: Graph, x: str, weights: Checkpoint, at: str) -> str:
    return graph.layer_norm(x, weights.affine(at, [None]), epsilon=_EPSILON)
