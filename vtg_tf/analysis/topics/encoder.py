"""Sentence embeddings: all-MiniLM-L6-v2 (Reimers and Gurevych 2019), on ONNX Runtime."""

import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from vtg_tf import quantized
from vtg_tf.io.downloads import Download
from vtg_tf.speech.words import plain

_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_INT8, _FLOAT, _TOKENIZER = "onnx/model_quantized.onnx", "onnx/model.onnx", "tokenizer.json"
_DIGESTS = {
    _INT8: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    _FLOAT: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
WIDTH = 384

_MOST_TOKENS = 128


def download() -> Download:
    """The model in 8 bits, or in floats where there is a GPU, which lacks those operators."""
    digests = {name: _DIGESTS[name] for name in (_network_file(), _TOKENIZER)}
    return Download(_REPOSITORY, _REVISION, digests, megabytes=24 if _INT8 in digests else 91)


def embed(texts: Sequence[str]) -> np.ndarray:
    """Unit vectors, of shape [texts, `WIDTH`]."""
    return np.array([_remembered(text) for text in texts], np.float32).reshape(-1, WIDTH)


def is_common(word: str) -> bool:
    """Whether `word` is among the 30,000 that the encoder knows whole."""
    return _load()[1].token_to_id(word.lower()) is not None


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector at length 1. Zeros stay zeros."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _network_file() -> str:
    return _INT8 if len(quantized.providers()) == 1 else _FLOAT


def _remembered(text: str) -> np.ndarray:
    slot = _slot(hashlib.sha256(text.encode(errors="replace")).digest())
    if not slot:
        slot.append(_embedding(text).astype(np.float16))
    return slot[0]


@functools.lru_cache(maxsize=50_000)
def _slot(digest: bytes) -> list[np.ndarray]:
    """Holds a recent text's vector, not the text. A service sees the same ones at each search."""
    return []


def _embedding(text: str) -> np.ndarray:
    """One text at a time: in a batch, the 8-bit scales would make it depend on the others."""
    network, tokenizer = _load()
    ids = np.array([tokenizer.encode(plain(text)).ids])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    return unit(network.run(None, feed)[0][0].sum(axis=0))


@functools.cache
def _load() -> tuple[Any, Any]:
    import onnxruntime
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(download().path(_TOKENIZER)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A sentence is too little work to share.
    path = download().path(_network_file())
    return onnxruntime.InferenceSession(path, options, quantized.providers()), tokenizer
