"""Putting the screen's spellings into speech, where Whisper misheard.

A slide often has a word that only resembles the one said, so likeness is never enough. Either the
words round it are the same too, as in a caption, or Whisper shows that it did not know the word:
it made a name of it, or broke it into several.
"""

import difflib
import functools
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from vtg_tf.analysis.screen.cleaning import ScreenText
from vtg_tf.analysis.topics.terms import is_stop_word
from vtg_tf.speech.transcript import Line

_WORD = regex.compile(r"[\p{L}\p{N}]+(?:['\u2019][\p{L}]+)?[+#]*")
_LONGEST = 3  # Words, in a phrase that is replaced and in what replaces it.
_SLACK = 3.0  # Seconds by which a caption may be early or late.
_ANCHORS = 3  # Words round a difference that must agree.
_PREFIX = regex.compile(
    r"^(un|in|im|ir|il|non|dis|de|en|ex|re|pre|post|out|a|over|under|anti|m[ai]cro|hyp(er|o)"
    r"|int(er|ra)|sub|super|uni|bi|tri|up|down)(?=.{3})"
)
_ENDING = regex.compile(r"(['\u2019]s|s|es|e|ed|ing|ers?|ors?|ly|y|ies|ied|ions?|al|ive|n)?")
# Spellings of one sound become one letter, and voiced sounds join their voiceless twins.
_SOUNDS = [
    (regex.compile(pattern), sound)
    for pattern, sound in [
        (r"^[kgp](?=n)|^w(?=r)|(?<=[aeiou])gh|(?<=m)b$", ""),
        (r"ph|v", "f"),
        (r"[st]i(?=[ao])|t?ch|sh|j|d?g(?=[eiy])", "S"),
        (r"c(?=[eiy])|z", "s"),
        (r"x", "ks"),
        (r"[cgq]", "k"),
        (r"d", "t"),
        (r"b", "p"),
        (r"^[aeiou]", "A"),
        (r"[aeiouyh]|(?<=.)w", ""),
        (r"(.)\1+", r"\1"),
    ]
]


class _Word(NamedTuple):
    line: int
    span: tuple[int, int]
    text: str
    is_name: bool  # It has a capital, and does not begin a sentence.


_Fix = tuple[int, int, str]  # The first word, the one after the last, and their replacement.


def respelt(speech: Sequence[Line], screen: Sequence[ScreenText]) -> tuple[Line, ...]:
    """`speech`, with what the screen spells in place of what was misheard for it."""
    words = [word for number, line in enumerate(speech) for word in _words(number, line.text)]
    written = {word.casefold() for each in screen for word in _WORD.findall(each.text)}
    chosen, taken = [], set[int]()
    for first, stop, text in (*_by_sound(words, screen), *_by_context(words, speech, screen)):
        heard = [word.text for word in words[first:stop]]
        is_written = all(word.casefold() in written or is_stop_word(word) for word in heard)
        if is_written and not _is_run_together(heard, text):
            continue
        if taken.isdisjoint(range(first, stop)) and words[first].line == words[stop - 1].line:
            taken.update(range(first, stop))
            chosen.append((first, stop, text))
    lines = list(speech)
    for first, stop, text in sorted(chosen, reverse=True):
        word, line = words[first], lines[words[first].line]
        before, after = line.text[: word.span[0]], line.text[words[stop - 1].span[1] :]
        lines[word.line] = Line(line.start, line.end, before + _cased(text, word) + after)
    return tuple(lines)


def _words(number: int, text: str) -> Iterator[_Word]:
    for match in _WORD.finditer(text):
        begins = not (before := text[: match.start()].rstrip(" \"'")) or before[-1] in ".!?"
        yield _Word(number, match.span(), match[0], match[0][0].isupper() and not begins)


def _by_sound(words: Sequence[_Word], screen: Sequence[ScreenText]) -> Iterator[_Fix]:
    """Names, and words that were broken up, which sound just as a term on the screen does."""
    terms: dict[str, str] = {}
    for each in sorted(screen, key=lambda each: -each.height):
        written = _WORD.findall(each.text)
        for first, stop in _spans(len(written)):
            if not (is_stop_word(written[first]) or is_stop_word(written[stop - 1])):
                terms.setdefault(_sound(written[first:stop]), " ".join(written[first:stop]))
    names = {word.text for word in words if word.is_name}
    plain = {word.text for word in words if word.text.islower()}
    for first, stop in _spans(len(words)):
        heard = [word.text for word in words[first:stop]]
        if not (term := terms.get(sound := _sound(heard))):
            continue
        written = term.split()
        if _is_run_together(heard, term):
            yield first, stop, term
        elif _may_be_misheard(heard, written) and not any(map(is_stop_word, heard)):
            is_name = names.issuperset(heard) and term[0].isupper()
            if len(heard) > len(written):
                is_likely = len(sound) >= 4 if is_name else len(sound) >= 6 and len(written) == 1
            else:  # A word that Whisper wrote elsewhere is one that it could have written here.
                is_likely = is_name and len(sound) > 1 and term.lower() not in plain
            if is_likely and _likeness(heard, written) >= (0.5 if len(sound) > 4 else 0.75):
                yield first, stop, term


def _by_context(
    words: Sequence[_Word], speech: Sequence[Line], screen: Sequence[ScreenText]
) -> Iterator[_Fix]:
    """Where the screen has the sentence that is being said, but for a word that sounds alike."""
    for each in screen:
        during = {
            n
            for n, x in enumerate(speech)
            if each.start - _SLACK < x.end and x.start < each.end + _SLACK
        }
        near = [n for n, word in enumerate(words) if word.line in during]
        heard, written = [words[n].text for n in near], _WORD.findall(each.text)
        ours, theirs = ([word.casefold() for word in side] for side in (heard, written))
        steps = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        if 2 * sum(b - a for kind, a, b, _, _ in steps if kind == "equal") < len(written):
            continue
        for at, (kind, a, b, c, d) in enumerate(steps):
            agreeing = sum(x[2] - x[1] for x in steps[max(0, at - 1) : at + 2] if x[0] == "equal")
            if kind != "replace" or agreeing < _ANCHORS or d - c > _LONGEST:
                continue
            if c == 0 and at == 0:  # The speech may start before the text does, or go on after.
                a = max(a, b - d)
            elif at == len(steps) - 1:
                b = min(b, a + d - c)
            one, other = heard[a:b], written[c:d]
            sounds = difflib.SequenceMatcher(None, _sound(one), _sound(other)).ratio()
            is_alike = sounds + _likeness(one, other) >= 1 and b - a <= _LONGEST
            if is_alike and _may_be_misheard(one, other) and not all(map(is_stop_word, other)):
                yield near[a], near[b - 1] + 1, " ".join(other)


def _spans(count: int) -> Iterator[tuple[int, int]]:
    """The longest come first."""
    return ((n, n + size) for size in range(_LONGEST, 0, -1) for n in range(count - size + 1))


def _is_run_together(heard: Sequence[str], term: str) -> bool:
    """As "chat GPT" is in "ChatGPT". A term with no capital inside may have lost its space."""
    is_same = "".join(heard).casefold() == term.casefold() and len(heard) > 1
    return is_same and bool(regex.search(r"\p{Ll}\p{Lu}", term)) and len(term) < 13


def _may_be_misheard(heard: Sequence[str], written: Sequence[str]) -> bool:
    """Not a number, another form of the word, its opposite, or a word that was read in part."""
    same = {word.casefold() for word in heard} & {word.casefold() for word in written}
    one, other = (
        "".join(word for word in map(str.casefold, side) if word not in same)
        for side in (heard, written)
    )
    stem = len(os.path.commonprefix([one, other]))  # noqa: RUF071
    is_form = stem >= 3 and all(
        _ENDING.fullmatch(each[stem:]) or _ENDING.fullmatch(each[stem - 1 :])
        for each in (one, other)
    )
    is_opposite = bool({one, _PREFIX.sub("", one)} & {other, _PREFIX.sub("", other)})
    is_part = one in other or other in one
    return (one + other).isalpha() and not (is_form or is_opposite or is_part)


def _likeness(heard: Sequence[str], written: Sequence[str]) -> float:
    one, other = ("".join(side).casefold() for side in (heard, written))
    return difflib.SequenceMatcher(None, one, other).ratio()


def _sound(words: Sequence[str]) -> str:
    """The consonants that are heard, in the manner of Metaphone (Philips 1990)."""
    return _consonants("".join(words).casefold())


@functools.lru_cache(maxsize=4096)
def _consonants(letters: str) -> str:
    for pattern, sound in _SOUNDS:
        letters = pattern.sub(sound, letters)
    return letters


def _cased(text: str, heard: _Word) -> str:
    """A heading's capitals are not the word's own, unless it is as short as an acronym."""
    is_capital = heard.text[0].isupper()
    if text.isupper() and not heard.text.isupper():
        cased = str.capitalize if is_capital else str.lower
        return " ".join(x if len(x) <= 3 and is_capital else cased(x) for x in text.split())
    return text[0].upper() + text[1:] if is_capital and text.islower() else text
