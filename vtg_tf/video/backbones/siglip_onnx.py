"""Both of SigLIP's towers as ONNX graphs, for 8-bit products. They need no TensorFlow."""

import functools
from pathlib import Path

import numpy as np

from vtg_tf import quantized
from vtg_tf.io import ownership
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.siglip_tokenizer import LENGTH as TEXT_LENGTH
from vtg_tf.video.backbones.weights import known_digest

VERSION = 1  # Raise it when either graph changes.

_PATCH, _GRID, _HEAD_WIDTH, _EPSILON = 16, 14, 64, 1e-6
_LENGTH = _GRID * _GRID
_REMEMBERED = 400  # Pictures, which is 60 MB.


class ImageTower:
    """Maps uint8 `[batch, 1, 224, 224, 3]` to unit-length float32 `[batch, 768]`."""

    def __init__(self, weights: Path) -> None:
        build = functools.partial(_image_graph, weights)
        self._session = quantized.session(("siglip-images", _key(weights)), build, spins=False)
        # The pass over every row meets the pictures of the sparse pass again.
        self._row = functools.lru_cache(_REMEMBERED)(self._encode)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        # One picture's activations stay in the processor's cache, and a batch's do not.
        return np.concatenate([self._row(picture.tobytes()) for picture in pictures])

    def _encode(self, picture: bytes) -> np.ndarray:
        grid = np.frombuffer(picture, np.uint8).reshape(_GRID, _PATCH, _GRID, -1).swapaxes(1, 2)
        return self._session(patches=grid.reshape(_LENGTH, -1).astype(np.float32) / 127.5 - 1)[0]


class TextTower:
    """Maps int32 `[batch, TEXT_LENGTH]` to unit-length float32 `[batch, 768]`."""

    def __init__(self, weights: Path) -> None:
        build = functools.partial(_text_graph, weights)
        self._session = quantized.session(("siglip-text", _key(weights)), build)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        return self._session(ids=ids)[0]


def _key(weights: Path) -> object:
    return VERSION, known_digest(weights) or ownership.digest(weights)


def _image_graph(path: Path, graph: quantized.Graph) -> None:
    weights, at = Checkpoint(path), "vision_model.embeddings"
    kernel, bias = weights.affine(f"{at}.patch_embedding", [None, 3, _PATCH, _PATCH])
    width = len(bias)
    positions = weights.read(f"{at}.position_embedding.weight", [_LENGTH, width])
    x = graph.input("patches", np.float32, [_LENGTH, _PATCH * _PATCH * 3])
    kernel = kernel.transpose(0, 2, 3, 1).reshape(width, -1)
    x = _blocks(graph, graph.linear(x, kernel, bias + positions, exact=True), weights, "vision")
    x = graph.layer_norm(
        x, weights.affine("vision_model.post_layernorm", [width]), epsilon=_EPSILON
    )
    graph.output("row", graph.op("LpNormalization", _pooled(graph, x, weights, width)))


def _pooled(graph: quantized.Graph, x: str, weights: Checkpoint, width: int) -> str:
    """The attention pool, rearranged as in `tower.vision`: `[length, width]` to `[1, width]`."""
    at = "vision_model.head"
    query, key, value = np.split(weights.read(f"{at}.attention.in_proj_weight", [None, width]), 3)
    query_bias, _, bias = np.split(weights.read(f"{at}.attention.in_proj_bias", [3 * width]), 3)
    probe = (weights.read(f"{at}.probe", [1, 1, width]) @ query.T + query_bias) * _HEAD_WIDTH**-0.5
    key, value = (each.reshape(-1, _HEAD_WIDTH, width) for each in (key, value))
    queries = np.einsum("hd,hdw->hw", probe.reshape(-1, _HEAD_WIDTH), key)
    shares = graph.op("Softmax", graph.op("Gemm", queries, x, transB=1))  # [heads, length]
    means = graph.reshape(graph.op("MatMul", shares, x), -1, 1, width)
    x = graph.op("Add", graph.reshape(graph.op("MatMul", means, value.swapaxes(1, 2)), 1, -1), bias)
    x = graph.linear(x, *weights.affine(f"{at}.attention.out_proj", [width, width]), exact=True)
    hidden = graph.layer_norm(x, weights.affine(f"{at}.layernorm", [width]), epsilon=_EPSILON)
    return graph.op("Add", x, graph.mlp(hidden, weights, f"{at}.mlp", gelu="Fast"))


def _text_graph(path: Path, graph: quantized.Graph) -> None:
    weights, at = Checkpoint(path), "text_model.embeddings"
    table = weights.read(f"{at}.token_embedding.weight", [None, None])
    width = table.shape[1]
    positions = weights.read(f"{at}.position_embedding.weight", [TEXT_LENGTH, width])
    x = graph.op("Gather", table, graph.input("ids", np.int32, [None, TEXT_LENGTH]))
    x = _blocks(graph, graph.reshape(graph.op("Add", x, positions), -1, width), weights, "text")
    x = graph.op("Gather", graph.reshape(x, -1, TEXT_LENGTH, width), np.int64(-1), axis=1)
    x = graph.layer_norm(
        x, weights.affine("text_model.final_layer_norm", [width]), epsilon=_EPSILON
    )
    x = graph.linear(x, *weights.affine("text_model.head", [None, width]), exact=True)
    graph.output("embeddings", graph.op("LpNormalization", x))


def _blocks(graph: quantized.Graph, x: str, weights: Checkpoint, tower: str) -> str:
    at, length = f"{tower}_model.encoder.layers", TEXT_LENGTH if tower == "text" else _LENGTH
    for number in range(weights.count(at)):
        x = graph.encoder_block(x, weights, f"{at}.{number}", length=length)
    return x
