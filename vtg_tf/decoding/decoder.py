"""One decoder, chosen by its settings."""

import dataclasses
from typing import Any

import tensorflow as tf

from vtg_tf.decoding import rules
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
        keep_all: For "beam": give `beam_size` sentences for each row, the best first.
        temperature: For "sample".
        seed: For "sample": a number, an int32 scalar, or int32 `[batch]` with each row's own.
        greedy_rows: For "sample": bool `[batch]`, the rows that are decoded greedily instead.
        scored: For "sample": whether the sentences' `log_probability` is wanted.
        block_ngrams: If not 0, no run of this many words occurs twice in a title or a paragraph.
        block_stutter: The same, within each sentence alone.
        bad_endings: Ids that no sentence ends on.
        bad_phrases: Runs of ids that are never written. One may end with `END`.
        further_rules: Any others that forbid tokens.
    """

    method: str = "greedy"
    max_words: int = 35
    beam_size: int = 5
    length_penalty: float = 0.0
    keep_all: bool = False
    temperature: float = 1.0
    seed: int | tf.Tensor = 0
    greedy_rows: tf.Tensor | None = None
    scored: bool = True
    block_ngrams: int = 0
    block_stutter: int = 0
    bad_endings: tuple[int, ...] = ()
    bad_phrases: tuple[tuple[int, ...], ...] = ()
    further_rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}.")

    def __call__(
        self,
        step: Step,
        state: State,
        vocabulary_size: int,
        said: tf.Tensor | None = None,
        *,
        drop_finished: bool = False,
    ) -> Decoded:
        """Decodes one sentence for each row of `state`.

        `said`, int32 `[batch, sentences, length]`, holds the paragraph so far, if there is one.
        For `drop_finished`, see `step.advance`.
        """
        common: dict[str, Any] = {
            "max_tokens": self.max_words,
            "rule": self._rule(vocabulary_size, said),
            "drop_finished": drop_finished,
        }
        if self.method == "greedy":
            return greedy(step, state, **common)
        if self.method == "sample":
            sentence = tf.zeros_like(self.seed) + (0 if said is None else tf.shape(said)[1])
            seed = tf.stack([self.seed, sentence], axis=-1)
            common |= {"temperature": self.temperature, "greedy_rows": self.greedy_rows}
            return sample(step, state, seed=seed, scored=self.scored, **common)
        return beam_search(
            step,
            state,
            beam_size=self.beam_size,
            length_penalty=self.length_penalty,
            keep_all=self.keep_all,
            **common,
        )

    def for_rows(self, rows: tf.Tensor) -> "Decoder":
        """The decoder for `rows` `[n]` of the batch."""
        values: dict[str, Any] = {"seed": self.seed, "greedy_rows": self.greedy_rows}
        own = {k: tf.gather(x, rows) for k, x in values.items() if tf.is_tensor(x) and x.shape.rank}
        return dataclasses.replace(self, **own)

    def _rule(self, size: int, said: tf.Tensor | None) -> Rule:
        chosen = [rules.words_only(size), *self.further_rules]
        if self.bad_endings:
            chosen.append(rules.no_ending_on(self.bad_endings, size, max_tokens=self.max_words))
        if self.bad_phrases:
            chosen.append(rules.no_phrases(self.bad_phrases, size))
        if self.block_stutter:
            chosen.append(rules.no_repeated_ngrams(self.block_stutter, size))
        if self.block_ngrams:
            chosen.append(rules.no_repeated_ngrams(self.block_ngrams, size, said))
            if said is not None:
                chosen.append(rules.no_repeated_sentence(size, said))
        return rules.all_of(*chosen)
