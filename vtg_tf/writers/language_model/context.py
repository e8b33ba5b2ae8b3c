"""Asking a model about what it has read. Nothing is sampled, so the same input gives the same."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from vtg_tf.writers.language_model.chat import Chat
from vtg_tf.writers.language_model.tree import Tree

_NO_REPEAT = 4  # Tokens. No run of so many comes twice in an answer.


class Question(NamedTuple):
    """A request, and how its answer is written.

    Attributes:
        request: What the user says after the text that was read.
        start: The answer's first words, which the model continues.
        most_tokens: Where the answer is cut off.
        stop: The answer ends where this pattern is first found in what the model wrote.
        branches: How many answers to write, each from another of the likeliest first tokens.
        without: Its tokens are never written.
    """

    request: str
    start: str = ""
    most_tokens: int = 24
    stop: str = r"\n"
    branches: int = 1
    without: str = ""


class Answer(NamedTuple):
    """`text` has the question's `start`, and `written` has not.

    Attributes:
        log_probability: The mean of its tokens'.
        is_whole: Whether it came to an end, and was not cut off.
    """

    text: str
    log_probability: float
    written: str
    is_whole: bool


@dataclasses.dataclass
class _Branch:
    question: Question
    node: int
    rank: int  # Of its first token.
    tokens: list[int] = dataclasses.field(default_factory=list)
    scores: list[float] = dataclasses.field(default_factory=list)
    answer: Answer | None = None


class Context:
    """A text and pictures that a model has read. Each question is answered apart from the rest."""

    def __init__(self, tree: Tree, node: int, chat: Chat) -> None:
        self._tree, self._node, self._chat = tree, node, chat

    def ask(
        self, questions: Sequence[Question], *, favoured: str = "", favour: float = 0.0
    ) -> list[list[Answer]]:
        """Each question's answers.

        `favour` is added to the logits of the tokens in `favoured`, of punctuation and of the end.
        """
        groups = [
            [_Branch(question, node, rank) for rank in range(question.branches)]
            for question in questions
            for node in [self._asked(question.request, question.start)]
        ]
        bonus = np.zeros(self._chat.size, np.float32)
        bonus[self._chat.spellings(favoured)] = bonus[self._chat.wordless] = favour
        while live := [each for group in groups for each in group if not each.answer]:
            rows = self._tree.log_probabilities([each.node for each in live])
            for branch, row in zip(live, rows, strict=True):
                self._advance(branch, row, row[: len(bonus)] + bonus)
        return [[each.answer for each in group if each.answer] for group in groups]

    def likelihoods(self, request: str, options: Sequence[str], *, start: str = "") -> list[float]:
        """The log probability that the answer goes on from `start` with each of `options`."""
        first = self._asked(request, start)
        steps = []
        for number, option in enumerate(options):
            node = first
            for token in self._chat.text(option):
                steps.append((number, node, token))
                node = self._tree.add(node, [token])
        rows = self._tree.log_probabilities([node for _, node, _ in steps])
        scores = [row[token] for row, (*_, token) in zip(rows, steps, strict=True)]
        return list(np.bincount([number for number, *_ in steps], scores).tolist())

    def _asked(self, request: str, start: str) -> int:
        return self._tree.add(self._node, self._chat.request(request, start))

    def _advance(self, branch: _Branch, row: np.ndarray, worth: np.ndarray) -> None:
        tokens, question, last = branch.tokens, branch.question, _NO_REPEAT - 1
        repeats = (n for n in range(last, len(tokens)) if tokens[n - last : n] == tokens[-last:])
        worth[[*(tokens[n] for n in repeats), *self._chat.text(question.without)]] = -np.inf
        if tokens:
            token = int(worth.argmax())
        else:
            worth[self._chat.wordless] = -np.inf
            token = int(np.argpartition(-worth, branch.rank)[branch.rank])
        branch.scores.append(float(row[token]))
        is_whole = token in self._chat.special
        tokens += [] if is_whole else [token]
        written = self._chat.decode(tokens)
        if stop := regex.search(question.stop, written):
            written, is_whole = written[: stop.start()], True
        if is_whole or len(tokens) >= question.most_tokens:
            text, score = (question.start + written).strip(), float(np.mean(branch.scores))
            branch.answer = Answer(text, score, written.strip(), is_whole)
        else:
            branch.node = self._tree.add(branch.node, [token])
