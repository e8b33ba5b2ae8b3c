"""Whisper starts with the frames, where its words are sure to be wanted."""

import os
import threading
from pathlib import Path

import pytest

import vtg_tf
from tests.library.colours import write_video
from vtg_tf.io import runtime
from vtg_tf.speech.recognizer import Recognizer
from vtg_tf.speech.transcript import Transcript


def test_only_a_command_that_needs_speech_listens_and_it_does_so_once_on_another_thread(
    monkeypatch,
):
    threads, video = [], write_video("a.mp4", ["red"])

    def transcribe(self, path, on_progress=None):
        threads.append(threading.current_thread())
        return Transcript(video="copy", duration=1.0, language="en")

    monkeypatch.setattr(Recognizer, "transcribe", transcribe)
    model = vtg_tf.load(writer="network")
    model.title(video)
    assert not threads
    heard = model.analyze(video).transcript
    assert (heard.video, heard.language) == ("a.mp4", "en")
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_listening_stops_when_the_picture_fails(monkeypatch):
    has_failed, ended, went_on = threading.Event(), threading.Event(), []

    def transcribe(self, path, on_progress):
        try:
            has_failed.wait()
            on_progress(0.5)
            went_on.append(path)
        finally:
            ended.set()

    monkeypatch.setattr(Recognizer, "transcribe", transcribe)
    Path("bad.mp4").write_text("no video")
    try:
        with pytest.raises(vtg_tf.InputError, match="not a video"):
            vtg_tf.load().analyze("bad.mp4")
    finally:
        has_failed.set()
    assert ended.wait(60) and not went_on


def test_what_is_said_while_tensorflow_starts_is_not_lost(capfd, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    with runtime.quietly():
        os.write(2, b"I0000 00:00:1.0 1 port.cc:153] oneDNN is on.\nwarning: ours.\n")
    assert capfd.readouterr().err == "warning: ours.\n"
