"""One decoder, chosen by its settings."""

import dataclasses

import tensorflow as tf

from vtg_tf.decoding.beam import beam_search
from vtg_tf.decoding.sampling import greedy, sample
from vtg_tf.decoding.step import Decoded, Rule, State, Step

METHODS = ("greedy", "sample", "beam")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Decoder:
    """A decoding method with its settings bound.

    Attributes:
        method: One of `METHODS`.
        max_words: Sentences are cut off after this many words.
        beam_size: For "beam".
        length_penalty: For "beam".
        temperature: For "sample".
        seed: For "sample".
    """

    method: str = "greedy"
    max_words: int = 35
    beam_size: int = 5
    length_penalty: float = 0.0
    temperature: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}.")

    def __call__(self, step: Step, state: State, rule: Rule | None = None) -> Decoded:
        """Decodes one sentence for each row of `state`."""
        if self.method == "greedy":
            return greedy(step, state, max_tokens=self.max_words, rule=rule)
        if self.method == "sample":
            return sample(
                step,
                state,
                max_tokens=self.max_words,
                seed=tf.constant([self.seed, 0]),
                temperature=self.temperature,
                rule=rule,
            )
        return beam_search(
            step,
            state,
            max_tokens=self.max_words,
            beam_size=self.beam_size,
            length_penalty=self.length_penalty,
            rule=rule,
        )
