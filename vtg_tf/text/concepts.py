"""Concepts: the things that a video can show, as a tree of names with a sentence each.

A file has one concept a line, `name | sentence | commonness`, indented under its parent.
"""

import dataclasses
import enum
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vtg_tf.errors import InputError
from vtg_tf.io import charsets, files
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.headlines import stated
from vtg_tf.text.tokenizer import tokenize

NO_PARENT = -1
MAX_WORDS = 12
"""The longest sentence that a concept may have."""

_COMMONNESS = ("0", "1", "2", "3")
_USUAL = 2
_PLAIN_WORDS = BAD_ENDINGS | {"is", "are", "some", "person", "people", "up", "down", "off", "out"}
_ENDINGS = ("ing", "es", "s", "ed", "e")


class Role(enum.StrEnum):
    """What a concept is used for. Each but `SUBJECT` has its file in the folder `context`."""

    SUBJECT = "subjects"  # What a video is about.
    ASIDE = "asides"  # What videos of any subject hold, such as title cards and talking heads.
    BLANK = "blanks"  # Pictures with nothing to tell of.
    SETTING = "settings"  # Where it happens.
    PERSON = "people"  # Who is seen.


@dataclasses.dataclass(frozen=True)
class Concept:
    """One thing that can be seen.

    Attributes:
        name: Its tag, such as "violin".
        sentence: What is said of it, such as "a person is playing the violin".
        parent: The index, in the same list, of the broader concept that it belongs to.
        role: What it is used for.
        commonness: How often it is filmed, from 0 for rarely to 3 for very often.
    """

    name: str
    sentence: str
    parent: int = NO_PARENT
    role: Role = Role.SUBJECT
    commonness: int = _USUAL

    @property
    def prompts(self) -> tuple[str, ...]:
        """The texts whose mean embedding stands for it."""
        if self.role is Role.SETTING:
            return (f"a scene {self.sentence}",)
        return (self.sentence,)

    @property
    def statement(self) -> str:
        """Its sentence as a paragraph needs it, with a verb."""
        return stated(self.prompts[0])


def read_folder(folder: Path) -> list[Concept]:
    """The subjects in `folder`'s text files, and then the concepts of `folder/context`."""
    if not (subjects := sorted(folder.glob("*.txt"))):
        raise InputError(f"{folder}: expected a folder with lists of concepts, as .txt files.")
    concepts: list[Concept] = []
    for path in subjects:
        concepts += read_file(path, first=len(concepts))
    for role in list(Role)[1:]:
        if (path := folder / "context" / f"{role}.txt").exists():
            concepts += read_file(path, first=len(concepts), role=role)
    return concepts


def read_file(
    path: Path, *, first: int = 0, role: Role = Role.SUBJECT, usual: int = _USUAL
) -> list[Concept]:
    """The concepts of one file, to be put in a list from index `first` on.

    A line with no `|` is both the name and the sentence. One that starts with `#` is a comment.
    Where a line gives no commonness, it is `usual`.
    """
    concepts: list[Concept] = []
    above: list[tuple[int, int]] = []  # The indentation and the index of each open parent.
    text = charsets.decode(path, files.read_bytes(path))
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, sentence, rank = (" ".join(x.split()) for x in [*line.split("|", 2), "", ""][:3])
        sentence, rank = sentence.removesuffix(".") or name, rank or str(usual)
        fits = all(0 < len(tokenize(words)) <= MAX_WORDS for words in (name, sentence))
        if not fits or rank not in _COMMONNESS:
            raise InputError(
                f"{path}, line {number}: expected `name | sentence | commonness`, with 1 to "
                f"{MAX_WORDS} words a text and a number from 0 to 3, not {line.strip()!r:.80}."
            )
        indentation = len(line) - len(line.lstrip())
        above = [open_ for open_ in above if open_[0] < indentation]
        parent = above[-1][1] if above else NO_PARENT
        concepts.append(Concept(name, sentence, parent, role, int(rank)))
        above.append((indentation, first + len(concepts) - 1))
    if not concepts:
        raise InputError(f"{path}: it lists no concept.")
    return concepts


def as_json(concepts: Iterable[Concept]) -> list[list[Any]]:
    """What `from_json` reads."""
    return [list(dataclasses.astuple(concept)) for concept in concepts]


def from_json(stored: Iterable[Sequence[Any]]) -> list[Concept]:
    """The concepts that `as_json` wrote."""
    return [
        Concept(name, text, parent, Role(role), rank) for name, text, parent, role, rank in stored
    ]


def lineage(concepts: Sequence[Concept], index: int) -> Iterator[int]:
    """`index`, its parent's index, and so on up to the broadest concept."""
    while index != NO_PARENT:
        yield index
        index = concepts[index].parent


def stems(text: str) -> frozenset[str]:
    """The stems of the content words in `text`, so that a word's inflections compare equal.

    >>> stems("a person is dancing") == stems("dances")
    True
    """
    return frozenset(stem(word) for word in tokenize(text) if word not in _PLAIN_WORDS)


def stem(word: str) -> str:
    """`word` without its inflection, and without a doubled last letter."""
    word = word.removesuffix("'s")
    ending = next((x for x in _ENDINGS if word.endswith(x) and len(word) - len(x) > 2), "")
    word = word.removesuffix(ending)
    return word[:-1] if word[-2:] == word[-1:] * 2 else word
