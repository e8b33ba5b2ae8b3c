"""The CIDEr-D reward of self-critical training (Rennie et al. 2017), on token ids."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vtg_tf.metrics._cider import CiderD, DocumentFrequencies
from vtg_tf.metrics._ngrams import count_ngrams, group_index

__all__ = ["CiderReward", "DocumentFrequencies"]


class CiderReward:
    """Scores sampled sentences against references that were counted and weighed in advance.

    The end token counts as a word, in candidates, references and frequencies alike. Without it a
    model learns to stop in mid-phrase. Sentences and paragraphs each need their own reward.

    Example:
        reward = CiderReward([[[5, 6, 7]], [[5, 8], [9, 8]]], end_id=1)
        reward([[5, 6, 7, 1], [9, 8, 1, 0]], items=[0, 1])
        reward.frequencies.save(run / "cider_frequencies.npz")
    """

    def __init__(
        self,
        references: Sequence[Sequence[Sequence[int]]],
        *,
        end_id: int,
        frequencies: DocumentFrequencies | None = None,
    ) -> None:
        """Counts and weighs the references.

        Args:
            references: For each item (an event, or a video), its references as unpadded ids.
                `end_id` is added to those that do not end in it.
            end_id: The end token.
            frequencies: The training split's. By default they come from `references`.
        """
        if len(references) == 0 or min(map(len, references)) == 0:
            raise ValueError("The reward needs at least one item, and a reference for each.")
        ended = [
            ids if len(ids) and ids[-1] == end_id else [*ids, end_id]
            for ids in itertools.chain.from_iterable(references)
        ]
        tokens = np.fromiter(itertools.chain.from_iterable(ended), np.int64)
        lengths = np.array([len(ids) for ids in ended])
        self._cider = CiderD(count_ngrams(tokens, lengths, group_index(references)), frequencies)
        self._end_id = end_id
        self._num_items = len(references)

    @property
    def frequencies(self) -> DocumentFrequencies:
        """The document frequencies in use, to `save` or to share with another reward."""
        return self._cider.frequencies

    def __call__(
        self, ids: ArrayLike, items: ArrayLike, *, lengths: ArrayLike | None = None
    ) -> np.ndarray:
        """Returns `[batch]` float32 rewards, 0 to 10 (a CIDEr of 100 in a paper is 1 here).

        Args:
            ids: `[batch, steps]`, with no start token. Whatever follows a row's first end token
                is padding. A row with no end token counts whole.
            items: `[batch]`, each row's index into the references.
            lengths: `[batch]`, to give each row's length instead: for a paragraph, which has an
                end token after each sentence.
        """
        ids, items = np.asarray(ids), np.asarray(items, np.int64)
        if ids.ndim != 2 or items.shape != ids.shape[:1]:
            raise ValueError(
                f"Expected ids [batch, steps] and items [batch], not {ids.shape} and {items.shape}."
            )
        unknown = items[(items < 0) | (items >= self._num_items)]
        if len(unknown):
            raise ValueError(f"No item {unknown[0]}: there are references for {self._num_items}.")
        if lengths is None:
            is_end = ids == self._end_id
            kept = np.cumsum(is_end, axis=1) == is_end  # No end token lies before these.
        else:
            kept = np.arange(ids.shape[1]) < np.asarray(lengths)[:, None]
        return self._cider(count_ngrams(ids[kept], kept.sum(axis=1), items)).astype(np.float32)
