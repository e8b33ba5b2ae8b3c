"""Embedding sentences in a backbone's own space. It is slow, so each is embedded only once."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vtg_tf.errors import UsageError
from vtg_tf.io import runtime
from vtg_tf.video.backbones import sentence_cache, siglip_onnx
from vtg_tf.video.backbones import weights as weight_files
from vtg_tf.video.backbones.catalog import DEFAULT_BACKBONE, look_up
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.siglip_tokenizer import LENGTH, SiglipTokenizer

WIDTH = 768
"""That of a sentence's embedding, and of a frame's."""

_TOKENIZER_FILE = "spiece.model"


def check_backbone(backbone: str | None) -> None:
    """Refuses a backbone that has no text encoder."""
    if backbone != DEFAULT_BACKBONE:
        raise UsageError(
            f"Embedded sentences need features from {DEFAULT_BACKBONE}, which has a text encoder. "
            f"These come from {backbone or 'an unknown backbone'}."
        )


class SentenceEncoder:
    """SigLIP's text encoder, behind a cache that all runs share.

    Args:
        weights: As for --backbone_weights. Their folder must also hold spiece.model.
        cache: The cache's folder. By default, vtg-tf in the user's cache.
    """

    def __init__(self, weights: Sequence[str] = (), *, cache: Path | None = None) -> None:
        [self._backbone] = look_up(DEFAULT_BACKBONE)
        self._named = weight_files.assign_paths([self._backbone], weights).get(DEFAULT_BACKBONE)
        self._checkpoint = Checkpoint(weight_files.locate(self._backbone, self._named))
        self._cache = cache

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        """float32 `[sentences, width]`, of unit length."""
        model = self._checkpoint.read("text_model.head.bias", [None]).tobytes()
        return sentence_cache.embedded(
            sentences, lambda batch: self._embed(batch), model=model, folder=self._cache
        )

    def once(self, sentence: str) -> np.ndarray:
        """float32 `[width]`, for a sentence that is not kept, like a search."""
        return self._embed([sentence])[0]

    @functools.cached_property
    def _tokenize(self) -> SiglipTokenizer:
        if self._named:
            return SiglipTokenizer(self._checkpoint.path.with_name(_TOKENIZER_FILE))
        return SiglipTokenizer(weight_files.download(self._backbone.name).path(_TOKENIZER_FILE))

    @functools.cached_property
    def _embed(self) -> Callable[[Sequence[str]], np.ndarray]:
        tokenize = self._tokenize
        if runtime.prefers_8_bits():
            tower = siglip_onnx.TextTower(self._checkpoint.path)
            return lambda sentences: tower(tokenize(sentences))
        runtime.start()
        dtype = runtime.dtype_policy("auto").removeprefix("mixed_")
        import tensorflow as tf

        from vtg_tf.video.backbones import siglip_text

        model = siglip_text.SiglipText(self._checkpoint, dtype=dtype)
        ids = tf.TensorSpec([None, LENGTH], tf.int32)
        run = tf.function(lambda batch: model(batch), input_signature=[ids], autograph=False)
        return lambda sentences: run(tokenize(sentences)).numpy()
