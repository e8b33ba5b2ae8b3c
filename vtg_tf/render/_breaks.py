"""What a break between two words costs the reader: by punctuation, and by English's small words."""

import string
from collections.abc import Sequence

from vtg_tf.render.english import (
    ARTICLES,
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    PREPOSITIONS,
    SUBJECTS,
)
from vtg_tf.speech.words import ends_sentence
from vtg_tf.text.endings import BAD_ENDINGS

SENTENCE, COMMA, CLAUSE, PHRASE, WORD, BOUND = 0, 1, 2, 5, 10, 20

_COMMAS = tuple(",;:\u2014\u3001\uff0c\uff1b\uff1a\u060c\u061b")  # Also East Asian and Arabic.
_LEANS_FORWARD = BAD_ENDINGS | DETERMINERS | CONJUNCTIONS | AUXILIARIES | SUBJECTS


def break_cost(words: Sequence[str], at: int) -> int:
    """How much a break before `words[at]` hinders the reader."""
    before, after = (word.strip(string.punctuation).lower() for word in words[at - 1 : at + 1])
    if not after:
        return BOUND
    if ends_sentence(words[at - 1]):
        return COMMA if words[at].islower() else SENTENCE
    if words[at - 1].endswith(_COMMAS):
        return COMMA
    if before in _LEANS_FORWARD or after == "of":
        return BOUND
    if after in CONJUNCTIONS:
        return CLAUSE + 1
    if after in PREPOSITIONS - {"up", "down", "off"} or after in AUXILIARIES:  # Not "picks / up".
        return PHRASE
    return PHRASE + 2 if after in ARTICLES else WORD
