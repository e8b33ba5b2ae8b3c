"""SmolVLM (Marafioti et al. 2025) as two graphs: SigLIP's tower with a pixel shuffle, and Llama."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from vtg_tf.quantized import Graph
from vtg_tf.video.backbones.checkpoint import Checkpoint

VERSION = 1  # Raise it when the graphs change.

_ORT = "com.microsoft"


@dataclasses.dataclass(frozen=True)
class Sizes:
    """What transformers' config.json says. `image` is 0 for a model that reads only text."""

    layers: int
    width: int
    heads: int
    key_heads: int
    positions: int
    rope_theta: float
    epsilon: float
    image: int
    patch: int
    shuffle: int

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        """Raises `KeyError` for another kind of model."""
        text, vision = config.get("text_config", config), config.get("vision_config", {})
        return cls(
            layers=text["num_hidden_layers"],
            width=text["hidden_size"],
            heads=text["num_attention_heads"],
            key_heads=text["num_key_value_heads"],
            positions=text["max_position_embeddings"],
            rope_theta=text.get("rope_parameters", text)["rope_theta"],
            epsilon=text["rms_norm_eps"],
            image=vision.get("image_size", 0),
            patch=vision.get("patch_size", 0),
            shuffle=config.get("scale_factor", 0),
        )

    @property
    def head_width(self) -> int:
        """That of a query, a key and a value."""
        return self.width // self.heads


def write_tower(graph: Graph, weights: Checkpoint, sizes: Sizes) -> None:
    """Maps a uint8 `picture` `[image, image, 3]` to the embeddings that stand for it in a text."""
    at, patch, side = "model.vision_model", sizes.patch, sizes.image // sizes.patch

    def in_squares(x: str, count: int, size: int, depth: int) -> str:
        x = graph.reshape(x, count, size, count, size * depth)
        return graph.reshape(graph.op("Transpose", x, perm=[0, 2, 1, 3]), count * count, -1)

    x = graph.input("picture", np.uint8, [sizes.image, sizes.image, 3])
    x = graph.op("Cast", in_squares(x, side, patch, 3), to=graph.type(np.float32))
    x = graph.op("Sub", graph.op("Div", x, np.float32(127.5)), np.float32(1))
    kernel, bias = weights.affine(f"{at}.embeddings.patch_embedding", [None, 3, patch, patch])
    x = graph.linear(x, kernel.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias, exact=True)
    positions = weights.read(f"{at}.embeddings.position_embedding.weight", [side**2, len(bias)])
    x = graph.op("Add", x, positions)
    for number in range(weights.count(f"{at}.encoder.layers")):
        x = graph.encoder_block(x, weights, f"{at}.encoder.layers.{number}", length=side**2)
    x = graph.layer_norm(x, weights.affine(f"{at}.post_layernorm", [len(bias)]), epsilon=1e-6)
    x = in_squares(x, side // sizes.shuffle, sizes.shuffle, len(bias))
    projection = weights.read("model.connector.modality_projection.proj.weight", [None, None])
    graph.output("embeddings", graph.linear(x, projection, exact=True))


def write_llama(graph: Graph, weights: Checkpoint, sizes: Sizes) -> None:
    """Reads `new` tokens after `old` ones, each attending to what `mask` allows.

    Inputs:
        tokens, positions: int64 `[new]`.
        pictured, embeddings: int64 `[n, 1]` and `[n, width]`, which replace n tokens' embeddings.
        mask: `[new, old + new]`, added to the attention's logits.
        wanted: int64, the tokens whose logits are needed.
        keys0, values0, ...: `[key_heads, head_width, old]` and `[key_heads, old, head_width]`.

    Outputs:
        The logits, and then each layer's keys and values for the new tokens.
    """
    at = "model.text_model" if sizes.image else "model"
    table = weights.read(f"{at}.embed_tokens.weight", [None, sizes.width])
    x = graph.op("Gather", table.astype(np.float16), graph.input("tokens", np.int64, [None]))
    x = graph.op(
        "ScatterND",
        graph.op("Cast", x, to=graph.type(np.float32)),
        graph.input("pictured", np.int64, [None, 1]),
        graph.input("embeddings", np.float32, [None, sizes.width]),
    )
    attention, cached = _Attention(graph, sizes), list[str]()

    def norm(x: str, name: str) -> str:
        scale = weights.read(f"{name}.weight", [sizes.width])
        return graph.op("SimplifiedLayerNormalization", x, scale, epsilon=sizes.epsilon)

    def linear(x: str, layer: str, *names: str) -> str:
        parts = [weights.read(f"{layer}.{name}_proj.weight", [None, None]) for name in names]
        return graph.linear(x, np.concatenate(parts))

    for number in range(sizes.layers):
        layer = f"{at}.layers.{number}"
        joined = linear(norm(x, f"{layer}.input_layernorm"), f"{layer}.self_attn", *"qkv")
        mixed, *key_and_value = attention(joined, number)
        x, cached = (
            graph.op("Add", x, linear(mixed, f"{layer}.self_attn", "o")),
            cached + key_and_value,
        )
        normed = norm(x, f"{layer}.post_attention_layernorm")
        both = linear(normed, f"{layer}.mlp", "gate", "up")
        gate, up = graph.ops("Split", both, results=2, axis=1, num_outputs=2)
        gated = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=_ORT), up)  # SiLU.
        x = graph.op("Add", x, linear(gated, f"{layer}.mlp", "down"))
    x = norm(graph.op("Gather", x, graph.input("wanted", np.int64, [None])), f"{at}.norm")
    if "lm_head.weight" in weights.names:
        table = weights.read("lm_head.weight", table.shape)
    graph.output("logits", graph.linear(x, table))
    for number, value in enumerate(cached):
        graph.output(f"cached{number}", value)


class _Attention:
    """Grouped-query attention with rotary positions. The old keys and values are never copied."""

    def __init__(self, graph: Graph, sizes: Sizes) -> None:
        self._graph, self._sizes = graph, sizes
        self._positions = graph.reshape(graph.input("positions", np.int64, [None]), 1, -1)
        mask = graph.input("mask", np.float32, [None, None])
        self._mask = graph.op("Concat", *[mask] * (sizes.heads // sizes.key_heads), axis=0)
        new, every = (graph.op("Shape", mask, start=axis, end=axis + 1) for axis in (0, 1))
        self._old_and_new = graph.op("Concat", graph.op("Sub", every, new), new, axis=0)
        speeds = sizes.rope_theta ** -(np.arange(0, sizes.head_width, 2) / sizes.head_width)
        angles = np.outer(np.arange(sizes.positions), speeds)
        self._turns = [graph.constant(of(angles).astype(np.float32)) for of in (np.cos, np.sin)]

    def __call__(self, joined: str, layer: int) -> tuple[str, str, str]:
        """From queries, keys and values side by side, the mixture and the keys and the values."""
        graph, heads, width = self._graph, self._sizes.key_heads, self._sizes.head_width
        group, all_queries = self._sizes.heads // heads, self._sizes.width
        old_keys = graph.input(f"keys{layer}", np.float32, [heads, width, None])
        old_values = graph.input(f"values{layer}", np.float32, [heads, None, width])
        turned, value = graph.split(joined, [all_queries + heads * width, heads * width])
        turned = graph.reshape(turned, 1, -1, all_queries + heads * width)
        turned = graph.op("RotaryEmbedding", turned, self._positions, *self._turns, domain=_ORT)
        query, key = graph.split(turned, [all_queries, heads * width])

        def arranged(x: str, group: int, order: list[int]) -> str:
            return graph.op("Transpose", graph.reshape(x, -1, heads, group, width), perm=order)

        query = arranged(graph.op("Mul", query, np.float32(width**-0.5)), group, [1, 2, 0, 3])
        query = graph.reshape(query, heads, -1, width)  # [heads, group * new, width]
        key = graph.reshape(arranged(key, 1, [1, 2, 3, 0]), heads, width, -1)
        value = graph.reshape(arranged(value, 1, [1, 2, 0, 3]), heads, -1, width)
        logits = graph.op(
            "Concat", *(graph.op("MatMul", query, x) for x in (old_keys, key)), axis=2
        )
        logits = graph.op("Add", logits, self._mask)
        old, new = graph.ops(
            "Split", graph.op("Softmax", logits), self._old_and_new, results=2, axis=2
        )
        mixed = graph.op("Add", graph.op("MatMul", old, old_values), graph.op("MatMul", new, value))
        mixed = graph.op(
            "Transpose", graph.reshape(mixed, heads * group, -1, width), perm=[1, 0, 2]
        )
        return graph.reshape(mixed, -1, all_queries), key, value
