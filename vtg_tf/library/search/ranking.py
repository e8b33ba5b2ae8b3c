"""Choosing the entries that hold a text's best moments, while reading few of the others.

This is the threshold algorithm (Fagin, Lotem and Naor 2001). Entries come in the order of their
estimates and are scored exactly, until no later one can be among the best.
"""

import heapq
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import apsw
import numpy as np

from vtg_tf.analysis import said
from vtg_tf.analysis.moments import smoothed
from vtg_tf.library.search import storing
from vtg_tf.library.search.vectors import Segment, nearest

# Many entries may score alike, so only so many are scored, and some more for each moment. Speech's
# estimates come in a truer order.
_MOST_SEEN, _MOST_SAID, _FOR_EACH = 500, 200, 10


class Wanted(NamedTuple):
    """The entries to choose: the `top` of those `among` these for which a costly `check` holds."""

    top: int
    among: Container[int]
    check: Callable[[int], object]


def best_seen(
    database: apsw.Connection,
    segments: Sequence[Segment],
    embedding: np.ndarray,
    wanted: Wanted,
) -> list[int]:
    """The entries by their best moment of what is seen."""

    def score(entry: int) -> float:
        rows = storing.get(database, entry, "seen").rows
        assert rows is not None
        return float(smoothed(rows @ embedding).max())

    return _best(nearest(segments, embedding), wanted, score, _MOST_SEEN)


def best_said(
    database: apsw.Connection, segments: Sequence[Segment], text: str, wanted: Wanted
) -> list[int]:
    """The entries by their best moment of what is said."""
    query = said.SaidQuery(text)
    numbers, by_words = query.by_words(database)

    def score(entry: int) -> float:
        first = entry * storing.PASSAGES
        own = slice(*np.searchsorted(numbers, [first, first + storing.PASSAGES]))
        talk = storing.get(database, entry, "said").said
        return float(query.scores(talk, numbers[own] - first, by_words[own]).max())

    def estimates() -> Iterator[tuple[float, int]]:
        """By words and by meaning in turn. An entry that is still to come is lower in both."""
        order = np.argsort(-by_words, kind="stable")
        spoken = ((by_words[n], int(numbers[n]) // storing.PASSAGES) for n in order)
        near = nearest(segments, query.embedding) if segments and query.has_meaning else ()
        meant = ((float(query.by_meaning(cosine, 1)), entry) for cosine, entry in near)
        for pair in itertools.zip_longest(spoken, meant, fillvalue=(0.0, 0)):
            if (most := float(said.combined(pair[0][0], pair[1][0]))) < said.LEAST:
                return
            yield from ((most, entry) for value, entry in pair if value)

    return _best(estimates(), wanted, score, _MOST_SAID)


def _best(
    estimates: Iterable[tuple[float, int]],
    wanted: Wanted,
    score: Callable[[int], float],
    limit: int,
) -> list[int]:
    """Each entry comes after the most that it, or any later one, may score."""
    best: list[tuple[float, int]] = []  # A heap. Of equals, the earlier entry wins.
    top, met, most_met = wanted.top, set[int](), limit + _FOR_EACH * wanted.top
    for most, entry in estimates:
        if len(best) == top and (most <= best[0][0] or len(met) >= most_met):
            break
        if entry in wanted.among and entry not in met:
            met.add(entry)
            scored = score(entry), -entry
            if len(best) == top and scored < best[0]:
                continue
            if wanted.check(entry):
                (heapq.heappush if len(best) < top else heapq.heapreplace)(best, scored)
            else:
                most_met += 1
    return [-entry for _, entry in best]
