"""Skipping frames changes no picture, and damage costs only the frames that it touches."""

import dataclasses

import av
import numpy as np
import pytest

from vtg_tf.errors import InputError
from vtg_tf.video.media import decoding
from vtg_tf.video.media.timeline import Timeline, scan

WHOLE = list(range(5, 200, 10))


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(decoding, "_SMALL_VIDEO", 0)


@pytest.fixture(scope="module")
def panning():
    scene = np.random.default_rng(0).integers(0, 255, (16, 70, 3), np.uint8)
    scene = scene.repeat(4, axis=0).repeat(4, axis=1)
    return [scene[:, shift : shift + 64] for shift in range(200)]


@pytest.fixture(scope="module")
def grainy(numbered):
    grain = np.random.default_rng(0).integers(0, 30, (200, 48, 64, 1), np.uint8)
    return [numbered(number) + grain[number] for number in range(200)]


def plain_decode(path):
    with av.open(path) as container:
        return [frame.to_ndarray() for frame in container.decode(video=0)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("closed.mp4", "libx264", {"x264-params": "bframes=3:b-adapt=0"}),
        ("open.mp4", "libx264", {"x264-params": "bframes=4:b-adapt=0:open-gop=1:scenecut=0"}),
        ("open.ts", "libx264", {"x264-params": "bframes=4:b-adapt=0:open-gop=1:scenecut=0"}),
        ("hevc.mkv", "libx265", {"x265-params": "log-level=none:b-adapt=0:pools=none"}),
        ("mpeg2.ts", "mpeg2video", {"bf": "2"}),
        ("mpeg4.mp4", "mpeg4", {"bf": "2"}),
        ("vp9.webm", "libvpx-vp9", {"cpu-used": "5", "deadline": "good"}),
        ("clip.gif", "gif", {}),
    ],
)
def test_skipping_is_exact(write_video, panning, tmp_path, monkeypatch, name, codec, options):
    monkeypatch.setattr(decoding, "_SMALL_VIDEO", 0)
    path = write_video(tmp_path / name, panning, fps=25, codec=codec, options=options)
    expected, timeline = plain_decode(path), scan(path)
    for first in range(12):  # Every place in a group of pictures.
        numbers = np.arange(first, 200, 37)
        decoder = decoding.Decoder(path, timeline)
        frames = list(decoder.frames(np.sort(np.argsort(timeline.times)[numbers])))
        assert [round(time * 25) for time, _ in frames] == numbers.tolist()
        for number, (_, frame) in zip(numbers, frames, strict=True):
            np.testing.assert_array_equal(frame.to_ndarray(), expected[number])
        assert not decoder.damaged


def test_false_keyframes_fall_back_to_decoding_everything(
    write_video, panning, tmp_path, monkeypatch
):
    monkeypatch.setattr(decoding, "_SMALL_VIDEO", 0)
    path = write_video(tmp_path / "clip.mp4", panning, options={"g": "250", "bf": "0"})
    timeline = dataclasses.replace(scan(path), keyframes=np.ones(200, bool))
    frames = dict(decoding.Decoder(path, timeline).frames(np.array([50, 150])))
    for number in (50, 150):
        found = frames[timeline.times[number]].to_ndarray()
        np.testing.assert_array_equal(found, plain_decode(path)[number])


def test_the_plan_starts_at_the_keyframe_that_each_frame_leans_on():
    times = np.array([0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9], float)
    timeline = Timeline(0, times, np.isin(times, [0, 4, 8]), 11, False, None)

    def plan(*wanted):
        return "".join(skip[0] for skip in decoding.plan_skips(timeline, np.array(wanted)))

    assert plan(5) == "AAANNDAAAAA"
    assert plan(1, 7) == "NDAAAAADAAA"
    assert plan(8) == "AAANNNNNDAA"  # Shown at 7, before its keyframe at 8.


@pytest.mark.parametrize("name", ["fast.mp4", "a.mkv", "a.webm", "a.avi", "a.ts", "a.gif"])
def test_a_file_cut_short(write_video, grainy, sample, tmp_path, either_size, name):
    index_first = {"movflags": "faststart"} if name == "fast.mp4" else {}
    path = write_video(tmp_path / name, grainy, container_options=index_first)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    sampled = sample(path)
    assert 7 < sampled.duration < 14
    assert sampled.numbers[:-1] == WHOLE[: round(sampled.duration) - 1]
    assert "cut short" in sampled.damage


@pytest.mark.parametrize("fill", ["zeros", "noise"])
@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts", "webm", "avi"])
def test_damage_in_the_middle(write_video, grainy, sample, tmp_path, either_size, ending, fill):
    short_clusters = {"cluster_time_limit": "1000"} if ending in ("mkv", "webm") else {}
    path = write_video(tmp_path / f"clip.{ending}", grainy, container_options=short_clusters)
    data = bytearray(path.read_bytes())
    start, length = len(data) // 2, len(data) // 12
    noise = np.random.default_rng(0).bytes(length)
    data[start : start + length] = noise if fill == "noise" else bytes(length)
    path.write_bytes(data)
    sampled = sample(path)
    assert sampled.damage
    assert sampled.numbers[:7] == WHOLE[:7]
    # Later rows keep their times. AVI has no display times, so it may slip by a frame.
    assert sampled.numbers[-4:] == pytest.approx(WHOLE[-4:], abs=int(ending == "avi"))


def test_an_end_that_cannot_be_decoded_is_left_out(
    write_video, grainy, sample, tmp_path, either_size
):
    path = write_video(tmp_path / "clip.mp4", grainy, container_options={"movflags": "faststart"})
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    sampled = sample(path)
    assert sampled.damage
    assert 6 < sampled.duration < 12
    assert len(sampled.numbers) == sampled.num_rows < 12


@pytest.mark.parametrize("ending", ["mp4", "mkv", "webm", "avi", "ts", "gif"])
def test_random_damage_gives_rows_or_a_clear_error(
    write_video, sample, tmp_path, either_size, ending
):
    path = write_video(tmp_path / f"clip.{ending}", 30)
    clean = np.frombuffer(path.read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    survived = 0
    for _ in range(25):
        data = clean.copy()
        data[random.integers(0, len(data), 12)] = random.integers(0, 256, 12)
        path.write_bytes(data.tobytes())
        try:
            sampled = sample(path, 0.01)
        except InputError as error:
            assert str(error).startswith(str(path))
        else:
            assert len(sampled.numbers) == sampled.num_rows
            survived += 1
    assert survived
