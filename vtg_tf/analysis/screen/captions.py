"""What the screen adds to the speech: not the captions that repeat it, nor pieces of words."""

import difflib
from collections.abc import Sequence

from vtg_tf.analysis.screen.cleaning import ScreenText
from vtg_tf.analysis.screen.reading import times_to_read
from vtg_tf.analysis.topics.terms import terms
from vtg_tf.speech.transcript import Line, Transcript

_SLACK = 3.0  # Seconds by which a caption may be early or late.
_FEWEST = 3  # Fewer texts that repeat the speech are headings which were read out.
_SHORT = 3  # Words.


def beside_speech(screen: Sequence[ScreenText], heard: Transcript) -> tuple[ScreenText, ...]:
    """Only text that soon goes is doubted. What stays is a heading or a slide."""
    times, said = times_to_read(heard.duration), set(_words(heard.text))
    known = said.union(*(_words(each.text) for each in screen))
    captions, pieces = set(), set()
    for each in screen:
        first, *later = [time for time in times if each.start <= time < each.end] or [each.start]
        if later and (not each.start or later[-1] - first > _SLACK):
            continue
        if _repeats(written := _words(each.text), heard.speech, first):
            captions.add(each)
        elif not later and (unsaid := set(written) - said):
            is_cut = len(written) <= _SHORT and any(_is_cut(word, known) for word in unsaid)
            pieces.update([each] if is_cut or len(written) == 1 else [])
    dropped = pieces | captions if len(captions) >= _FEWEST else pieces
    return tuple(each for each in screen if each not in dropped)


def _repeats(written: list[str], speech: Sequence[Line], time: float) -> bool:
    near = " ".join(line.text for line in speech if line.start - _SLACK < time < line.end + _SLACK)
    matcher = difflib.SequenceMatcher(None, written, _words(near), autojunk=False)
    return 2 * sum(block.size for block in matcher.get_matching_blocks()) > len(written)


def _is_cut(word: str, known: set[str]) -> bool:
    """Whether it is the start of a longer word, as when someone stands in front of the rest."""
    rests = {each.removeprefix(word) for each in known if each.startswith(word)}
    return len(word) > 4 and bool(rests - {"", "s", "es", "d", "ed", "ing", "ly", "'s"})


def _words(text: str) -> list[str]:
    return terms(text.casefold())
