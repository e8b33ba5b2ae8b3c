"""Embeds tens of thousands of sentences in minutes, approximately."""

import collections
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from vtg_tf.text.tokenizer import tokenize
from vtg_tf.video.backbones.sentences import SentenceEncoder

_LEAST_COUNT = 5
_WORD_RIDGE = 0.3


class WordEmbedder:
    """SigLIP's sentence embedding, as a linear function of the words.

    The text encoder would take hours over every sentence on a CPU. So it embeds just enough of
    `sentences` to show it each common word twice, and ridge regression extends that to the rest.
    """

    def __init__(self, sentences: Sequence[str], encoder: SentenceEncoder) -> None:
        counts = collections.Counter(word for text in sentences for word in set(tokenize(text)))
        common = sorted(word for word, count in counts.items() if count >= _LEAST_COUNT)
        self._columns = {word: column for column, word in enumerate(common)}
        self._weights = np.log(len(sentences) / np.array([counts[word] for word in common]))
        sample = self._covering(sentences)
        embedded, bags = encoder(sample), self._bags(sample).toarray()
        self.mean, self.scale = embedded.mean(axis=0), embedded.std()
        gram = bags.T @ bags + _WORD_RIDGE * np.eye(len(common), dtype=np.float32)
        self._vectors = np.linalg.solve(gram, bags.T @ self.centre(embedded))

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        """`[sentences, width]`, on the scale of `centre`."""
        return self._bags(sentences) @ self._vectors

    def centre(self, embedded: np.ndarray) -> np.ndarray:
        """True embeddings, less the mean sentence."""
        return (embedded - self.mean) / self.scale

    def _covering(self, sentences: Sequence[str]) -> list[str]:
        wanted, sample = dict.fromkeys(self._columns, 2), []
        for text in sorted(sentences, key=self._rarity, reverse=True):
            if new := [word for word in set(tokenize(text)) if wanted.get(word)]:
                sample.append(text)
                wanted |= {word: wanted[word] - 1 for word in new}
        return sample

    def _rarity(self, text: str) -> float:
        weights = self._weights[self._known(text)]
        return float(np.sum(weights**4) / (len(weights) + 10))

    def _known(self, text: str) -> list[int]:
        return sorted({self._columns[word] for word in tokenize(text) if word in self._columns})

    def _bags(self, sentences: Sequence[str]) -> sparse.csr_array:
        columns = [self._known(text) for text in sentences]
        values = [self._weights[row] / np.linalg.norm(self._weights[row]) for row in columns]
        starts = np.cumsum([0, *map(len, columns)])
        return sparse.csr_array(
            (np.concatenate(values), np.concatenate(columns).astype(int), starts),
            shape=(len(sentences), len(self._columns)),
            dtype=np.float32,
        )
