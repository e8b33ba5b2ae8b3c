"""What a writer is given: the screen's text, its spellings, and whether there is a topic."""

import dataclasses
import socket
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tests.speech.talks import sentences, talk
from vtg_tf.analysis.screen import ScreenText, ocr, screen_text, times_to_read
from vtg_tf.analysis.screen.spelling import respelt
from vtg_tf.analysis.topics import key_phrases_of
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError
from vtg_tf.speech.subtitle_files import read_transcript
from vtg_tf.speech.transcript import Line
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.frames import Frames
from vtg_tf.writers.evidence import gather

FIREWORKS = Path(__file__).parents[2] / "examples" / "fireworks.mp4"
HEADING, MIDDLE, CAPTION, CORNER = (320, 60, 40), (320, 180, 28), (320, 320, 26), (570, 20, 24)


def picture(*texts):
    """Each text is `(words, (x, y, size))`."""
    draw = ImageDraw.Draw(image := Image.new("RGB", (640, 360), "navy"))
    for words, (x, y, size) in texts:
        draw.multiline_text((x, y), words, font=ImageFont.load_default(size), anchor="mm")
    return image


def video(pictures=None, transcript=None):
    """A picture lasts 2 s. With none, it has no source."""
    duration = 2 * len(pictures) if pictures else transcript.duration
    source = pictures and Frames(np.stack(pictures), fps=0.5)
    rows = np.random.default_rng(0).normal(size=(max(1, int(duration / 2)), 64))
    return Video("v", rows, duration, source=source, transcript=transcript)


def heard(texts, *, each=4.0, confidence=0.9):
    transcript = talk(texts, each=each)
    return dataclasses.replace(transcript, spoken=transcript.speech, confidence=confidence)


def test_silent_slides_are_read_offline_without_their_watermark_clock_or_address(
    monkeypatch, capfd
):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It used the network."))
    always = [("AcmeTV", CORNER), ("Lobby 10:42:07", (90, 20, 20)), ("@baker", (70, 340, 24))]
    title = picture(("Baking Sourdough Bread", (320, 180, 44)), *always)
    body = picture(("Feed the starter with\nflour every morning", MIDDLE), *always)
    evidence = gather(video([title] * 2 + [body] * 3))
    assert [(*each[:3], each.is_title) for each in evidence.screen] == [
        (0, 4, "Baking Sourdough Bread", True),
        (4, 10, "Feed the starter with flour every morning", False),
    ]
    assert evidence.has_topic and evidence.frame_times(1)[0] < 4
    assert [each.start for each in evidence.between(6, 10).screen] == [4]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("places", [(290, 350), (320, 320)], ids=["passing", "fixed"])
def test_a_sign_is_no_topic(places):
    evidence = gather(video([picture(("Fresh Fish Market", (x, 100, 30))) for x in places]))
    assert [each.text for each in evidence.screen] == ["Fresh Fish Market"]
    assert not evidence.has_topic


def test_captions_give_spellings_and_a_heading_that_is_read_out_stays():
    said = ["Soil for roses.", "Mix in plenty of compost.", "Then water the routes deeply."]
    said += ["Prune them in early spring."]
    shown = [text.replace("routes", "roots") for text in said]
    pictures = [picture(("Soil for Roses", HEADING), (text, CAPTION)) for text in shown]
    evidence = gather(video(pictures, heard(said, each=2.0)))
    assert [line.text for line in evidence.speech] == shown
    assert [each.text for each in evidence.screen] == ["Soil for Roses"]


def test_footage_without_text_costs_a_few_detections_and_then_none(monkeypatch):
    looked = []
    monkeypatch.setattr(ocr, "detect", lambda x, real=ocr.detect: looked.append(1) or real(x))
    monkeypatch.setattr(ocr, "recognize", lambda _: pytest.fail("A line was read."))
    for _ in range(2):
        clip = Video("v", np.ones((8, 4)), 16.0, source=FIREWORKS, cache=FeatureCache())
        assert not gather(clip).has_topic
    assert len(looked) == 4


def test_a_page_of_print_is_read_within_a_budget_and_its_heading_first(monkeypatch, tmp_path):
    widths = []
    monkeypatch.setattr(
        ocr, "recognize", lambda line: widths.append(line.width) or (f"line {len(widths)}", 1.0)
    )
    small = [(f"{n} Here is some small print " * 3, (320, 100 + 20 * n, 14)) for n in range(13)]
    page = picture(("Terms", HEADING), *small)

    def frames(times, slack):
        yield page
        raise InputError("The rest is damaged.")

    (file := tmp_path / "v.mp4").write_bytes(b"v")
    found = screen_text(frames, 4.0, file, FeatureCache())
    assert widths[0] == min(widths) and 3 < len(widths) < 12
    assert screen_text(None, 4.0, file, FeatureCache()) == found != ()


@given(st.floats(0.01, 4 * 3600))
def test_few_frames_are_read_and_they_cover_the_video(duration):
    times = times_to_read(duration)
    assert len(times) <= 15 + duration**0.5
    assert times[0] > 0 and times[-1] < duration
    assert np.diff([0, *times, duration]).max() <= max(8, duration / 12 + 2)  # Odd seconds.


@pytest.mark.parametrize(
    ("said", "shown", "expected"),
    [
        ("Today we meet Pointed Races in C.", "POINTERS", "Today we meet Pointers in C."),
        ("We run cooper netties here.", "Scaling Kubernetes", "We run Kubernetes here."),
        ("Ask chat GPT first.", "Using ChatGPT", "Ask ChatGPT first."),
        ("It is by Jon Kowalsky.", "Anna Kowalski", "It is by Jon Kowalski."),
        ("She created everyone she met.", "She treated everyone she met", None),
    ],
)
def test_the_slide_wins(said, shown, expected):
    [line] = respelt([Line(0, 4, said)], [ScreenText(0, 4, shown, 0.1)])
    assert line.text == (expected or f"{shown}.")


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("He pointed at the pointer.", "POINTERS"),
        ("We painted the wall.", "Pointed arches"),
        ("Taxes will increase next year.", "Taxes will decrease next year"),
        ("It costs 15 dollars a month.", "It costs 50 dollars a month"),
        ("Open the memory address now.", "Open the memory addre"),
        ("We fly to Austria soon.", "Australia"),
        ("We thank Sentry in this century.", "A New Century"),
        ("Good News Minute here.", "NEWSMINUTE"),
        ("I understood it.", "Interested?"),
    ],
)
def test_right_words_stay(said, shown):
    assert respelt([Line(0, 4, said)], [ScreenText(0, 4, shown, 0.1)]) == (Line(0, 4, said),)


CHATTER = ["Oh my god, look at that!", "Come on buddy, you got it.", "Good boy, say hi to daddy."]
CHORUS = ["Rolling down the river tonight", "Silver moonlight guides my boat"]


@pytest.mark.parametrize(
    ("transcript", "has_topic"),
    [
        (heard(sentences("Mortgage")), True),
        (heard(sentences("Mortgage")[:2], each=5), True),
        (dataclasses.replace(heard(sentences("Mortgage")), duration=300), False),
        (dataclasses.replace(heard(sentences("Mortgage")[:2], confidence=0.5), duration=20), False),
        (heard(CHATTER), False),
        (heard([*CHORUS, "Every broken heart remembers home", *CHORUS]), False),
        (heard([]), False),
    ],
    ids=["talk", "ten seconds", "an aside", "mumbling", "chatter", "chorus", "silence"],
)
def test_speech_is_given_only_where_it_is_the_topic(transcript, has_topic):
    evidence = gather(video(transcript=transcript))
    assert evidence.has_topic == bool(evidence.speech) == has_topic
    assert not evidence.is_doubtful


def test_poor_speech_is_doubtful_but_a_translation_may_be_less_sure():
    poor = heard(sentences("Mortgage"), confidence=0.6)
    assert gather(video(transcript=poor)).is_doubtful
    translated = dataclasses.replace(poor, language="hi", speech=(Line(0, 24, "घर"),))
    evidence = gather(video(transcript=translated))
    assert (evidence.speech, evidence.language, evidence.is_doubtful) == (poor.speech, "en", False)


SPANISH = ["Hoy vamos a preparar una tortilla de patatas con cebolla para toda la familia."]
SPANISH += ["Primero cortamos las patatas y luego batimos los huevos en un cuenco grande."]


@pytest.mark.parametrize(
    ("name", "texts", "language", "has_topic"),
    [
        ("v.es.srt", SPANISH, "es", True),
        ("v.srt", SPANISH, "und", True),
        ("v.srt", sentences("Mortgage"), "en", True),
        ("v.srt", [f"♪ {text} ♪" for text in sentences("Mortgage")], "en", False),
    ],
)
def test_subtitles_keep_their_language_and_their_lyrics_are_no_topic(
    tmp_path, name, texts, language, has_topic
):
    cues = (f"00:00:{5 * n:02},000 --> 00:00:{5 * n + 5:02},000\n{x}" for n, x in enumerate(texts))
    (tmp_path / name).write_text("\n\n".join(cues), encoding="utf-8")
    transcript = read_transcript(tmp_path / name, video="v.mp4", duration=5 * len(texts))
    evidence = gather(video(transcript=transcript))
    assert (evidence.language, evidence.has_topic) == (language, has_topic)


@given(st.floats(0, 23), st.floats(0.1, 24), st.integers(0, 9))
def test_frames_lie_in_their_part(start, length, count):
    end = min(24, start + length)
    part = gather(video(transcript=heard(sentences("Mortgage")))).between(start, end)
    times = part.frame_times(count)
    assert min(1, count) <= len(times) <= count
    assert times == sorted(set(times)) and all(start <= time < end for time in times)


def test_key_phrases_are_what_a_talk_keeps_saying():
    found = key_phrases_of(talk(sentences("Black Hole")), 3)
    assert len(found) == 3 and found[0] == "black hole"
    assert key_phrases_of(talk([]), 3) == []
