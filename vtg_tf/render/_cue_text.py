"""A sentence as the texts of cues: where its lines break, where it splits, how it is shortened."""

import functools
import string
import unicodedata
from collections.abc import Iterator, Sequence

from vtg_tf.render import _english as english

LINE = 42  # Characters. A cue has one line or two.
_SHORT_CUE = 20  # Characters. A cue with fewer flashes by.
_ELLIPSIS = "\u2026"

# What a break between two words costs.
_SENTENCE, _COMMA, _CLAUSE, _PHRASE, _WORD, _BOUND = 0, 1, 2, 5, 10, 20
_ANOTHER_CUE = 6
_LEANS_FORWARD = (
    english.DETERMINERS
    | english.COORDINATORS
    | english.SUBORDINATORS
    | english.AUXILIARIES
    | (english.PRONOUNS - {"it"})
    | (english.PREPOSITIONS - english.PARTICLES)
    | {"next", "very", "well"}
)


def plain(sentence: str) -> str:
    """The sentence on one line, without control characters."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in sentence)
    return " ".join("".join(kept).split())


@functools.lru_cache(maxsize=1024)
def split(sentence: str) -> tuple[str, ...]:
    """The texts of the cues that hold a sentence, split at its clauses where it has any."""
    words = [piece for word in sentence.split() for piece in _pieces(word)]
    if whole := _wrap(words):
        return (whole[1],)
    best: list[tuple[float, list[str]]] = [(0, [])]  # For each number of words from the start.
    for end in range(1, len(words) + 1):
        options = []
        for start in reversed(range(end)):
            if not (wrapped := _wrap(words[start:end])):
                break
            cost, text = wrapped
            cost += _ANOTHER_CUE + max(0, _SHORT_CUE - len(text))
            cost += 3 * _break_cost(words, start) if start else 0
            options.append((best[start][0] + cost, [*best[start][1], text]))
        best.append(min(options))
    return tuple(best[-1][1])


def shortenings(sentence: str, most: int) -> Iterator[str]:
    """Forms of at most `most` characters that still say something, best first.

    Words go in this order: "Then", later clauses, what describes the subject, the end of the first
    clause, and the subject. A form that ends inside a clause gets an ellipsis.
    """
    words = sentence.split()
    if len(words) > 1 and words[0].lower() in ("then", "then,", "next,", "finally,", "now,"):
        words = _capitalised(words[1:])
    bare = [_bare(word) for word in words]
    verb = next((n for n in range(1, len(words)) if _is_verb(bare, n)), len(words))
    forms = [(words, verb)]
    about = next((n for n in range(2, verb) if bare[n] in ("in", "wearing", "with", "dressed")), 0)
    simple = (
        english.SUBORDINATORS.isdisjoint(bare[:verb]) and "," not in "".join(words[:about])[:-1]
    )
    if about and simple and verb < len(words):
        subject = [*words[: about - 1], words[about - 1].rstrip(",")]
        forms.append((subject + words[verb:], about))
    fitting = [text for form in forms for text in _beginnings(*form, most)]
    yield from sorted(fitting, key=lambda text: (text.endswith(_ELLIPSIS), -len(text)))
    if bare[verb : verb + 1] in (["is"], ["are"]) and english.is_participle([*bare, ""][verb + 1]):
        yield from reversed(list(_beginnings(_capitalised(words[verb + 1 :]), 0, most)))


def _beginnings(words: Sequence[str], verb: int, most: int) -> Iterator[str]:
    """The sentence up to each place, after its verb, where a clause or a phrase ends."""
    bare = [_bare(word) for word in words]
    for end in range(max(2, verb + 1), min(len(words), most)):
        cost, text = _break_cost(words, end), " ".join(words[:end]).rstrip(",;: ")
        just_begun = not english.SUBORDINATORS.isdisjoint(bare[max(verb, end - 3) : end])
        if cost > _PHRASE or just_begun or bare[end - 1] in ("seen", "shown"):
            continue
        if bare[end] in english.AUXILIARIES or bare[end - 2] in english.COORDINATORS:
            continue
        if cost != _SENTENCE:
            closed = _opens_clause(bare[end:]) and bare[0] not in english.SUBORDINATORS
            text += "." if closed else _ELLIPSIS
        if len(text) <= most:
            yield text
    if len(whole := " ".join(words)) <= most:
        yield whole


def _capitalised(words: Sequence[str]) -> list[str]:
    return [words[0][0].upper() + words[0][1:], *words[1:]]


def _is_verb(words: Sequence[str], at: int) -> bool:
    if words[at] in english.AUXILIARIES:
        return True
    if not english.base(words[at]) or words[at].endswith(("ing", "dressed")):
        return False
    describes = english.DETERMINERS | english.PREPOSITIONS | english.ADJECTIVES
    after = words[at + 1] if at + 1 < len(words) else ""
    noun = after in english.AUXILIARIES or (after.endswith("s") and english.base(after))
    return words[at - 1] not in describes and not noun


def _opens_clause(rest: Sequence[str]) -> bool:
    """Whether these words add a clause to a sentence that is complete without it."""
    if rest[0] in ("and", "but") and len(rest) > 1:
        return rest[1] in english.PRONOUNS or rest[1] == "then" or bool(english.base(rest[1]))
    return rest[0] in ("while", "then", "before", "until", "because", "followed")


def _wrap(words: Sequence[str]) -> tuple[float, str] | None:
    """The words on one line or two, and what the break costs. None if they need more."""
    text = " ".join(words)
    if len(text) <= LINE:
        return 0, text
    if len(text) > 2 * LINE + 1:
        return None
    options = []
    for at in range(1, len(words)):
        top, bottom = " ".join(words[:at]), " ".join(words[at:])
        if max(len(top), len(bottom)) <= LINE:
            uneven = (abs(len(top) - len(bottom)) / 13) ** 2
            options.append((_break_cost(words, at) + uneven, f"{top}\n{bottom}"))
    return min(options, default=None)


def _break_cost(words: Sequence[str], at: int) -> int:
    """How much a break before `words[at]` hinders the reader."""
    before, after = _bare(words[at - 1]), _bare(words[at])
    following = _bare(words[at + 1]) if at + 1 < len(words) else ""
    if not after:
        return _BOUND
    if words[at - 1].endswith((".", "!", "?")) and len(before) > 3 and not words[at].islower():
        return _SENTENCE
    if words[at - 1].endswith((",", ";", ":")):
        return _WORD if before in english.ADJECTIVES else _COMMA
    if before in _LEANS_FORWARD or after in ("of", "seen", "shown"):
        return _BOUND
    if after in english.COORDINATORS:
        if _opens_clause([_bare(word) for word in words[at : at + 2]]):
            return _CLAUSE
        joins_words = following not in english.DETERMINERS and not english.is_adverb(following)
        return _WORD if joins_words else _PHRASE  # "Back and forth" stays together.
    if after in english.SUBORDINATORS:
        return _CLAUSE + 1
    if after in english.PARTICLES and english.base(before):
        return _WORD
    if after in english.PREPOSITIONS or after in english.AUXILIARIES or after == "next":
        return _PHRASE
    verb = after.endswith("s") and english.base(after) and before not in english.ADJECTIVES
    if verb and (following in english.DETERMINERS or following in english.PARTICLES):
        return _PHRASE + 1
    if before in ("seen", "shown") or after in english.ARTICLES or english.is_participle(after):
        return _PHRASE + 2
    return _WORD


def _pieces(word: str) -> Iterator[str]:
    """A word that is longer than a line, cut into lines. An accent stays with its letter."""
    while len(word) > LINE:
        cuts = (n for n in range(LINE, 0, -1) if not unicodedata.category(word[n]).startswith("M"))
        cut = next(cuts, LINE)
        yield word[:cut]
        word = word[cut:]
    yield word


def _bare(word: str) -> str:
    return word.strip(string.punctuation).lower()
