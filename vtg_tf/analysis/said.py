"""Finding the moments at which a text is said: by its exact words, and by its meaning.

Scores are on the scale of what is seen, where 0.1 is a good match, so that both share one ranking.
"""

import contextlib
import functools
import heapq
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import apsw  # Python's own sqlite3 has no FTS5 once TensorFlow, which holds an SQLite, is loaded.
import numpy as np
import regex

from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.topics import encoder, scenes
from vtg_tf.analysis.topics.embedded import Embedded, embedded
from vtg_tf.analysis.topics.terms import is_stop_word, terms
from vtg_tf.results import Moment
from vtg_tf.speech.transcript import Line, Transcript
from vtg_tf.speech.words import plain

if TYPE_CHECKING:
    from vtg_tf.video.cache import FeatureCache

WEAK = 0.08
"""A score below this is a poor match."""
LEAST = 0.05
"""One below this is no match."""

# Chosen on benchmarks/said_queries.tsv.
_PER_COSINE = 0.32  # For each point of cosine above what unrelated talk would have, which is:
_UNRELATED = 0.07
_BY_CHANCE = 0.015  # more for each e-fold of sentences, as the best of many is higher,
_FOR_SCENES = 0.8  # and more as the text is like a scene.
_ONE_WORD, _EACH_WORD, _MOST = 0.09, 0.03, 0.2  # For the exact words.
_SCATTERED = 0.65  # The share of that if they are all there, but not as a phrase.
_BOTH = 0.25  # The share of the lower of the two scores that is added to the higher.
PAIR = 0.95  # Two sentences in a row are matched too, but one alone is preferred.
_APART = 5.0  # Seconds. Sentences with more between them are no pair.

WORDS_TABLE = """CREATE VIRTUAL TABLE said USING fts5(
    text, content='', contentless_delete=1,
    tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
)"""
# These join words, or words and particles, with no space. So each character is a token.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_VOWEL_POINTS = regex.compile("[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0640]")  # Seldom typed.


class SaidQuery:
    """A text to find in speech. Meaning is matched in English only, which loads the encoder."""

    def __init__(self, text: str) -> None:
        self._text = plain(text)
        self.has_meaning = bool(regex.search("[A-Za-z]", self._text))

    @functools.cached_property
    def embedding(self) -> np.ndarray:
        """The text's, of unit length."""
        return encoder.embed([self._text])[0]

    def by_meaning(self, cosines: np.ndarray | float, sentences: np.ndarray | int) -> np.ndarray:
        """The scores of such cosines with `embedding`, in a video of so many sentences."""
        level = _UNRELATED + _BY_CHANCE * np.log(sentences)
        level += _FOR_SCENES * scenes.likeness(self.embedding)
        return np.maximum(0, _PER_COSINE * (cosines - level))

    def by_words(self, database: apsw.Connection) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the passages of `WORDS_TABLE` that have any of the words, and scores.

        They are highest where all of the text is said in order, and higher the more words it has.
        """

        def hits(phrase: str) -> np.ndarray:
            quoted = '"' + _tokens(phrase).replace('"', '""') + '"'  # So no sign is an operator.
            query = "SELECT group_concat(rowid) FROM said WHERE said MATCH ?"
            return np.fromstring(database.execute(query, [quoted]).get or "", np.int64, sep=",")

        words = terms(self._text)
        keywords = list(dict.fromkeys(word for word in words if not is_stop_word(word)))
        size = len(keywords) + (len(words) - len(keywords)) / 2
        whole = hits(self._text)
        numbers, counts = np.unique(np.hstack([whole, *map(hits, keywords)]), return_counts=True)
        shares = _SCATTERED * (counts / max(1, len(keywords))) ** 2
        shares[np.searchsorted(numbers, whole)] = 1
        return numbers, min(_ONE_WORD + _EACH_WORD * max(0, size - 1), _MOST) * shares

    def scores(self, talk: Embedded, numbers: np.ndarray, by_words: np.ndarray) -> np.ndarray:
        """One for each of the talk's `passages`, of which those with `numbers` score `by_words`."""
        spans = passages(talk.sentences)
        scores = np.bincount(numbers, by_words, len(spans)).astype(float)
        if talk.vectors is not None and self.has_meaning:
            cosines = passage_vectors(talk) @ self.embedding
            scores = combined(scores, self.by_meaning(cosines, len(talk.sentences)))
        scores[len(talk.sentences) :] *= PAIR
        return scores


def said_moments(
    text: str,
    videos: Iterable[Transcript | Searchable],
    *,
    top: int,
    cache: "FeatureCache | None" = None,
) -> list[Moment]:
    """The `top` moments at which `text` is said, best first. No two overlap."""
    query, found = SaidQuery(text), list[Moment]()
    for video in videos:
        if video.said.sentences if isinstance(video, Searchable) else video.speech:
            talk = video.said if isinstance(video, Searchable) else embedded(video, cache)
            found += itertools.islice(_moments(query, talk, video.video, video.duration), top)
    return heapq.nlargest(top, found, key=lambda moment: moment.score)


def passages(said: Sequence[Line]) -> list[tuple[int, int]]:
    """What is matched, as its first and last sentence: each sentence, and then each close pair."""
    pairs = [(n - 1, n) for n in range(1, len(said)) if said[n].start - said[n - 1].end < _APART]
    return [*((n, n) for n in range(len(said))), *pairs]


def passage_vectors(talk: Embedded) -> np.ndarray:
    """The embeddings of the `passages` of an English talk, of unit length."""
    assert talk.vectors is not None
    first, last = np.array(passages(talk.sentences)).T
    return encoder.unit(talk.vectors[first] + talk.vectors[last])


def add_words(database: apsw.Connection, said: Sequence[Line], first: int = 0) -> None:
    """Puts the `passages` in `WORDS_TABLE`, numbered from `first`."""
    rows = enumerate((_tokens(_text(said, span)) for span in passages(said)), first)
    with database:  # One transaction.
        database.executemany("INSERT INTO said(rowid, text) VALUES (?, ?)", rows)


def combined(by_words: np.ndarray | float, by_meaning: np.ndarray | float) -> np.ndarray:
    """A passage's score. It never falls as either of the two rises."""
    return np.maximum(by_words, by_meaning) + _BOTH * np.minimum(by_words, by_meaning)


def _moments(query: SaidQuery, talk: Embedded, name: str, duration: float) -> Iterator[Moment]:
    """Best first."""
    said, spans = talk.sentences, passages(talk.sentences)
    with contextlib.closing(apsw.Connection(":memory:")) as database:
        database.execute(WORDS_TABLE)
        add_words(database, said)
        scores = query.scores(talk, *query.by_words(database))
    taken: set[int] = set()
    for n in np.argsort(-scores, kind="stable"):
        if scores[n] < LEAST:
            return
        if taken.isdisjoint(span := spans[n]):
            taken.update(span)
            start, end = (
                min(round(x, 3), duration) for x in (said[span[0]].start, said[span[1]].end)
            )
            yield Moment(name, start, end, round(float(scores[n]), 4), "said", _text(said, span))


def _text(said: Sequence[Line], span: tuple[int, int]) -> str:
    return " ".join(line.text for line in said[span[0] : span[1] + 1])


def _tokens(text: str) -> str:
    if text.isascii():
        return text
    bare = _VOWEL_POINTS.sub("", unicodedata.normalize("NFKC", text).casefold())
    bare = bare.encode(errors="replace").decode()
    return _UNSPACED.sub(r" \g<0> ", bare)
