"""When each sentence is on screen: one cue at a time, inside its event, long enough to read.

Times here are whole milliseconds, as in the files, so that no rounding can break a rule later.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vtg_tf.data.annotation import Event
from vtg_tf.render import _breaks, _cue_text, english
from vtg_tf.render._cue_text import LONGEST, PER_CHARACTER, Cue, reading_time
from vtg_tf.speech.words import plain

_AT_EASE = 1.4  # Times the least reading time. A sentence may keep the next one waiting so long.


class Track(NamedTuple):
    """The cues in order, and the events whose sentences did not fit."""

    cues: list[Cue]
    shortened: list[Event]
    dropped: list[Event]


class _Slot(NamedTuple):
    """An event's sentence, and the time within which it may be shown."""

    opens: int
    number: int
    closes: int
    sentence: str


class _Turn(NamedTuple):
    """A sentence's cues, which follow one another, and the least time that they take."""

    slot: _Slot
    texts: Sequence[str]
    need: int


def lay_out(events: Sequence[Event]) -> Track:
    """Cues for any events. Those that overlap take turns."""
    track, slots = Track([], [], []), []
    for number, event in enumerate(events):
        if not (sentence := plain(event.sentence)):
            continue
        if math.isfinite(event.start) and math.isfinite(event.end):
            opens, closes = -_floor(-max(event.start, 0)), _floor(event.end)
            slots.append(_Slot(opens, number, closes, sentence))
        else:
            track.dropped.append(event)
    for group in _overlapping(slots):
        turns: list[_Turn] = []
        whole: dict[str, list[_Slot]] = {}
        # The shortest events have the least choice, so they choose first.
        for slot in sorted(group, key=lambda slot: slot.closes - slot.opens):
            same = whole.setdefault(slot.sentence, [])
            if any(slot.opens <= other.opens and other.closes <= slot.closes for other in same):
                continue  # These very words are already shown within this event.
            shown = _admit(turns, slot)
            if shown == slot.sentence:
                same.append(slot)
            else:
                (track.shortened if shown else track.dropped).append(events[slot.number])
        track.cues.extend(_timed(turns))
    return track


def _floor(seconds: float) -> int:
    """The last millisecond that is not after this time."""
    nearest = round(float(seconds) * 1000)
    return nearest - (nearest / 1000 > float(seconds))


def _overlapping(slots: Sequence[_Slot]) -> list[list[_Slot]]:
    """The slots in groups, such that no two groups compete for the screen."""
    groups: list[list[_Slot]] = []
    reach = 0
    for slot in sorted(slots):
        if not groups or slot.opens >= reach:
            groups.append([])
        groups[-1].append(slot)
        reach = max(reach, slot.closes)
    return groups


def _admit(turns: list[_Turn], slot: _Slot) -> str | None:
    """Inserts the longest form of a sentence that displaces no other, and returns that form."""
    earliest = [slot.opens, *(max(end, slot.opens) for end in _earliest_ends(turns))]
    latest = [*(min(start, slot.closes) for start in _latest_starts(turns)), slot.closes]
    rooms = [end - start for start, end in zip(earliest, latest, strict=True)]
    in_order = sum(turn.slot < slot for turn in turns)
    shorter = _shortenings(slot.sentence, max(rooms) // PER_CHARACTER)
    for sentence in itertools.chain([slot.sentence], shorter):
        texts = _cue_text.split(sentence)
        need = sum(map(reading_time, texts))
        if places := [place for place, room in enumerate(rooms) if room >= need]:
            turns.insert(min(places, key=lambda p: abs(p - in_order)), _Turn(slot, texts, need))
            return sentence
    return None


def _shortenings(sentence: str, most: int) -> Iterator[str]:
    """Its terse form and the beginnings of that, of up to `most` characters, best first."""
    terse = english.terse(sentence)
    words = (terse[:1].upper() + terse[1:]).split()
    costs = {end: _breaks.break_cost(words, end) for end in range(3, min(len(words), most))}
    costs[len(words)] = _breaks.SENTENCE
    for end in sorted(costs, key=lambda end: (costs[end] > _breaks.PHRASE, -end)):
        text = " ".join(words[:end]).rstrip(",;: ") + "\u2026" * (costs[end] != _breaks.SENTENCE)
        if costs[end] < _breaks.BOUND and 0 < len(text) <= most:
            yield text


def _earliest_ends(turns: Sequence[_Turn]) -> Iterator[int]:
    time = 0
    for turn in turns:
        time = max(time, turn.slot.opens) + turn.need
        yield time


def _latest_starts(turns: Sequence[_Turn]) -> list[int]:
    starts: list[int] = []
    for turn in reversed(turns):
        starts.append(min([turn.slot.closes, *starts[-1:]]) - turn.need)
    return starts[::-1]


def _timed(turns: Sequence[_Turn]) -> Iterator[Cue]:
    """Starts each turn as early as it can, and gives it the time that the next does not need."""
    time, latest = 0, _latest_starts(turns)
    for number, (slot, texts, need) in enumerate(turns, start=1):
        time, end = max(time, slot.opens), slot.closes
        if number < len(turns):
            wanted = max(turns[number].slot.opens, time + round(_AT_EASE * need))
            end = min(end, latest[number], wanted)
        room = end - time
        for left, text in zip(reversed(range(len(texts))), texts, strict=True):
            # The reader waits for the rest of a sentence, so only its last cue lingers.
            least = reading_time(text)
            length = min(least * room // need, least * (2 if left else 4), LONGEST)
            yield Cue(time, time + length, text)
            time += length
