"""Sentences as SigLIP's text tower takes them."""

import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vtg_tf.errors import InputError

LENGTH = 64
"""Every sentence is padded to this. The padding is not masked, and the model computes with it."""

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipTokenizer:
    """Sentences to int32 `[sentences, LENGTH]`, from the file spiece.model."""

    def __init__(self, path: Path) -> None:
        import sentencepiece

        try:
            self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{path}: missing, or not a SentencePiece model.") from error

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        ids = np.full((len(sentences), LENGTH), self._pieces.eos_id(), np.int32)
        for row, text in zip(ids, sentences, strict=True):
            plain = " ".join(text.lower().translate(_NO_PUNCTUATION).split())
            pieces = self._pieces.encode(plain)[: LENGTH - 1]
            row[: len(pieces)] = pieces
        return ids
