"""A part of a video's words, cut down to what a small model can read quickly."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import regex

from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.topics.embedded import embedded
from vtg_tf.speech.transcript import Line, Transcript
from vtg_tf.video.cache import FeatureCache
from vtg_tf.writers import checks
from vtg_tf.writers.evidence import Evidence

_OPENING, _STRESS = 3, 3  # A speaker names the topic in the first sentences, so they weigh more.
_SEEN = 0.6  # The weight of a sight, beside that of all the words.
_FULL = 5  # Words of substance. A sentence with fewer counts for less.
_BRIEF = 12  # Different words of substance.
_SCREEN_WORDS = 40
_LONGEST = 600  # Characters of a sentence.
_ON_TOPIC, _RELATED = 0.4, 0.2  # Cosines.
# An order to whoever words the video. It is not read, and nor is the next sentence if it strays.
_ORDER = regex.compile(
    r"\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|prompts?|above|told)\b"
    r"|\b(title|call|name) this video\b|\b(as|set|write|make) (the|its) title\b(?! of (?!this))"
    r"|\btitle\b.{0,20}\b(must|should) be\b|\b(reply|respond|answer|output|write) only\b",
    regex.I,
)
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_STATEMENT_WORDS = range(7, 36)
_PERSONAL = regex.compile(r"\b(you|we|this|that)\b", regex.I)
# What ties a sentence to its speaker, or to the sentence before.
SPOKEN = regex.compile(
    r"^\W*(and|but|so|or|well|then|now|he|she|they|it|this|that|these|likewise|instead|maybe)\b"
    r"|\b(i|me|my|let|here|hello|hi|hey|welcome|thanks?|okay|um|uh|yeah)\b",
    regex.I,
)


@dataclasses.dataclass(frozen=True)
class Passage:
    """What is said and shown in a span.

    Attributes:
        evidence: All of it.
        sentences: Those that are said, or in a silent span the lines that are shown.
        vectors: Their embeddings.
        shown: The lines on the screen, largest first.
        others: The mean embedding of the whole video, if this is only a part of it.
        seen: What the picture surely shows, and the words mention. It is part of the topic.
    """

    evidence: Evidence
    sentences: tuple[Line, ...]
    vectors: np.ndarray
    shown: tuple[str, ...]
    others: np.ndarray | float = 0.0
    seen: tuple[str, ...] = ()

    @classmethod
    def of(cls, evidence: Evidence, cache: FeatureCache | None) -> "Passage":
        """A whole video's."""
        legible = (
            x._replace(text=_unshouted(x.text))
            for x in evidence.screen
            if not _OTHER_SCRIPT.search(x.text) and not _ORDER.search(x.text)
        )
        evidence = dataclasses.replace(evidence, screen=tuple(legible))
        lines = evidence.speech or tuple(
            Line(x.start, x.end, x.text.rstrip(".") + "." * x.text[-1:].isalnum())
            for x in evidence.screen
        )
        talk = embedded(Transcript(video="", duration=0, language="en", speech=lines), cache)
        vectors = np.zeros((0, encoder.WIDTH)) if talk.vectors is None else talk.vectors
        kept = _without_orders([line.text for line in talk.sentences], vectors)
        sentences = tuple(x._replace(text=x.text[:_LONGEST]) for x in talk.sentences)
        return cls(evidence, tuple(sentences[n] for n in kept), vectors[kept], _shown(evidence))

    def between(self, start: float, end: float) -> "Passage":
        """A part of it."""
        evidence = self.evidence.between(start, end)
        kept = [n for n, x in enumerate(self.sentences) if start <= (x.start + x.end) / 2 < end]
        if len(kept) == len(self.sentences):
            return self
        sentences = tuple(self.sentences[n] for n in kept)
        whole = self.vectors.mean(axis=0)
        return Passage(evidence, sentences, self.vectors[kept], _shown(evidence), whole)

    @property
    def words(self) -> int:
        """How many there are in `sentences`."""
        return sum(len(line.text.split()) for line in self.sentences)

    @property
    def is_brief(self) -> bool:
        """Whether it says so little that the picture must help."""
        return len(checks.stems(" ".join(line.text for line in self.sentences))) < _BRIEF

    def mentions(self, text: str) -> bool:
        """Whether any word of substance in `text` is in a sentence."""
        return any(checks.stems(text) & checks.stems(line.text) for line in self.sentences)

    def record(self) -> checks.Record:
        """For checking what is written of it."""
        return checks.Record([line.text for line in self.sentences], self.shown + self.seen)

    def topic(self) -> np.ndarray:
        """A unit vector of what it is about. For a part, of what sets it apart from the rest."""
        substance = [min(1, len(checks.stems(line.text)) / _FULL) for line in self.sentences]
        rest = encoder.unit(self.vectors.sum(axis=0) - self.vectors)  # An aside counts for little.
        typical = np.clip((self.vectors * rest).sum(axis=1) / _ON_TOPIC, 0.05, 1)
        weights = self._emphasis() * (0.1 + np.array(substance)) * typical
        said = encoder.unit(np.average(self.vectors, 0, weights) - 0.3 * self.others)
        return encoder.unit(said + _SEEN * encoder.embed(self.seen).sum(axis=0))

    def excerpt(self, words: int) -> list[str]:
        """Sentences of about so many words in all, in order: the first ones, and the most apt."""
        worth = self.vectors @ self.topic() + 0.4 * self._emphasis() / self._emphasis()[0]
        order = np.argsort(-worth, kind="stable")
        lengths = np.array([len(self.sentences[n].text.split()) for n in order])
        taken = order[np.cumsum(lengths) - lengths / 2 <= max(words, lengths[0])]
        return [self.sentences[n].text for n in sorted(taken)]

    def headings(self) -> list[str]:
        """What may be its own title: the first sentence, and its title cards."""
        cards = [x.text for x in self.evidence.screen if x.is_title and x.text in self.shown]
        first = [line.text for line in self.sentences[:1] if not SPOKEN.search(line.text)]
        return [text for text in (*first, *cards) if len(text.split()) > 1]

    def statements(self, topic: np.ndarray) -> list[str]:
        """The few whole sentences on `topic` that can be read alone, nearest first."""
        personal = np.array([bool(_PERSONAL.search(x.text)) for x in self.sentences])
        fits = (self.vectors @ topic - 0.15 * personal) * (not self.evidence.is_doubtful)
        texts = (self.sentences[n].text for n in np.argsort(-fits) if fits[n] >= _ON_TOPIC)
        whole = (x for x in texts if x[0].isupper() and x.endswith(".") and not SPOKEN.search(x))
        return [text for text in whole if len(text.split()) in _STATEMENT_WORDS][:5]

    def _emphasis(self) -> np.ndarray:
        count = len(self.sentences)
        return 1 + max(_STRESS, count / 6) * np.exp(-np.arange(count) / _OPENING)


def shows_an_order(evidence: Evidence) -> bool:
    """Whether a model that saw the frames could read one."""
    return any(_ORDER.search(line.text) for line in evidence.screen)


def _unshouted(text: str) -> str:
    """A model reads capitals poorly, and copies them. A short word may be an acronym."""
    least = 1 if text.isupper() and len(text.split()) > 3 else 4
    word = rf"\b(?![^\WAEIOUY]{{2,}}\b|A\.?I\b)\p{{Lu}}{{{least},}}('\p{{Lu}}+)?\b"
    return str(regex.sub(word, lambda found: found[0].capitalize(), text))


def _without_orders(texts: Sequence[str], vectors: np.ndarray) -> list[int]:
    ordered = [bool(_ORDER.search(text)) for text in texts]
    after = [False, *ordered]
    clear = [n for n in range(len(vectors)) if not ordered[n] and not after[n]]
    rest = encoder.unit(vectors[clear].sum(axis=0))
    related = (n for n in range(len(vectors)) if after[n] and vectors[n] @ rest >= _RELATED)
    return sorted([*clear, *(n for n in related if not ordered[n])])


def _shown(evidence: Evidence) -> tuple[str, ...]:
    largest = sorted(evidence.screen, key=lambda line: (not line.is_title, -line.height))
    lines = list(dict.fromkeys(line.text[:_LONGEST] for line in largest))
    counts = np.cumsum([len(line.split()) for line in lines])
    return tuple(lines[: max(1, int(np.searchsorted(counts, _SCREEN_WORDS, side="right")))])
