import html
import io
import itertools
import math
import random
import re
from typing import NamedTuple

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtg_tf.data.annotation import Event
from vtg_tf.render import subtitles

SENTENCES = [
    "A man runs.",
    "Then he is throwing the shot put.",
    "A woman in a yellow shirt picks up the ball and throws it over the net.",
    "The girl rides down the hill, falls over in the snow, and gets back up while her friends "
    "wait at the bottom of the slope and wave to the camera.",
    "Two dogs. " * 30,
    "See " + "w" * 130 + " now",
    "<b>Fish & chips</b> --> {\\an8} &amp;\n\n2\n00:00:05,000 --> 00:00:06,000\n\x00at 1:30",
    "一个人在厨房里切洋葱" * 9,
    "Bowling",
    "...",
    " ",
]


class Cue(NamedTuple):
    start: int
    end: int
    text: str


def read(text):
    """The cues of an SRT or a WebVTT file, in milliseconds."""
    cues = []
    for block in text.removeprefix("WEBVTT\n\n").split("\n\n")[:-1]:
        times, _, words = re.sub(r"^\d+\n", "", block).partition("\n")
        clocks = re.fullmatch(" --> ".join([r"(\d\d+):(\d\d):(\d\d)[,.](\d{3})"] * 2), times)
        parts = list(map(int, clocks.groups()))
        start, end = (((h * 60 + m) * 60 + s) * 1000 + ms for h, m, s, ms in (parts[:4], parts[4:]))
        cues.append(Cue(start, end, html.unescape(words) if text.startswith("WEBVTT") else words))
    return cues


def texts(*events):
    return [cue.text for cue in read(subtitles.vtt([Event(*event) for event in events]))]


def any_video(seed):
    """A duration, and events that overlap, nest, coincide and repeat, from instants to hours."""
    draw = random.Random(seed)
    duration = draw.choice([draw.uniform(0.5, 30), 30, draw.uniform(30, 45), 200, 90, 3700.4])
    events = []
    for _ in range(draw.choice([1, 1, 2, 3, 5, 12, 40])):
        start = draw.choice([0, draw.uniform(0, duration), *(e.end for e in events[-2:])])
        length = draw.choice([0, 0.9996, 1, 1.0004, draw.uniform(1, 12), draw.uniform(0, duration)])
        span = (start, min(start + length, duration))
        if events and draw.random() < 0.2:
            span = draw.choice(events)[:2]
        events.append(Event(*span, draw.choice(SENTENCES)))
    return events, duration


def check_cues(events):
    srt, vtt = subtitles.srt(events), subtitles.vtt(events)
    assert [cue[:2] for cue in read(srt)] == [cue[:2] for cue in read(vtt)]
    for text in (srt, vtt):
        cues = read(text)
        assert (text.count("-->"), "<" in text) == (len(cues), False)
        assert all(one.end <= other.start for one, other in itertools.pairwise(cues))
        for start, end, words in cues:
            lines = words.split("\n")
            assert len(lines) <= 2
            assert all(0 < len(line) <= 42 for line in lines)
            assert 1000 <= end - start <= 7000
            assert 1000 * len(words) <= 20 * (end - start)
    return read(vtt)


def letters(text):
    return "".join(filter(str.isalnum, text)).lower()


def is_taken_from(part, whole):
    rest = iter(letters(whole))
    return all(letter in rest for letter in letters(part))


def check_chapters(events, duration):
    starts, names = [], []
    for line in subtitles.chapters(events, duration).splitlines():
        clock, name = line.split(" ", 1)
        starts.append(sum(int(n) * 60**at for at, n in enumerate(clock.split(":")[::-1])))
        names.append(name)
        assert 1 <= len(name.split()) <= 8
        assert not re.search(r"[<>:]|[.,!?]$", name)
    assert starts[0] == 0
    assert all(one.lower() != other.lower() for one, other in itertools.pairwise(names))
    lengths = [end - start for start, end in itertools.pairwise([*starts, duration])]
    assert min(lengths) >= min(10, duration)
    assert (len(starts) >= 3) != bool(subtitles.warnings(events, duration, "chapters"))


@pytest.mark.parametrize("seeds", [range(n, 150, 3) for n in range(3)])
def test_any_events_give_valid_subtitles_and_chapters(seeds):
    for events, duration in map(any_video, seeds):
        cues = check_cues(events)

        def within(event, cue):
            return event.start <= cue.start / 1000 and cue.end / 1000 <= event.end

        for cue in cues:
            assert any(within(e, cue) and is_taken_from(cue.text, e.sentence) for e in events)
        if not subtitles.warnings(events, duration, "srt"):  # Then nothing may be missing.
            for event in events:
                shown = "".join(cue.text for cue in cues if within(event, cue))
                assert letters(event.sentence) in letters(shown)
        check_chapters(events, duration)


WORDS = "a the man people is are not being seen and then to of in how runs cutting begins , . it"


@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS.split())).map(" ".join), max_size=9))
def test_any_text_gives_valid_subtitles_and_chapters(sentences):
    check_cues([Event(3 * n, 3 * n + 2.5, text) for n, text in enumerate(sentences)])
    check_chapters([Event(12 * n, 12 * n + 12, text) for n, text in enumerate(sentences)], 108)


@pytest.mark.parametrize(("write", "form"), [(subtitles.srt, "srt"), (subtitles.vtt, "webvtt")])
def test_ffmpeg_reads_back_the_same_cues(write, form):
    events = [Event(4.2, 5.9996, "Zoë runs."), Event(3725.5, 3730, SENTENCES[2])]
    with av.open(io.BytesIO(write(events).encode()), format=form) as file:
        cues = [(p.pts, p.pts + p.duration, bytes(p).decode()) for p in file.demux() if p.size]
    lines = "A woman in a yellow shirt picks up\nthe ball and throws it over the net."
    assert cues == [(4200, 5999, "Zoë runs."), (3_725_500, 3_730_000, lines)]


def test_markup_is_shown_as_it_was_written():
    assert texts((0, 9, "<b>Fish & chips</b> &amp;")) == ["<b>Fish & chips</b> &amp;"]
    assert read(subtitles.srt([Event(0, 9, r"<i>{\an8}")]))[0].text == "‹i›(⧵an8)"


def test_a_long_sentence_is_split_at_its_clauses():
    assert texts((0, 60, SENTENCES[3])) == [
        "The girl rides down the hill,\nfalls over in the snow,",
        "and gets back up while her friends wait\nat the bottom of the slope",
        "and wave to the camera.",
    ]


def test_a_long_event_waits_for_a_short_one_inside_it():
    events = [Event(0, 60, "People are playing volleyball."), Event(0.5, 2, "A man serves.")]
    first, second = read(subtitles.srt(events))
    assert (first.start, first.text, second.text) == (500, "A man serves.", events[0].sentence)
    assert not subtitles.warnings(events, 60, "srt")


def test_events_with_one_span_take_turns_and_a_repeat_is_shown_once():
    said = ["A man runs.", "A dog barks.", "A man runs."]
    assert texts(*((0, 20, sentence) for sentence in said)) == said[:2]
    assert texts((0, 5, said[0]), (5, 10, said[0])) == [said[0]] * 2


@pytest.mark.parametrize(
    ("seconds", "sentence", "shown"),
    [
        (1.5, SENTENCES[1], "Throwing the shot put."),
        (2.5, SENTENCES[2], "Woman picks up the ball and throws it…"),
        (1.5, SENTENCES[2], "Woman picks up the ball…"),
        (1.5, "A man does a back flip on a slack line.", "Man does a back flip…"),
        (1, "A person is chopping an onion.", "Chopping an onion."),
    ],
)
def test_a_sentence_is_shortened_to_fit_with_a_warning(seconds, sentence, shown):
    assert texts((3, 3 + seconds, sentence)) == [shown]
    (warning,) = subtitles.warnings([Event(3, 3 + seconds, sentence)], 9, "vtt")
    assert re.fullmatch(r"1 subtitle was shortened.*\(3\.0 s\)", warning)


def test_an_event_under_a_second_or_with_no_time_is_left_out_with_a_warning():
    events = [Event(0.0004, 1.0004, "Go."), Event(2, 3, "Stop."), Event(4, math.nan, "Wait.")]
    assert texts(*events) == ["Stop."]
    (warning,) = subtitles.warnings(events, 9, "srt")
    assert re.fullmatch(r"2 subtitles were left out.*\(0\.0 s, 4\.0 s\)", warning)


TITLE, BOWLING = "A title card.", "People are bowling."
CHOP, FRY = "A person is chopping an onion.", "Then she is frying it in a pan."


@pytest.mark.parametrize(
    ("events", "duration", "lines"),
    [
        pytest.param(
            [(2, 12, TITLE), (12.4, 3000, CHOP), (3725, 3730, FRY)],
            3800,
            "0:00 Title Card|0:12 Chopping an Onion|1:02:05 Frying It in a Pan",
            id="an event each",
        ),
        pytest.param(
            [(0, 30, BOWLING)],
            30,
            "0:00 People Bowling",
            id="one event",
        ),
        pytest.param(
            [(0, 7, TITLE), (7, 53, CHOP), (53, 100, BOWLING)],
            100,
            "0:00 Title Card|0:10 Chopping an Onion|0:53 People Bowling",
            id="a short title is stretched when it is needed",
        ),
        pytest.param(
            [(0, 25, BOWLING), (25, 64, BOWLING), (64, 90, BOWLING)],
            90,
            "0:00 People Bowling",
            id="events with one name",
        ),
        pytest.param(
            [(0, 90, CHOP), (5, 8, TITLE), (40, 60, FRY)],
            90,
            "0:00 Chopping an Onion|0:40 Frying It in a Pan|1:00 Chopping an Onion",
            id="nested",
        ),
        pytest.param(
            [(0, 15, CHOP), (15, 29.9, FRY)],
            29.9,
            "0:00 Chopping an Onion|0:15 Frying It in a Pan",
            id="too short",
        ),
    ],
)
def test_chapters_follow_the_events(events, duration, lines):
    found = subtitles.chapters([Event(*event) for event in events], duration)
    assert found.splitlines() == lines.split("|")


def test_without_a_duration_the_events_give_it():
    assert subtitles.chapters([Event(0, 90, CHOP)]) == subtitles.chapters([Event(0, 90, CHOP)], 90)
    three = [Event(start, start + 1, text) for start, text in [(5, TITLE), (10, CHOP), (20, FRY)]]
    assert subtitles.chapters(three) == subtitles.chapters(three, 30)
    assert subtitles.chapters([]) == ""


def test_the_chapters_of_a_long_video_fit_in_a_description():
    events = [Event(12 * n, 12 * n + 12, f"A man climbs wall {n}.") for n in range(900)]
    assert 30 <= subtitles.chapters(events, 10_800).count("\n") <= 60
