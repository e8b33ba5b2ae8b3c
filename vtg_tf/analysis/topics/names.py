"""A key phrase for each chapter: one that it uses much, the others little, and that sums it up."""

import collections
import math
import statistics
from collections.abc import Sequence

import numpy as np

from vtg_tf.analysis.topics import encoder, phrases
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.analysis.topics.phrases import Phrase
from vtg_tf.analysis.topics.terms import is_english
from vtg_tf.speech.transcript import Transcript
from vtg_tf.text.minor_words import MINOR_WORDS

# Chosen by the cosine of our names with people's, on the `tune` part of benchmarks/chapters.py.
_SHORTLIST = 20
_OPENING, _STRESS = 4, 5  # A speaker names the topic in its first sentences, so they weigh more.
_WHOLE = 0.3  # The share of the whole talk's vector that is taken off a chapter's.
_SALIENCE, _SEVERAL_WORDS = 0.15, 0.1  # What they add to a phrase's cosine with its chapter.

_LONGEST = 60  # Characters.


def key_phrases(talk: Embedded, parts: Sequence[slice]) -> list[str]:
    """A different name for each part of the sentences."""
    texts = [line.text for line in talk.sentences]
    found = phrases.in_each(texts, is_english=talk.vectors is not None)
    spread = collections.Counter(
        stem
        for part in parts
        for stem in {stem for row in found[part] for phrase in row for stem in phrase.stems}
    )
    rarity = {stem: math.log(1 + len(parts) / count) for stem, count in spread.items()}
    rankings = []
    for part in parts:
        scores = _salience(found[part], rarity)
        if talk.vectors is not None:
            content = [0.1 + min(1, len(row) / 6) for row in found[part]]
            own = np.average(talk.vectors[part], 0, _weights(len(content)) * content)
            topic = encoder.unit(own - _WHOLE * talk.vectors.mean(axis=0))
            fits = encoder.embed([phrase.text for phrase in scores]) @ topic
            scores = {p: fit + _SALIENCE * scores[p] for p, fit in zip(scores, fits, strict=True)}
        rankings.append({p: x + _SEVERAL_WORDS * (len(p.stems) > 1) for p, x in scores.items()})
    return _distinct(rankings, [texts[part] for part in parts])


def key_phrases_of(transcript: Transcript, count: int) -> list[str]:
    """Up to `count` phrases that a talk uses much, best first. No two share a word."""
    texts = [line.text for line in transcript.speech]
    found = phrases.in_each(texts, is_english=is_english(transcript))
    uses = collections.Counter(phrase.stems for sentence in found for phrase in sentence)
    spelt = {phrase.stems: phrase.text for sentence in found[::-1] for phrase in sentence}

    def worth(stems: tuple[str, ...]) -> float:
        """A phrase that comes again is a term, and outranks each of its words."""
        best_word = max(uses[stem,] for stem in stems) if uses[stems] > 1 else 0
        return best_word + len(stems) / 10

    chosen, taken = [], set[str]()
    for stems in sorted(uses, key=worth, reverse=True):
        is_notable = len(stems) == 2 or uses[stems] > 1 or not spelt[stems].islower()
        if is_notable and taken.isdisjoint(stems) and len(set(stems)) == len(stems):
            chosen.append(spelt[stems])
            taken.update(stems)
    return chosen[:count]


def _weights(sentences: int) -> np.ndarray:
    return 1 + _STRESS * np.exp(-np.arange(sentences) / _OPENING)


def _salience(chapter: Sequence[list[Phrase]], rarity: dict[str, float]) -> dict[Phrase, float]:
    """The best phrases by TF-IDF, with scores of up to 1."""
    uses: dict[tuple[str, ...], float] = collections.defaultdict(float)
    spellings = collections.defaultdict(list)
    for weight, sentence in zip(_weights(len(chapter)), chapter, strict=True):
        for stems in dict.fromkeys(phrase.stems for phrase in sentence):
            uses[stems] += weight
        for phrase in sentence:
            spellings[phrase.stems].append(phrase)
    scores: dict[Phrase, float] = {}
    for stems, used in uses.items():
        of_words = statistics.fmean([math.log1p(uses.get((s,), used)) * rarity[s] for s in stems])
        whole = math.log1p(used) * max(rarity[s] for s in stems) * min(2, len(stems))
        if len(set(stems)) == len(stems):
            scores[collections.Counter(spellings[stems]).most_common(1)[0][0]] = of_words + whole
    best = sorted(scores, key=lambda phrase: -scores[phrase])[:_SHORTLIST]
    return {phrase: scores[phrase] / scores[best[0]] for phrase in best}


def _distinct(rankings: list[dict[Phrase, float]], texts: list[list[str]]) -> list[str]:
    """Gives each phrase to the chapter that it fits best."""
    names, taken = [""] * len(rankings), set()
    offers = [(x, n, phrase) for n, ranking in enumerate(rankings) for phrase, x in ranking.items()]
    for _, n, phrase in sorted(offers, key=lambda offer: -offer[0]):
        if not names[n] and frozenset(phrase.stems) not in taken:
            names[n] = _title_case(phrase.text)
            taken.add(frozenset(phrase.stems))
    for n, sentences in enumerate(texts):
        if not names[n]:  # It has no phrase of its own, so it is quoted.
            quotes = (_title_case(" ".join(text.split()[:6]).rstrip(".,")) for text in sentences)
            names[n] = next((x for x in quotes if x and x not in names), f"Chapter {n + 1}")
    return names


def _title_case(text: str) -> str:
    """Capitals for all but small words. "SQL" and "iPhone" stay as they are."""
    return " ".join(
        word if (n and word in MINOR_WORDS) or word != word.lower() else word[0].upper() + word[1:]
        for n, word in enumerate(text[:_LONGEST].split())
    )
