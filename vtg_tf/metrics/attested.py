"""Which runs of words people have written. CIDEr alone rewards "a man is talking about a stage"."""

import numpy as np

_ORDER = 4
_LEAST = 2  # One occurrence may be a slip.
_BASE = np.uint64(0x9E3779B97F4A7C15)


class AttestedPhrases:
    """The 4-grams, end token included, that occur at least twice in some sentences.

    Args:
        tokens: `[sentences, length]`, padded with zeros.
    """

    def __init__(self, tokens: np.ndarray) -> None:
        codes, counts = np.unique(_codes(tokens)[tokens != 0], return_counts=True)
        self._codes = np.append(codes[counts >= _LEAST], ~np.uint64(0))

    def count_others(self, tokens: np.ndarray) -> np.ndarray:
        """`[batch]`: how many 4-grams in each row of `tokens` are not attested."""
        codes = _codes(tokens)
        attested = self._codes[np.searchsorted(self._codes, codes)] == codes
        return np.count_nonzero(~attested & (tokens != 0), axis=1)


def _codes(tokens: np.ndarray) -> np.ndarray:
    """A 64-bit hash of the 4-gram that ends at each token. Zeros stand before the first."""
    padded = np.pad(tokens, [(0, 0), (_ORDER - 1, 0)]).astype(np.uint64)
    codes = np.zeros(tokens.shape, np.uint64)
    for start in range(_ORDER):
        codes = codes * _BASE + padded[:, start : start + tokens.shape[1]]
    return codes
