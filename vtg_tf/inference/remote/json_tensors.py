"""Tensors in the JSON of TF-Serving's REST API: nested lists, and {"b64": ...} for bytes."""

import base64
from typing import Any

import numpy as np

_ELEMENTS: dict[str, set[type]] = {"O": {str, dict}, "f": {int, float}, "b": {bool}}  # By kind.


def encode(tensor: np.ndarray, *, binary: bool) -> Any:
    """`tensor` as nested lists. Its strings are text, unless they are `binary`."""
    if tensor.dtype != object:
        return tensor.tolist()
    return np.frompyfunc(_as_base64 if binary else bytes.decode, 1, 1)(tensor).tolist()


def decode(value: Any, dtype: Any = None) -> np.ndarray:
    """The tensor that `value` spells. With no `dtype`, fractions are float32.

    Raises:
        ValueError: It is ragged, or its elements are not of that type.
    """
    items = np.array(value, object)
    kinds = set(map(type, items.flat))
    if list in kinds:
        raise ValueError("its lists differ in length")
    if dtype is None:
        dtype = object if kinds & {str, dict} else np.float32 if float in kinds else None
        dtype = dtype or (bool if kinds == {bool} else np.int64)
    dtype = np.dtype(dtype)
    allowed = _ELEMENTS.get(dtype.kind, {int})
    if wrong := sorted(kind.__name__ for kind in kinds - allowed):
        raise ValueError(f"expected {'strings' if dtype.kind == 'O' else dtype}, not {wrong[0]}")
    if dtype.kind == "O":
        return np.array([_as_bytes(item) for item in items.flat], object).reshape(items.shape)
    try:
        with np.errstate(over="ignore"):
            tensor = items.astype(np.int64 if dtype.kind in "iu" else dtype)
        if dtype.kind in "iu" and (tensor.astype(dtype) != tensor).any():
            raise OverflowError
    except OverflowError as error:
        raise ValueError(f"a number is too large for {dtype}") from error
    return tensor.astype(dtype, copy=False)


def _as_base64(data: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(data).decode()}


def _as_bytes(item: str | dict[str, Any]) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if item.keys() != {"b64"} or not isinstance(item["b64"], str):
        raise ValueError('bytes go as {"b64": "..."}')
    return base64.b64decode(item["b64"], validate=True)
