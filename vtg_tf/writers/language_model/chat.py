"""A conversation as tokens. A video's words are only text: they cannot end the user's turn."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np


class Chat:
    """SmolVLM's turns, or ChatML's for a model that does not see."""

    def __init__(self, tokenizer: Path, *, sees: bool) -> None:
        import tokenizers

        self._tokenizer, self._sees = tokenizers.Tokenizer.from_file(str(tokenizer)), sees
        self._tokenizer.encode_special_tokens = True
        self.size = self._tokenizer.get_vocab_size()
        added = self._tokenizer.get_added_tokens_decoder()
        self.special = frozenset(number for number, token in added.items() if token.special)
        self._marks = {token.content: number for number, token in added.items()}

    def text(self, text: str) -> list[int]:
        """`text`, with no special token whatever it holds."""
        whole = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(whole, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        """The opposite of `text`."""
        return str(self._tokenizer.decode(list(tokens)))

    def opening(self) -> list[int]:
        """The start of the user's turn."""
        return [self._marks["<|im_start|>"], *self.text("User:" if self._sees else "user\n")]

    def picture(self, count: int) -> tuple[list[int], list[int], list[int]]:
        """The tokens before a picture of `count` embeddings, in their place, and after it."""
        around, whole, each = "<fake_token_around_image>", "<global-img>", "<image>"
        marks = self._marks
        return [marks[around], marks[whole]], [marks[each]] * count, [marks[around]]

    def request(self, request: str, start: str) -> list[int]:
        """The end of the user's turn, and the start of the answer."""
        if self._sees:
            answer = self.text(f"\nAssistant: {start}".rstrip(" "))
            return [*self.text(request), self._marks["<end_of_utterance>"], *answer]
        turn = [self._marks["<|im_end|>"], *self.text("\n"), self._marks["<|im_start|>"]]
        return [*self.text(request), *turn, *self.text(f"assistant\n{start}")]

    def spellings(self, text: str) -> list[int]:
        """The tokens of the words of `text`, as they are, in lower case and with capitals."""
        return sorted({*self.text(f" {text} {text.lower()} {text.title()}")})

    @functools.cached_property
    def wordless(self) -> np.ndarray:
        """The tokens that hold no letter or digit, which no answer starts with."""
        texts = self._tokenizer.decode_batch([[n] for n in range(self.size)])
        return np.flatnonzero([not any(map(str.isalnum, text)) for text in texts])
