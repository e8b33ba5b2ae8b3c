"""The tokens that a model has read, as a tree: texts that begin alike are read only once.

A step's time goes to fetching the weights, so a step for several branches costs little more than
one for a single text.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from vtg_tf.quantized import Session
from vtg_tf.writers.language_model.networks import Sizes

ROOT = -1

_SPARE = 64  # Attention runs over the free places too, so there are few.
_CHUNK = 256  # Tokens in one step.


class Tree:
    """A node is a token after its parent. `add` is free, and `log_probabilities` does the work."""

    def __init__(self, llama: Session, sizes: Sizes) -> None:
        self._llama, self._sizes = llama, sizes
        self._tokens, self._depths = list[int](), list[int]()
        self._children: dict[tuple[int, int], int] = {}
        self._embeddings: dict[int, np.ndarray] = {}
        self._known: dict[int, np.ndarray] = {}
        self._done = 0
        self._keys = np.zeros((sizes.layers, sizes.key_heads, sizes.head_width, 0), np.float32)
        self._values = np.zeros((sizes.layers, sizes.key_heads, 0, sizes.head_width), np.float32)
        self._lineages: dict[int, int] = {ROOT: 0}  # A bit for the node and for each ancestor.

    def add(self, parent: int, tokens: Sequence[int], embeddings: np.ndarray | None = None) -> int:
        """The node at the end of `tokens`, which a picture's `embeddings` may stand in for."""
        for number, token in enumerate(tokens):
            node = self._children.get((parent, token))
            is_last = number == len(tokens) - 1
            # A node that was read in passing has no logits, so a text cannot end on it.
            if node is None or (is_last and node < self._done and node not in self._known):
                node = len(self._tokens)
                if embeddings is None:
                    self._children[parent, token] = node
                else:
                    self._embeddings[node] = embeddings[number]
                self._tokens.append(token)
                self._depths.append(0 if parent == ROOT else self._depths[parent] + 1)
                self._lineages[node] = self._lineages[parent] | 1 << node
            parent = node
        return parent

    def log_probabilities(self, nodes: Sequence[int]) -> np.ndarray:
        """`[nodes, vocabulary]`, of the token after each. They must be among the latest added."""
        self._known = {node: self._known[node] for node in nodes if node in self._known}
        while self._done < len(self._tokens):
            new = range(self._done, min(self._done + _CHUNK, len(self._tokens)))
            wanted = [node for node in dict.fromkeys(nodes) if node in new]
            logits = self._step(new, wanted or [new[-1]])
            logits -= logits.max(axis=1, keepdims=True)
            logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
            self._known |= zip(wanted, logits, strict=False)
        return np.array([self._known[node] for node in nodes])

    def _step(self, new: range, wanted: Sequence[int]) -> np.ndarray:
        part, places = slice(new.start, new.stop), self._keys.shape[3]
        pictured = [node for node in new if node in self._embeddings]
        embeddings = [self._embeddings.pop(node) for node in pictured]
        logits, *cached = self._llama(
            tokens=np.array(self._tokens[part]),
            positions=np.array(self._depths[part]),
            pictured=np.array(pictured, np.int64).reshape(-1, 1) - new.start,
            embeddings=np.array(embeddings, np.float32).reshape(-1, self._sizes.width),
            mask=self._mask(new, places),
            wanted=np.array(wanted) - new.start,
            **_numbered("keys", self._keys),
            **_numbered("values", self._values),
        )
        if new.stop > places:
            more = new.stop + _SPARE - places
            self._keys = np.pad(self._keys, [(0, 0), (0, 0), (0, 0), (0, more)])
            self._values = np.pad(self._values, [(0, 0), (0, 0), (0, more), (0, 0)])
        self._keys[..., part], self._values[:, :, part] = cached[::2], cached[1::2]
        self._done = new.stop
        return logits

    def _mask(self, new: range, places: int) -> np.ndarray:
        size = new.stop // 8 + 1
        packed = b"".join(self._lineages[node].to_bytes(size, "little") for node in new)
        rows = np.frombuffer(packed, np.uint8).reshape(-1, size)
        sees = np.unpackbits(rows, axis=1, count=new.stop, bitorder="little")
        sees = np.insert(sees, [new.start] * (places - new.start), 0, axis=1)
        return np.where(sees, np.float32(0), np.float32(-1e9))


def _numbered(name: str, layers: np.ndarray) -> Mapping[str, np.ndarray]:
    return {f"{name}{number}": layer for number, layer in enumerate(layers)}
