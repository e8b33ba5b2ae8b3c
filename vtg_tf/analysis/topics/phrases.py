"""The phrases of a sentence that could name a topic: runs of words between its stop words."""

import collections
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from vtg_tf.analysis.topics.terms import is_stop_word, terms
from vtg_tf.render import english

_CLAUSE_END = regex.compile(r"[^\w\s'\u2019+#&./-]|[.-](?!\w)")
_BEFORE_VERB = english.SUBJECTS | english.NEGATIONS | english.words("you it to can will would")
_VAGUE = english.words("able best big entire exist first important last main particular possible")
_NO_NOUN = regex.compile(r"\w{2,}([^e]ed|['\u2019]s|(ful|ous|ible|iest))")
_MOST_WORDS = 3


class Phrase(NamedTuple):
    """Words that come together, and their stems."""

    text: str
    stems: tuple[str, ...]


def in_each(texts: Sequence[str], *, is_english: bool) -> list[list[Phrase]]:
    """The phrases of each of a talk's sentences. Each ends as some run of the talk does."""
    clauses = [[terms(clause) for clause in _CLAUSE_END.split(text)] for text in texts]
    is_stop = _is_filler if is_english else _common_words(clauses)
    runs = [
        [run for words in sentence for run in _runs(words, is_stop, is_english)]
        for sentence in clauses
    ]
    heads = {_stem(run[-1]) for run in itertools.chain(*runs) if not _NO_NOUN.fullmatch(run[-1])}
    return [
        [
            Phrase(_as_written(run[start:stop], text), tuple(map(_stem, run[start:stop])))
            for run in sentence
            for stop in range(1, len(run) + 1)
            if _stem(run[stop - 1]) in heads
            for start in range(max(0, stop - _MOST_WORDS), stop)
        ]
        for sentence, text in zip(runs, texts, strict=True)
    ]


def _runs(
    words: list[str], is_stop: Callable[[str], bool], is_english: bool
) -> Iterator[list[str]]:
    """In English, they leave out a word that is plainly a verb, as in "we can deploy models"."""
    before = ""
    for stops, group in itertools.groupby(words, is_stop):
        run = list(group)
        if stops:
            before = run[-1].lower().replace("\u2019", "'")
        elif run := run[is_english and (before in _BEFORE_VERB or "'" in before) :]:
            yield run


def _as_written(words: list[str], text: str) -> str:
    """Its script may have no spaces."""
    if (spaced := " ".join(words)).isascii():
        return spaced
    found = regex.search(" ?".join(map(regex.escape, words)), text)
    return found[0] if found else spaced


def _is_filler(word: str) -> bool:
    word = word.lower()
    is_vague = word in _VAGUE or word in english.DETERMINERS or english.is_adverb(word)
    return is_stop_word(word) or is_vague or word.isdecimal()


def _common_words(clauses: list[list[list[str]]]) -> Callable[[str], bool]:
    """In a language with no list of stop words, they are those that are short or everywhere."""
    uses = collections.Counter(
        word for sentence in clauses for word in {w.lower() for words in sentence for w in words}
    )
    often = max(3, len(clauses) / 8)

    def is_stop(word: str) -> bool:
        size = len(word.encode())
        return size <= 3 or word.isdecimal() or (uses[word.lower()] > often and len(word) <= 5)

    return is_stop


def _stem(word: str) -> str:
    return regex.sub(r"['\u2019]s$|(?<=\w{2}[^siu])s$", "", word.lower())
