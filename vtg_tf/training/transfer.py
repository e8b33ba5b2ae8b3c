"""Copying a trained model's weights into new networks, which may know more words."""

from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from vtg_tf.errors import UsageError
from vtg_tf.models.captioner import Captioner
from vtg_tf.text.vocabulary import UNKNOWN, Vocabulary


class Pretrained(NamedTuple):
    """A titler or a describer, its words, and where it came from."""

    model: keras.Model
    vocabulary: Vocabulary
    path: Path

    def copy_into(self, network: keras.Model, part: str, vocabulary: Vocabulary | None) -> None:
        """Gives `network` the weights of this model's `part`, such as "detector", if it has one.

        A captioner also needs its `vocabulary`.
        """
        if (source := getattr(self.model, part, None)) is None:
            return
        values = {id(weight): weight.numpy() for weight in source.weights}
        if isinstance(source, Captioner) and vocabulary:
            values |= self._for_words(source, vocabulary)
        if [w.shape for w in network.weights] != [value.shape for value in values.values()]:
            raise UsageError(
                f"{self.path}: its {part} is of another kind or size than this run's. "
                f"Leave the settings {part}.* to --init_from."
            )
        network.set_weights(list(values.values()))

    def _for_words(self, source: Captioner, vocabulary: Vocabulary) -> dict[int, np.ndarray]:
        """A new word is read as the unknown word was, and is predicted as the rarest words are."""
        ids = {word: index for index, word in enumerate(self.vocabulary.words)}
        old = np.array([ids.get(word, UNKNOWN) for word in vocabulary.words])
        is_new = np.array([word not in ids for word in vocabulary.words])
        kernel, bias = source.classifier.kernel, source.classifier.bias
        rare = np.s_[-max(1, len(ids) // 10) :]
        return {
            id(source.embeddings): source.embeddings.numpy()[old],
            id(kernel): np.where(
                is_new, kernel.numpy()[:, rare].mean(1, keepdims=True), kernel.numpy()[:, old]
            ),
            id(bias): np.where(is_new, bias.numpy()[rare].mean(), bias.numpy()[old]),
        }
