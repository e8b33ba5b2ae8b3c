"""Writing a transformer as an ONNX graph. A value is its name, and tokens are `[rows, width]`.

A transformer's activations have outliers, which would leave no bits for the rest. So both sides of
a product are first turned by a Hadamard matrix, which spreads them (Ashkboos et al. 2024), and each
token has its own scale. That needs no calibration, and a result does not depend on its batch.
"""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

_ORT = "com.microsoft"
_BLOCK = 32  # Channels that are turned together.
_LARGEST_WEIGHT = 63  # Without VNNI, a CPU adds pairs of products in 16 bits.
_PAGE = 4096  # Bytes. Weights that start on a page are mapped, and not read.
_WEIGHTS = "weights.bin"
MODEL = "model.onnx"

Affine = tuple[np.ndarray, np.ndarray]
Operand = str | np.ndarray


class Weights(Protocol):
    """Tensors under PyTorch's names, as a `Checkpoint` has them."""

    def affine(self, layer: str, shape: Sequence[int | None]) -> Affine:
        """A layer's weight and bias."""


class Graph:
    """A graph that is being written into `folder`. Its products are in 8 bits, or in float32."""

    def __init__(self, folder: Path, *, is_quantized: bool) -> None:
        import onnx

        self._onnx, self._folder, self._is_quantized = onnx, folder, is_quantized
        self._nodes, self._constants, self._inputs, self._outputs = (list[Any]() for _ in range(4))
        self._names = (f"v{number}" for number in itertools.count())
        self._small: dict[tuple[object, ...], str] = {}
        folder.mkdir(parents=True)
        (folder / _WEIGHTS).touch()

    def input(self, name: str, dtype: type, shape: Sequence[int | None]) -> str:
        """An input, in whose shape None is any length."""
        self._inputs.append(self._onnx.helper.make_tensor_value_info(name, self.type(dtype), shape))
        return name

    def output(self, name: str, value: str) -> None:
        """Makes `value` an output."""
        self._nodes.append(self._onnx.helper.make_node("Identity", [value], [name]))
        self._outputs.append(self._onnx.helper.make_empty_tensor_value_info(name))

    def type(self, dtype: type) -> int:
        """ONNX's number for a NumPy type."""
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def op(self, kind: str, *operands: Operand | np.generic, **attributes: Any) -> str:
        """Any operator with one result. `domain="com.microsoft"` gives ONNX Runtime's own."""
        return self.ops(kind, *operands, results=1, **attributes)[0]

    def ops(
        self, kind: str, *operands: Operand | np.generic, results: int, **attributes: Any
    ) -> list[str]:
        """Any operator. An array among the operands becomes a constant."""
        inputs = [x if isinstance(x, str) else self.constant(np.asarray(x)) for x in operands]
        names = list(itertools.islice(self._names, results))
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, names, **attributes))
        return names

    def constant(self, value: np.ndarray) -> str:
        """`value`, as it is. A large one goes to the disk at once, to keep memory flat."""
        if value.nbytes <= _PAGE:
            if (key := (value.dtype, value.shape, value.tobytes())) not in self._small:
                self._small[key] = next(self._names)
                self._constants.append(self._onnx.numpy_helper.from_array(value, self._small[key]))
            return self._small[key]
        tensor = self._onnx.TensorProto(
            name=next(self._names),
            dims=value.shape,
            data_type=self.type(value.dtype.type),
            data_location=self._onnx.TensorProto.EXTERNAL,
        )
        with (self._folder / _WEIGHTS).open("ab") as file:
            file.write(bytes(-file.tell() % _PAGE))
            where = {"location": _WEIGHTS, "offset": file.tell(), "length": value.nbytes}
            file.write(value.tobytes())
        for field, setting in where.items():
            tensor.external_data.add(key=field, value=str(setting))
        self._constants.append(tensor)
        return str(tensor.name)

    def reshape(self, x: str, *shape: int) -> str:
        """`x` in `shape`, in which -1 is the rest and 0 is as it was."""
        return self.op("Reshape", x, np.array(shape, np.int64))

    def split(self, x: str, sizes: Sequence[int], *, axis: int = -1) -> list[str]:
        """`x` in parts of `sizes`."""
        return self.ops("Split", x, np.array(sizes, np.int64), results=len(sizes), axis=axis)

    def linear(
        self, x: str, weight: np.ndarray, bias: np.ndarray | None = None, *, exact: bool = False
    ) -> str:
        """`[rows, in]` to `[rows, out]`, for a weight of `[out, in]`. `exact` keeps float32."""
        if exact or not self._is_quantized or weight.shape[1] % _BLOCK:
            y = self.op("MatMul", x, weight.T)
        else:
            y = self._quantized_product(x, weight)
        return y if bias is None else self.op("Add", y, bias)

    def _quantized_product(self, x: str, weight: np.ndarray) -> str:
        turned = (weight.reshape(-1, _BLOCK) @ _hadamard()).reshape(weight.shape)
        steps = np.maximum(abs(turned).max(axis=1), 1e-20) / _LARGEST_WEIGHT
        integers = np.rint(turned / steps[:, None]).astype(np.int8).T
        x = self.op("MatMul", self.reshape(x, -1, _BLOCK), _hadamard())
        x = self.reshape(x, -1, weight.shape[1])
        largest = self.op("ReduceMax", self.op("Abs", x), np.array([1], np.int64))
        largest = self.op("Add", largest, np.float32(1e-20))
        step, zero = np.float32(1 / 127), np.uint8(128)
        x = self.op("QuantizeLinear", self.op("Div", x, largest), step, zero)
        y = self.op("MatMulIntegerToFloat", x, integers, step, steps, zero, domain=_ORT)
        return self.op("Mul", y, largest)

    def layer_norm(self, x: str, affine: Affine, *, epsilon: float) -> str:
        """Layer normalisation along the last axis."""
        return self.op("LayerNormalization", x, *affine, epsilon=epsilon)

    def attention(
        self, query: str, key: str, value: str, *, heads: int, causal: bool = False
    ) -> str:
        """Scaled attention of `[batch, length, width]`, in the query's shape."""
        options = {"num_heads": heads, "unidirectional": int(causal), "domain": _ORT}
        return self.op("MultiHeadAttention", query, key, value, **options)

    def self_attention(
        self, x: str, weights: Weights, at: str, *, length: int, causal: bool = False
    ) -> str:
        """transformers' layer `at`, with heads of 64, on sequences of `length` rows."""
        parts = [weights.affine(f"{at}.{name}_proj", [None, None]) for name in "qkv"]
        width = len(parts[0][1])
        joined = self.linear(x, *map(np.concatenate, zip(*parts, strict=True)))
        inputs = self.split(self.reshape(joined, -1, length, 3 * width), [width] * 3)
        mixed = self.attention(*inputs, heads=width // 64, causal=causal)
        out = weights.affine(f"{at}.out_proj", [width, width])
        return self.linear(self.reshape(mixed, -1, width), *out)

    def mlp(self, x: str, weights: Weights, at: str, *, gelu: Literal["Fast", "Quick"]) -> str:
        """transformers' layer `at`. SigLIP's GELU is the "Fast" one, and CLIP's the "Quick"."""
        x = self.linear(x, *weights.affine(f"{at}.fc1", [None, None]))
        x = self.op(f"{gelu}Gelu", x, domain=_ORT)
        return self.linear(x, *weights.affine(f"{at}.fc2", [None, None]))

    def encoder_block(
        self,
        x: str,
        weights: Weights,
        at: str,
        *,
        length: int,
        gelu: Literal["Fast", "Quick"] = "Fast",
        epsilon: float = 1e-6,
        causal: bool = False,
    ) -> str:
        """A pre-norm block, with SigLIP's settings by default."""
        normed = self.layer_norm(x, weights.affine(f"{at}.layer_norm1", [None]), epsilon=epsilon)
        mixed = self.self_attention(
            normed, weights, f"{at}.self_attn", length=length, causal=causal
        )
        x = self.op("Add", x, mixed)
        normed = self.layer_norm(x, weights.affine(f"{at}.layer_norm2", [None]), epsilon=epsilon)
        return self.op("Add", x, self.mlp(normed, weights, f"{at}.mlp", gelu=gelu))

    def save(self) -> None:
        """Completes the folder."""
        helper = self._onnx.helper
        graph = helper.make_graph(
            self._nodes, self._folder.name, self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_ORT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        (self._folder / MODEL).write_bytes(model.SerializeToString())


@functools.cache
def _hadamard() -> np.ndarray:
    """`[_BLOCK, _BLOCK]`, and its own inverse."""
    signs = functools.reduce(np.kron, [np.array([[1, 1], [1, -1]])] * (_BLOCK.bit_length() - 1))
    return np.asarray(signs / np.sqrt(_BLOCK), np.float32)
