"""Word vectors, from a file or trained on the spot, and the sentence vectors that they give."""

import gzip
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Self

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.parsing.preprocessing import STOPWORDS

from vtg_tf.data.augmentation.gensim_files import read_saved
from vtg_tf.errors import InputError
from vtg_tf.text.tokenizer import tokenize

MAX_WORDS = 1_000_000
"""Only so many words of a file are read. Published files list the commonest first."""

_LARGE = 2**20  # Bytes of text from which rare words, whose vectors are noise, can be spared.
_PICKLE = b"\x80"
_LONGEST_LINE = 2**20


class WordVectors:
    """A vector for each word that is not one of gensim's English stop words.

    Args:
        words: Case is ignored, and of two spellings the first counts.
        vectors: `[words, width]`.
    """

    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self._vectors = vectors
        self._rows = {word.lower(): row for row, word in reversed(list(enumerate(words)))}
        for word in STOPWORDS:
            self._rows.pop(word, None)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads word2vec's text or binary format, GloVe's, or gensim's own. It may be gzipped."""
        try:
            words, vectors = _read(path)
            if vectors.ndim != 2 or len(vectors) != len(words) or not np.isfinite(vectors).all():
                raise ValueError("its vectors are not finite numbers, one row a word")
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror or error}.") from error
        except Exception as error:  # Parsing arbitrary bytes fails in arbitrary ways.
            raise InputError(
                f"{path}: not whole word2vec, GloVe or gensim vectors ({error!s:.100})."
            ) from error
        return cls(words, vectors)

    @classmethod
    def train(cls, sentences: Iterable[str], *, seed: int) -> Self:
        """Trains word2vec. One thread, so that the seed decides the result."""
        with tempfile.TemporaryDirectory() as scratch:
            tokens = Path(scratch, "tokens.txt")
            with tokens.open("w", encoding="utf-8") as file:
                file.writelines(f"{' '.join(tokenize(text))}\n" for text in sentences)
            size = tokens.stat().st_size
            model = Word2Vec(
                corpus_file=str(tokens),
                epochs=15 if size < 10 * _LARGE else 5,
                min_count=1 if size < _LARGE else 5,
                max_vocab_size=MAX_WORDS,
                max_final_vocab=MAX_WORDS // 5,
                workers=1,
                seed=seed,
            )
        return cls(model.wv.index_to_key, model.wv.vectors)

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """float32 `[texts, width]`: each one's mean word vector, at length 1; 0 if it has none."""
        sums = np.zeros((len(texts), self._vectors.shape[1]), np.float32)
        for total, text in zip(sums, texts, strict=True):
            if rows := [self._rows[word] for word in tokenize(text) if word in self._rows]:
                total += self._vectors[rows].sum(axis=0)
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)


def _read(path: Path) -> tuple[list[str], np.ndarray]:
    with _open(path) as file:
        first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
        if first.startswith(_PICKLE):
            file.seek(0)
            return read_saved(file, path)
    if not first.strip():
        raise ValueError("its first line is empty")
    has_header = len(fields := first.split()) == 2 and all(map(bytes.isdigit, fields))
    read = KeyedVectors.load_word2vec_format(
        str(path.absolute()),  # gensim would take a name with a colon for an address.
        binary=has_header and not _is_text_row(second, int(fields[1])),
        no_header=not has_header,
        limit=MAX_WORDS,
        unicode_errors="replace",
    )
    filled = read.next_index  # A word that stands twice leaves an empty row at the end.
    return read.index_to_key[:filled], read.vectors[:filled]


def _open(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")  # type: ignore[return-value]


def _is_text_row(line: bytes, width: int) -> bool:
    try:
        return len([float(field) for field in line.split()[1:]]) == width
    except ValueError:
        return False
