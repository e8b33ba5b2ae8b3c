"""A chapter's name for an event that has none: the start of its sentence, as a headline.

"A person is chopping an onion." gives "Chopping an Onion".
"""

import functools

import regex

from vtg_tf.render import _breaks, english
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.minor_words import MINOR_WORDS

_MOST_WORDS, _LONGEST_WORD, _MOST_READ = 8, 28, 400
# Markup goes, and so do times, which YouTube would take for chapters.
_MARKUP = regex.compile(r"</?\w+>|\b(at )?\d+(:\d\d)+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}'\u2019-]*,?")


@functools.lru_cache(maxsize=1024)
def name(sentence: str) -> str:
    """Up to eight words in title case, which end where a phrase does."""
    text = " ".join(_WORD.findall(_MARKUP.sub(" ", sentence[:_MOST_READ])))
    words = english.terse(text).split()
    costs = {end: _breaks.break_cost(words, end) for end in range(3, len(words))} | {len(words): 0}
    ends = [end for end in costs if end <= _MOST_WORDS]
    clauses = [end for end in ends if costs[end] < _breaks.PHRASE]
    end = min(clauses, default=0) or max(ends, key=lambda end: end - costs[end])
    words = [word.rstrip(",")[:_LONGEST_WORD] for word in words[:end]]
    while words and words[-1].lower() in BAD_ENDINGS:
        words.pop()
    return (
        " ".join(_capitalised(word, is_first=not n) for n, word in enumerate(words)) or "Untitled"
    )


def _capitalised(word: str, *, is_first: bool) -> str:
    """Small words, "TV" and "iPhone" stay as they are."""
    return word.capitalize() if word.islower() and (is_first or word not in MINOR_WORDS) else word
