"""Finding a labelled phrase in a title, in any inflection."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

LABELS = Path(__file__).parent / "labels"
LISTS = yaml.safe_load((LABELS / "words.yaml").read_bytes())


def entries(text: str) -> list[str]:
    """The members of a list with commas."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


_IRREGULAR = {plain: rest for plain, *rest in map(str.split, entries(LISTS["irregular"]))}
_PLAIN = {form: plain for plain, rest in _IRREGULAR.items() for form in rest}
_ENDING = re.compile(r"(ings?|ers?|ed|es|s)$")


def split(text: str) -> list[str]:
    """Its words, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text.lower())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


@functools.cache
def forms(word: str) -> frozenset[str]:
    """`word` and its inflections. They only grow: "bowl" gives "bowling", but not the reverse."""
    stems = {word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)}
    grown = {stem + ending for stem in stems for ending in ("ed", "ing", "ings", "er", "ers")}
    plurals = {word + "s", re.sub("y$", "ies", word), re.sub("(s|x|z|ch|sh|o)$", r"\1es", word)}
    return frozenset({word, *grown, *plurals, *_IRREGULAR.get(word, ())})


@functools.cache
def stem(word: str) -> str:
    """What the forms of a word have in common, roughly."""
    word = _PLAIN.get(word, word)
    if len(short := _ENDING.sub("", word)) >= 3:
        word = short
    return re.sub(r"(.)\1$", r"\1", re.sub("(?<=..)y$", "i", word.removesuffix("e")))


def expand(phrase: str) -> list[str]:
    """The phrases that one with `@sets` stands for."""
    choices = [
        entries(LISTS["sets"][part[1:]]) if part.startswith("@") else [part]
        for part in phrase.split("+")
    ]
    return ["+".join(parts) for parts in itertools.product(*choices)]


def holds_any(text: str, phrases: Iterable[str]) -> bool:
    """Whether `text` holds one of `phrases`. Parts joined by "+" may lie anywhere in it."""
    words = split(text)
    compounds = [place for each in entries(LISTS["compounds"]) for place in _places(words, each)]

    def stands_free(part: str) -> bool:
        return any(not any(place < whole for whole in compounds) for place in _places(words, part))

    return any(all(map(stands_free, phrase.split("+"))) for phrase in phrases)


def _places(words: Sequence[str], phrase: str) -> list[set[int]]:
    wanted = [forms(word) for word in phrase.split()]
    return [
        set(range(start, start + len(wanted)))
        for start in range(len(words) - len(wanted) + 1)
        if all(words[start + step] in allowed for step, allowed in enumerate(wanted))
    ]
