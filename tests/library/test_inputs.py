"""Videos that are not paths: standard input, bytes, file objects and frames."""

import dataclasses
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vtg_tf
from tests.library.colours import FPS, picture, write_video

SECONDS = ["blue", "red", "red"]
FRAMES = np.array([picture(name) for name in SECONDS]).repeat(FPS, axis=0)


def test_bytes_and_file_objects_are_as_their_file(work):
    model, video = vtg_tf.load(), write_video("a.mp4", SECONDS)
    expected, content = model.title(video), video.read_bytes()
    with video.open("rb") as file:
        given = [("bytes", content), ("file", io.BytesIO(content)), ("a.mp4", file)]
        for name, each in given:
            assert list(model.titles(each)) == [dataclasses.replace(expected, video=name)]
    assert work.rows == 3
    assert model.analysis(model.observe(content, name="mine")).as_dict()["video"] == "mine"
    with pytest.raises(vtg_tf.InputError, match=r"^bytes: not a video file"):
        model.describe(b"no video")


@pytest.mark.parametrize("pictures", [FRAMES, FRAMES / 255, list(map(Image.fromarray, FRAMES))])
def test_frames_are_sampled_by_their_rate(pictures):
    seen = vtg_tf.load().observe(vtg_tf.Frames(pictures, fps=FPS))["title"]
    assert (seen.name, seen.duration, seen.rows.argmax(axis=1).tolist()) == ("frames", 3, [2, 0, 0])
    assert vtg_tf.load().title(vtg_tf.Frames(pictures, fps=1)).duration == len(FRAMES)


@pytest.mark.parametrize(
    ("video", "advice"),
    [
        (FRAMES, "need their rate"),
        (io.StringIO(), "binary mode"),
        (7, "not int"),
        (vtg_tf.Frames(FRAMES[:0], 1), "no frames"),
        (vtg_tf.Frames(FRAMES[0], 1), r"\[64, 3\]"),
        (vtg_tf.Frames(FRAMES.transpose(0, 3, 1, 2), 1), r"\[3, 48, 64\]"),
        (vtg_tf.Frames(FRAMES * 1.0, 1), "float64"),
    ],
)
def test_what_is_no_video(video, advice):
    with pytest.raises(vtg_tf.VtgError, match=advice):
        vtg_tf.load().title(video)


def test_standard_input(vtg, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / ".killed.vtg99999999.partial").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def piped(content, *words):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return vtg(*words)

    content = write_video("a.mp4", SECONDS).read_bytes()
    assert piped(content, "title", "-", "--save_highlight=.").out.startswith("stdin: Red [")
    assert Path("stdin.highlight.mp4").is_file()
    assert "data:video/mp4" in piped(content, "describe", "-", "--format=html").out
    assert piped(content, "find", "red", "-").out.startswith("stdin: [1.0 s to 3.0 s]")
    assert piped(b"", "title", "-").err == "error: stdin: the file is empty.\n"
    assert piped(content, "title", "-", "-").code == 2
    assert not list(scratch.iterdir())
