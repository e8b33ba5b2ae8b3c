"""From a model's answers to words that can be published: trimmed, checked and ranked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex

from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.topics.terms import is_stop_word, terms
from vtg_tf.speech.words import plain
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.writers import checks
from vtg_tf.writers.embedded.passage import SPOKEN
from vtg_tf.writers.language_model import Answer

# A title that runs on, or that a flourish spoils, is often right up to one of these.
_TITLE_BREAK = regex.compile(r":\s|\s[-\u2013\u2014|]\s|(?<=[?!]|\w{3}\.)\s")
_RUN_ON = regex.compile(r"(!|\w{3}\.)\s\w")
_CLAUSE_BREAK = regex.compile(
    r",? (?=which|who|where|including|such as|specifically|as well as)|, (?=but|with|an? )|;"
    r"|,? (?=and (?:how|it|its|their|why|what) )"
)
_PREAMBLE = regex.compile(r"^(\w+ing )?the (concept|topic|idea|importance) of ")
_UNFIT = regex.compile(r"[<>{}\[\]\\*_`\ufffd]|https?:|www\.")

_LEAST_FIT = 0.3  # Below this cosine, a text is on another topic.
_FLUENCY = 0.25  # What the model's log probability adds to a cosine with the topic.
_PER_WORD = 0.025  # What each word beyond the ideal takes away.
_MISHEARD, _STRANGERS, _NEW = 0.15, 0.05, 0.08  # And what the `Record`'s doubts do.
_LEAST_LOG_PROBABILITY = -1.6  # Below it, the model was forced into nonsense.


class Proposal(NamedTuple):
    """A text that has passed the checks. `fit` is its cosine with the topic."""

    text: str
    log_probability: float
    fit: float = 0.0


def headings(answer: Answer) -> Iterator[Proposal]:
    """The answer, if it is whole, and its whole parts."""
    parts = _TITLE_BREAK.split(answer.written)
    for text in [answer.written, *parts] if answer.is_whole else parts[:-1]:
        if not _RUN_ON.search(text):
            yield Proposal(text, answer.log_probability - 0.8 * bool(SPOKEN.search(text)))


def phrases(answer: Answer) -> Iterator[Proposal]:
    """The answer, if it is whole, and each of its beginnings that ends where a clause does."""
    for text in _beginnings(_PREAMBLE.sub("", answer.written), answer.is_whole):
        yield Proposal(text, answer.log_probability)


def claims(answer: Answer) -> list[str]:
    """The ways to end its sentence, longest first."""
    found = map(_tidy, _beginnings(answer.written, answer.is_whole))
    return [text for text in found if _is_sound(text)]


def consensus(topic: np.ndarray, answers: Iterable[Answer]) -> np.ndarray:
    """`topic`, moved halfway to what the model's answers agree on."""
    return encoder.unit(topic + encoder.unit(encoder.embed([x.written for x in answers]).sum(0)))


def ranked(
    proposals: Iterable[Proposal],
    record: checks.Record,
    topic: np.ndarray,
    *,
    ideal_words: int,
    is_plain: Callable[[str], bool] = lambda word: False,
    is_seen: Callable[[str], bool] | None = None,
) -> list[Proposal]:
    """Those that the evidence supports, best first.

    Args:
        proposals: As `headings` and `phrases` give them.
        record: Each word of substance must be in it, but for the two cases below.
        topic: The embedding that they should be near.
        ideal_words: A longer text has to be that much nearer.
        is_plain: Whether a word is no name. One such word may be new, as in a paraphrase.
        is_seen: Whether the frames bear a text out. If given, only it vouches for new words.
    """

    def is_supported(text: str) -> bool:
        if not (new := record.new_words(text)):
            return record.is_specific(text)
        if not all(map(is_plain, new)) or "video" in map(str.lower, new):
            return False
        return is_seen(text.lower()) if is_seen else len(new) == 1 < len(checks.stems(text))

    fluent = sorted(
        (x for x in proposals if x.log_probability >= _LEAST_LOG_PROBABILITY),
        key=lambda x: x.log_probability,
    )
    tidy = {(text := _tidy(x.text)).lower(): x._replace(text=text) for x in fluent}
    kept = [
        x
        for x in tidy.values()
        if _is_sound(x.text) and len(x.text.split()) <= ideal_words + 5 and is_supported(x.text)
    ]
    fits = encoder.embed([x.text for x in kept]) @ topic
    kept = [x._replace(fit=float(f)) for x, f in zip(kept, fits, strict=True) if f >= _LEAST_FIT]

    def worth(x: Proposal) -> float:
        words = len(x.text.split())
        excess = max(0, words - ideal_words, 2 * (ideal_words // 3 - words)) + 4 * _repeats(x.text)
        doubt = _PER_WORD * excess + _MISHEARD * record.may_be_misheard(x.text)
        doubt += _STRANGERS * record.strangers(x.text) + _NEW * bool(record.new_words(x.text))
        return x.fit + _FLUENCY * x.log_probability - doubt

    return sorted(kept, key=worth, reverse=True)


def different(texts: Sequence[str], *, alike: float) -> list[str]:
    """`texts`, less those whose cosine with one that was kept before is above `alike`."""
    vectors, kept = encoder.embed(texts), list[int]()
    for n, vector in enumerate(vectors):
        if not kept or (vectors[kept] @ vector).max() <= alike:
            kept.append(n)
    return [texts[n] for n in kept]


def _beginnings(text: str, is_whole: bool) -> list[str]:
    ends = [found.start() for found in _CLAUSE_BREAK.finditer(text)] + [len(text)] * is_whole
    return [text[:end] for end in reversed(ends)]


def _tidy(text: str) -> str:
    text = regex.sub(r" (?=[?!,.])|^and |^\d\. ", "", plain(text)).strip(" .,;:!-")
    return str(regex.sub(r'["\u201c\u201d]', "", text))


def _is_sound(text: str) -> bool:
    words = terms(text)
    if not words or _UNFIT.search(text) or text.count("(") != text.count(")"):
        return False
    return words[-1].lower() not in BAD_ENDINGS and not all(map(is_stop_word, words))


def _repeats(text: str) -> int:
    each = [stem for word in terms(text) for stem in checks.stems(word)]
    return len(each) - len(set(each))
