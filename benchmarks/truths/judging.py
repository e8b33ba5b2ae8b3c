"""Whether a title names an item's subject, and whether it says something false.

Rules judge any title. A verdict on a title that has been read takes their place.
labels/README.md has the standard.
"""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.truths import words
from benchmarks.truths.items import PARTS, Item
from benchmarks.truths.words import LABELS, LISTS

_VERDICTS = {
    "names": (True, False),
    "names, false": (True, True),
    "misses": (False, False),
    "misses, false": (False, True),
    "another": (False, True, True),
}


class Label(NamedTuple):
    """What is true of an item.

    Attributes:
        subjects: Phrases of which any one names its subject.
        true_words: Words that are true of it, though its sentences may lack them.
        plain: Whether it is a clip of one plain action.
    """

    subjects: tuple[str, ...]
    true_words: tuple[str, ...] = ()
    plain: bool = False


class Judgement(NamedTuple):
    """What a title is worth.

    Attributes:
        names: It names the subject.
        false: It says something false.
        broad: It is true and gives the item's broad kind, such as cooking, but not its subject.
        read: A verdict decided, not the rules.
        unsupported: The words that the rule finds no support for.
        another: It is false because it names an activity that is not the item's.
    """

    names: bool
    false: bool
    broad: bool
    read: bool
    unsupported: tuple[str, ...]
    another: bool = False


class Judge:
    """Judges titles by `labels`, and by `verdicts`: `(id, title)` to `(names, false)`.

    A verdict may add `another`. Without one, that is guessed from an unsupported word in -ing.
    """

    def __init__(
        self,
        labels: Mapping[str, Label],
        verdicts: Mapping[tuple[str, str], tuple[bool, ...]] | None = None,
    ) -> None:
        self.labels = labels
        self._verdicts = {_key(*title): verdict for title, verdict in (verdicts or {}).items()}

    @classmethod
    def committed(cls, *, verdicts: bool = True) -> "Judge":
        """The judge of labels/. Without `verdicts`, it goes by the rules alone."""
        labels, read = {}, {}
        for part in PARTS:
            for name, plain, subjects, true_words in _rows(LABELS / f"{part}.txt"):
                phrases = (one for each in words.entries(subjects) for one in words.expand(each))
                labels[name] = Label(tuple(phrases), tuple(true_words.split()), plain == "plain")
        for path in sorted(LABELS.glob("*_verdicts.txt")):
            for name, verdict, title in _rows(path, columns=3):
                read[name, title] = _VERDICTS[verdict]
        return cls(labels, read if verdicts else None)

    def __call__(self, item: Item, title: str) -> Judgement:
        """Judges `title`, or any other sentence about the whole of `item`."""
        label = self.labels[item.id]
        unsupported = tuple(_unsupported(title, item, label))
        verdict = self._verdicts.get(_key(item.id, title))
        names = words.holds_any(title, label.subjects)
        acts = not names and any(word.endswith("ing") for word in unsupported)
        names, false, *another = verdict or (names, bool(unsupported), acts)
        broad = not (names or false) and words.holds_any(title, _broad(item))
        return Judgement(names, false, broad, verdict is not None, unsupported, any(another))


def verdict_line(item: Item, title: str, judgement: Judgement) -> str:
    """`judgement` as a line of a verdicts' file."""
    found = (*judgement[:2], True) if judgement.another else judgement[:2]
    [verdict] = (name for name, pair in _VERDICTS.items() if pair == found)
    return f"{item.id} | {verdict} | {' '.join(title.split())}"


def _key(name: str, title: str) -> tuple[str, ...]:
    return (name, *words.split(title))


def _broad(item: Item) -> list[str]:
    return words.entries(LISTS["broad"].get(item.source, ""))


def _unsupported(title: str, item: Item, label: Label) -> Iterator[str]:
    yield from (word for word in words.split(title) if words.stem(word) not in _stems(item, label))
    for claim in words.entries(LISTS["claims"]):
        evidence = (words.holds_any(text, [claim]) for text in (*item.sentences, *label.subjects))
        if words.holds_any(title, [claim]) and not any(evidence):
            yield claim


@functools.cache
def _stems(item: Item, label: Label) -> frozenset[str]:
    """The stems that a true title of `item` may use."""

    def stems(*texts: str) -> list[str]:
        return [words.stem(word) for word in words.split(" ".join(texts))]

    known = set(stems(*item.sentences, *label.subjects, *label.true_words, *_broad(item)))
    for first, *others in map(stems, words.entries(LISTS["implies"])):
        known.update(others if first in known else ())
    groups = [group for group in map(stems, words.entries(LISTS["alike"])) if known & set(group)]
    neutral = stems(LISTS["neutral"], LISTS["neutral_in"].get(item.source, ""))
    return frozenset(known.union(neutral, *groups))


def _rows(path: Path, columns: int = 4) -> Iterator[list[str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            yield [cell.strip() for cell in line.split("|", columns - 1)]
