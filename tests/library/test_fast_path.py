"""A long video is read from coarse to fine, unless --exact is given."""

import dataclasses
import json
import threading
from pathlib import Path

import numpy as np
import pytest

import vtg_tf
from tests.library.colours import FPS, picture, write_video
from vtg_tf.inference.predictor import Predictor
from vtg_tf.video import fast_path, sparse
from vtg_tf.video.media.decoding import Decoder

SECONDS = ["blue"] * 30 + ["red"] * 8 + ["green"] * 22


def observed(video, **options):
    """After both passes."""
    found = vtg_tf.load(cache=False, **options).observe(video)["title"]
    assert found.refined_rows.shape == found.rows.shape
    return found


def test_the_likely_highlight_is_looked_at_closely_and_the_rest_are_filled_in(work):
    video = write_video("minute.mp4", SECONDS)
    fast, looked_at = observed(video), work.rows
    exact = observed(video, exact=True)
    assert looked_at < 20 and work.rows - looked_at == 60
    assert exact.is_exact and not fast.is_exact and fast.rows.shape == exact.rows.shape
    assert not np.array_equal(fast.rows[30:38], exact.rows[30:38])
    np.testing.assert_allclose(fast.refined_rows[30:38], exact.rows[30:38], atol=0.06)
    assert (fast.refined_rows.argmax(axis=1) == exact.rows.argmax(axis=1)).mean() > 0.95


@pytest.mark.parametrize("command", [["title"], ["describe"]])
def test_exact_looks_at_every_row_whatever_is_in_the_cache(vtg, work, command):
    video = write_video("minute.mp4", SECONDS)
    assert vtg(*command, video).code == 0 and (fast := work.rows) <= 26
    assert vtg(*command, video, "--exact").code == 0 and work.rows == fast + 60


def test_the_commands_share_both_passes_and_agree(vtg, work):
    video = write_video("minute.mp4", SECONDS)
    fresh = [vtg(name, video, "--format=json", "--nocache").out for name in ("title", "describe")]
    vtg("analyze", video, "--out=sheet.csv")
    once = work.rows
    assert [vtg(name, video, "--format=json").out for name in ("title", "describe")] == fresh
    assert work.rows == once


def test_other_backbones_are_read_exactly(vtg, work):
    vtg("title", write_video("minute.mp4", SECONDS), "--model=pixels")
    assert work.rows == 60
    fingerprints = {
        (name, exact): vtg_tf.load(name, exact=exact).fingerprint
        for name in ("pixels", "siglip")
        for exact in (False, True)
    }
    assert len(set(fingerprints.values())) == 3


def test_the_titler_loads_while_the_backbone_works_and_a_failure_there_is_silent(
    vtg, work, monkeypatch
):
    video, threads = write_video("minute.mp4", SECONDS), []
    expected = vtg("title", video, "--nocache").out

    def fail(self):
        threads.append(threading.current_thread())
        raise RuntimeError

    monkeypatch.setattr(Predictor, "warm_up", fail)
    result = vtg("title", video, video, "--nocache")
    assert result.out == 2 * expected and "RuntimeError" not in result.err
    vtg("find", "red", video, "--nocache")
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_frames_that_differ_only_by_noise_are_hardly_encoded(work):
    still, random = picture("red") // 2 + 9, np.random.default_rng(0)
    noisy = [still + random.integers(3, size=still.shape, dtype=np.uint8) for _ in range(40)]
    for count in (12, 40):
        work.rows = 0
        observed(vtg_tf.Frames(noisy[:count], fps=1))
        assert work.rows == 4


def test_a_video_is_decoded_once_for_all_passes(monkeypatch):
    video, passes, frames = write_video("minute.mp4", SECONDS), [], Decoder.frames
    monkeypatch.setattr(Decoder, "frames", lambda *given: passes.append(1) or frames(*given))
    found = observed(video, crop_bars=False)
    assert len(list(found.frames([0.5, 33.5]))) == len(found.small_frames([2.25, 59])) == 2
    assert len(found.exact_rows) == 60 and len(passes) == 1


@pytest.mark.parametrize("part", [400, 4])
def test_only_a_long_video_moves_to_keyframes(monkeypatch, part):
    monkeypatch.setattr(fast_path, "_COMPARED", part)
    for count, moves in ((256, False), (320, True)):
        frames = vtg_tf.Frames([picture("blue" if n % 5 else "red") for n in range(count)], fps=1)
        timeline = dataclasses.replace(frames.timeline(), keyframes=np.arange(count) % 5 == 0)
        frames.timeline = lambda timeline=timeline: timeline
        rows = observed(frames).rows
        assert len(rows) == count and ((rows.argmax(axis=1) == 0).mean() > 0.95) == moves


def test_a_video_that_is_cut_short_keeps_its_warning_and_its_length(vtg):
    whole = write_video("cut.mkv", [[picture("red", n)] * FPS for n in range(60)]).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
    fast, exact = (vtg("title", "cut.mkv", "--format=json", x) for x in ("--noexact", "--exact"))
    assert fast.err.count("cut short") == 1
    assert 20 < json.loads(fast.out)["duration"] == json.loads(exact.out)["duration"] < 40


def test_a_blend_is_as_long_as_its_neighbours():
    rows = sparse.filled(np.array([0, 2]), np.float32([[2, 0], [0, 2]]), 4)
    np.testing.assert_allclose(rows, [[2, 0], [2**0.5, 2**0.5], [0, 2], [0, 2]], rtol=1e-6)
