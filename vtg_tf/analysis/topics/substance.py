"""Whether a video's words hold a topic, or are only chatter, lyrics, a sign or a label."""

import collections
from collections.abc import Iterable, Sequence

from vtg_tf.analysis.screen import ScreenText
from vtg_tf.analysis.topics.chapters import talking_share
from vtg_tf.analysis.topics.terms import is_stop_word, terms
from vtg_tf.render.english import words
from vtg_tf.speech.transcript import Transcript

# What people call out behind a camera, whatever it is pointed at.
_CALLS = words(
    """aw babe baby boy bro buddy careful crazy dad daddy damn dude fuck fucking girl god goodness
    gosh ha haha holy honey hurry job man mom mommy mum mummy oops ow ready shit stop sweetie three
    two wait watch whoa woo yay"""
)
_SENTENCE = 4  # Words. A shorter line is an exclamation or a reply.
_FEWEST_WORDS = 12
_FEWEST_TERMS, _ENOUGH_TERMS = 4, 40  # Different ones. Between those, a video needs one for
_SECONDS_A_TERM = 6  # so many of its seconds.
_TALKING, _TALKING_IF_DOUBTFUL = (
    0.4,
    0.75,
)  # Shares of the video. A long talk needs a quarter as much.
_CHORUS = 0.3  # The share of a song's words that are in lines which come again.

_SHOWN = 0.4  # The share of a video for which its slides or captions are up.
_SLIDES, _WRITTEN_TERMS = 3, 8  # The fewest. A single slide needs twice the terms.
_TITLE_WORDS = range(3, 16)


def is_said(transcript: Transcript, *, is_doubtful: bool) -> bool:
    """Whether the speech is what the video is about."""
    lines = [tuple(terms(line.text.casefold())) for line in transcript.speech]
    is_whole = bool(transcript.speech and transcript.speech[0].words)  # A cue is only a part.
    told = _content(line for line in lines if len(line) >= _SENTENCE or not is_whole)
    least = min(max(transcript.duration / _SECONDS_A_TERM, _FEWEST_TERMS), _ENOUGH_TERMS)
    if len(told) < least or sum(map(len, lines)) < _FEWEST_WORDS or _has_chorus(lines):
        return False
    share = _TALKING_IF_DOUBTFUL if is_doubtful else _TALKING
    return talking_share(transcript) >= (share / 4 if len(told) >= _ENOUGH_TERMS else share)


def is_written(screen: Sequence[ScreenText], duration: float) -> bool:
    """Whether the video has a title card, or tells its story in slides or captions.

    A sign before a fixed camera differs from a title card in that it never goes.
    """
    phrases = {each: found for each in screen if len(found := terms(each.text.casefold())) > 1}
    if any(
        each.is_title
        and each.end < duration
        and len(found) in _TITLE_WORDS
        and len(_content([found])) > 1
        for each, found in phrases.items()
    ):
        return True
    shown = reached = 0.0
    for each in sorted(phrases):
        shown += max(0, each.end - max(each.start, reached))
        reached = max(reached, each.end)
    least = _WRITTEN_TERMS * (1 if len({each.start for each in phrases}) >= _SLIDES else 2)
    return shown >= _SHOWN * duration and len(_content(phrases.values())) >= least


def _content(lines: Iterable[Sequence[str]]) -> set[str]:
    said = {term for line in lines for term in line} - _CALLS
    return {term for term in said if not is_stop_word(term) and not term.isdecimal()}


def _has_chorus(lines: Sequence[tuple[str, ...]]) -> bool:
    uses = collections.Counter(line for line in lines if len(line) >= _SENTENCE)
    again = [len(line) * count for line, count in uses.items() if count > 1]
    return len(again) > 1 and sum(again) >= _CHORUS * sum(map(len, lines))
