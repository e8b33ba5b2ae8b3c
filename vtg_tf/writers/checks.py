"""A language model proposes, and the evidence checks: what it writes must be said or shown."""

import collections
import functools
import itertools
from collections.abc import Sequence

import regex

from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.topics.terms import is_stop_word, terms
from vtg_tf.text.minor_words import MINOR_WORDS
from vtg_tf.writers.evidence import Evidence

# Words about the telling. They claim nothing of the topic, so nobody need have said them.
FRAMING = """speaker explains explained discusses describes introduces introduction covers
    includes including overview basics understanding works called"""
_COUNTS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_ENDING = regex.compile(r"(?<=\w{3})(?:'s|i?e?s|ing|ings|i?ed|ly|ers?|ions?|ity|ive|al|ful|y|e)$")
_DENIAL = regex.compile(r"\b(not|never|no|without|cannot)\b|n['\u2019]t\b", regex.I)
_FEWEST = 3  # Words of substance that make a claim.
_NEAR = 2  # Sentences. The words of one claim must come within so many.


def unsupported(text: str, evidence: Evidence) -> list[str]:
    """The names and numbers in `text` that are neither said nor shown."""
    known = stems(" ".join([x.text for x in evidence.speech] + [x.text for x in evidence.screen]))
    found = [word for word in terms(text) if any(map(str.isdigit, word))] + _names(text)
    return list(dict.fromkeys(word for word in found if not stems(word) <= known))


def _names(text: str) -> list[str]:
    """The words whose capitals mark them as names. In title case, only "SQL" or "iPhone" show."""
    sentences = [terms(each) for each in regex.split(r"(?<=[.!?:])\s+", text)]
    later = [word for words in sentences for word in words[1:] if word not in MINOR_WORDS]
    is_title_case = sum(word.islower() for word in later) <= len(later) / 5
    marked = [word for words in sentences for word in words if word[1:] != word[1:].lower()]
    capital = [] if is_title_case else [word for word in later if word[0].isupper()]
    return [word for word in dict.fromkeys(marked + capital) if not is_stop_word(word)]


def stems(text: str) -> set[str]:
    """What the words of substance in `text` have in common with their other forms."""
    return {_stem(word) for word in _words(text)}


def _words(text: str) -> list[str]:
    parts = (part for word in terms(text) for part in regex.split(r"[-/]|\.(?=\pL{2})", word))
    return [part for part in parts if part and not is_stop_word(part)]


@functools.lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    word = word.lower().replace("\u2019", "'").replace(".", "")
    if word in _COUNTS:
        return str(_COUNTS.index(word) + 1)
    stem = _ENDING.sub("", _ENDING.sub("", word.removesuffix("'s")))
    return str(regex.sub(r"([a-z])\1$", r"\1", stem))


def _is_common(word: str) -> bool:
    base = _ENDING.sub("", word.lower()) if word.endswith(("ing", "ed", "ly", "'s")) else word
    return any(map(encoder.is_common, [word, base, f"{base}e"])) or word.isdecimal()


class Record:
    """What is said and shown in a part of a video, to hold a proposal against.

    Args:
        said: The sentences, in order.
        shown: The lines on the screen.
    """

    def __init__(self, said: Sequence[str], shown: Sequence[str]) -> None:
        self._said, self._stems = said, [stems(text) for text in said]
        self._shown = stems(" ".join(shown))
        each = [*self._stems, *map(stems, shown), set()]
        self._neighbours = [a | b for a, b in itertools.pairwise(each)]
        self._uses = collections.Counter(stem for each in self._stems for stem in each)
        self._known = self._shown | self._uses.keys() | stems(FRAMING)

    def new_words(self, text: str) -> list[str]:
        """The words of substance in `text` that are neither said nor shown."""
        return [word for word in _words(text) if _stem(word) not in self._known]

    def may_be_misheard(self, text: str) -> bool:
        """Whether `text` has a rare word that was heard only once, and never shown."""
        return any(
            self._uses[stem] == 1 and stem not in self._shown and not _is_common(word)
            for word in _words(text)
            for stem in [_stem(word)]
        )

    def strangers(self, text: str) -> int:
        """How many neighbouring words of `text` never come together in the video."""
        own = [
            [x for x in map(_stem, _words(part)) if x in self._uses or x in self._shown]
            for part in text.split(":")
        ]
        pairs = (pair for part in own for pair in itertools.pairwise(part))
        return sum(not any({*pair} <= group for group in self._neighbours) for pair in pairs)

    def spelling(self, phrase: str) -> str:
        """`phrase` with the capitals that it has wherever it is said."""
        found = regex.findall(regex.escape(phrase), " ".join(self._said), regex.I)
        return str(max(found, default=phrase))

    def is_specific(self, text: str) -> bool:
        """Whether `text` has a word of the video's own."""
        return bool(stems(text) - stems(FRAMING))

    def bears_out(self, claim: str, *, topic: str = "") -> bool:
        """Whether the words of `claim`, beyond those of `topic`, were said in that order, together.

        So one person's deed cannot go to another. A denial must stay a denial, too.
        """
        free = stems(FRAMING) | stems(topic)
        needed = [stem for stem in map(_stem, _words(claim)) if stem not in free]
        for first in range(len(self._said)):
            near = range(first, min(first + _NEAR, len(self._said)))
            source = " ".join(self._said[n] for n in near if self._stems[n].intersection(needed))
            said = map(_stem, _words(source))
            is_in_order = all(stem in said for stem in needed)  # Each after the one before.
            if is_in_order and bool(_DENIAL.search(claim)) == bool(_DENIAL.search(source)):
                return len(needed) >= _FEWEST
        return False
