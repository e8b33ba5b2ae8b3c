"""The seam between choosing what to tell and wording it."""

import dataclasses
import gc
import json
from pathlib import Path

import numpy as np
import pytest

import vtg_tf
from tests.library.colours import FPS, picture, write_video
from vtg_tf.analysis.networks import find_events
from vtg_tf.export import ready_made
from vtg_tf.export.card import ModelCard, find_version
from vtg_tf.io.downloads import Download
from vtg_tf.library.updating import update_sheet
from vtg_tf.writers.embedded import EmbeddedWriter

SECONDS = ["blue"] * 30 + ["red"] * 8 + ["green"] * 22


class Painter:
    """Names the colour of a frame, and tells three events."""

    fingerprint = "1"

    def title(self, video, draft):
        [frame] = video.frames([33.0])
        return dataclasses.replace(draft, title=f"{'RGB'[np.mean(frame, (0, 1)).argmax()]}!")

    def describe(self, video, draft):
        parts = (0, 30, "Sky"), (30, 42, "Fire"), (42, 60, "Grass")
        events = tuple(vtg_tf.NamedEvent(a, b, f"There is {name}.", name) for a, b, name in parts)
        return dataclasses.replace(draft, events=events)


def test_a_writer_words_what_the_network_chose():
    video = write_video("a.mp4", SECONDS)
    plain, own = (vtg_tf.load(writer=x).analyze(video) for x in ("network", Painter()))
    assert (plain.title.writer, plain.story.writer, plain.title.title) == ("network",) * 2 + (
        "Blue",
    )
    assert own.title == dataclasses.replace(plain.title, title="R!", writer="Painter")
    assert own.chapters == "0:00 Sky\n0:30 Fire\n0:42 Grass\n"
    start, end, sentence = own.story.events[1]
    assert (start, end, sentence) == (30, 42, "There is Fire.")
    line = json.loads(json.dumps(own.story.as_dict()))
    assert (line["writer"], line["events"][1]["name"]) == ("Painter", "Fire")
    assert line["chapters"][1] == {"start": 30, "name": "Fire"}


def test_a_writer_sees_the_frames_of_streams_and_arrays_and_none_of_features():
    model, content = vtg_tf.load(writer=Painter()), write_video("a.mp4", SECONDS).read_bytes()
    frames = vtg_tf.Frames([picture(name) for name in SECONDS for _ in range(FPS)], FPS)
    assert model.title(content).title == model.title(frames).title == "R!"
    kept = model.observe(content)
    assert model.analysis(kept).title.title == "R!"
    copy = kept["title"].source
    del kept
    gc.collect()
    assert not copy.exists()
    assert list(vtg_tf.Video("rows", np.ones((2, 3)), 2.0).frames([1.0])) == []


def test_a_writers_own_chapters_stand():
    class Chapters(Painter):
        def describe(self, video, draft):
            return dataclasses.replace(draft, chapters=(vtg_tf.Chapter(0, "All"),))

    assert (
        vtg_tf.load(writer=Chapters()).analyze(write_video("a.mp4", SECONDS)).chapters
        == "0:00 All\n"
    )


def test_a_row_is_written_again_when_its_writer_or_its_speech_changes():
    other, video = Painter(), write_video("a.mp4", SECONDS[:34])
    other.fingerprint = "2"

    def analysed(**settings):
        return update_sheet(vtg_tf.load(**settings), video, "sheet.csv").analysed

    assert (analysed(), analysed(writer="network")) == (1, 0)
    for each in [{"writer": Painter()}, {"writer": other}, {"speech": False}, {"language": "de"}]:
        assert (analysed(**each), analysed(**each)) == (1, 0)
    for text in ("One.", "Two."):
        Path("a.srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{text}\n")
        assert (analysed(transcript="a.srt"), analysed(transcript="a.srt")) == (1, 0)


def test_what_is_no_writer(vtg, footage):
    class Careless(Painter):
        def title(self, video, draft):
            return "A Title"

    for writer in ("llm", object()):
        with pytest.raises(vtg_tf.UsageError, match="title, describe and fingerprint"):
            vtg_tf.load(writer=writer)
    with pytest.raises(vtg_tf.UsageError, match="Careless must return a Title, not str"):
        vtg_tf.load(writer=Careless()).title("footage/red.mp4")
    assert vtg("title", footage, "--writer=llm").code == 2


def test_the_default_writer_is_embedded_only_for_the_ready_made_models_and_a_real_video():
    def writer(card, video=None, **settings):
        return type(vtg_tf.load(**settings).writers.of(card, video)).__name__

    ours = ModelCard.load(find_version(ready_made.BUNDLE / "title"))
    retrained = dataclasses.replace(ours, dataset={"name": "mine"})
    assert writer(ours) == writer(retrained, writer="auto") == "EmbeddedWriter"
    features = vtg_tf.Video("rows", np.ones((2, 3)), 2.0)
    assert (
        writer(retrained) == writer(ours, writer="network") == writer(ours, features) == "NoneType"
    )
    assert vtg_tf.load(writer="auto").fingerprint != vtg_tf.load().fingerprint


def test_a_writer_that_cannot_be_downloaded(vtg, footage, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    missing = Download("HuggingFaceTB/SmolVLM2-500M-Video-Instruct")
    monkeypatch.setattr(EmbeddedWriter, "title", lambda *given: missing.path("absent.json"))
    done = vtg("title", footage, "--writer=auto")
    assert (done.code, done.out) == (1, "")
    assert "`vtg download`" in done.err and "--writer=network" in done.err


def test_a_video_that_is_described_in_parts_keeps_what_recurs():
    [describer] = vtg_tf.load().source.predictors("paragraph")
    describer.card = dataclasses.replace(describer.card, part_seconds=10)
    rows = np.eye(3).repeat(10, axis=0)[np.r_[0:10, 10:20, 10:20, 0:10]]
    assert find_events(describer, vtg_tf.Video("long", rows, 40.0)).events == (
        (0, 10, "It is red."),
        (10, 30, "It is green."),
        (30, 40, "It is red."),
    )
