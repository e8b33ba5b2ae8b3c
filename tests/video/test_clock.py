"""Times and durations are the player's."""

import struct

import pytest

from vtg_tf.video.media.timeline import scan

ENDINGS = ["mp4", "mkv", "webm", "ts"]
HELD = [*range(20), *range(620, 640)]  # The frame at 1.9 s stays for a minute.


def on_screen(ticks, seconds, rate=0.5):
    middles = range(round(5 / rate), round(seconds * 10), round(10 / rate))
    return [max((tick for tick in ticks if tick <= middle), default=ticks[0]) for middle in middles]


def assert_plays(sampled, ticks, seconds):
    assert sampled.duration == pytest.approx(seconds, abs=0.2)
    assert sampled.numbers == pytest.approx(on_screen(ticks, seconds), abs=1)
    assert sampled.damage is None


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("ticks", "sound", "seconds"),
    [
        (range(50, 80), [(0, 8)], 8),
        (range(200, 240), [(0, 24)], 24),
        (range(20), [(0, 16)], 16),
        (range(80), [(4, 6)], 8),
        (HELD, [(0, 64)], 64),
        (HELD, [(0, 2)], 64),
        (HELD, [], 64),
    ],
    ids=["late", "very late", "ends early", "short sound", "held", "held after sound", "silent"],
)
def test_picture_and_sound_share_a_clock(record, sample, tmp_path, ending, ticks, sound, seconds):
    path = record(tmp_path / f"clip.{ending}", ticks, sound)
    assert_plays(sample(path, 0.5), ticks, seconds)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_padding_of_sound_moves_nothing(record, sample, tmp_path, ending):
    sampled = sample(record(tmp_path / f"clip.{ending}", range(30), [(0, 3)]))
    assert (sampled.numbers, sampled.duration) == ([5, 15, 25], pytest.approx(3, abs=0.002))


@pytest.mark.parametrize("ending", ["mp4", "mkv", "webm"])
def test_the_last_frame_is_held(record, sample, tmp_path, ending):
    path = record(tmp_path / f"clip.{ending}", range(20), held=601, options={"bf": "0"})
    assert_plays(sample(path, 0.5), range(20), 62)


def test_matroska_holds_its_last_frame_until_the_stated_end(record, sample, tmp_path):
    path = record(tmp_path / "clip.mkv", range(20))
    stated, longer = (b"\x44\x89\x88" + struct.pack(">d", ms) for ms in (2000, 62000))
    assert path.read_bytes().count(stated) == 1
    path.write_bytes(path.read_bytes().replace(stated, longer))
    assert_plays(sample(path, 0.5), range(20), 62)


def test_a_long_frame_is_not_counted_twice(record, sample, tmp_path):
    ticks, b_frames = [*range(20), *range(600, 604)], "bframes=3:b-adapt=0:scenecut=0:keyint=250"
    path = record(tmp_path / "clip.mp4", ticks, options={"x264-params": b_frames})
    assert_plays(sample(path, 0.5), ticks, 60.4)


def test_a_silent_hold_in_blu_rays_packets(record, sample, tmp_path):
    assert_plays(sample(record(tmp_path / "clip.m2ts", HELD), 0.5), HELD, 64)


@pytest.mark.parametrize("ending", ["mkv", "webm"])
def test_matroska_with_sound_that_is_cut_short(record, tmp_path, ending):
    path = record(tmp_path / f"clip.{ending}", range(20), [(0, 16)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in scan(path).damage


@pytest.mark.parametrize("with_sound", [False, True])
@pytest.mark.parametrize("second_start", [0, 60, 7200])
def test_a_jump_of_the_clock_is_mended(record, sample, tmp_path, second_start, with_sound):
    parts = []
    for start, first in ((0, 0), (second_start, 40)):
        ticks, sound = range(10 * start, 10 * start + 40), [(start, start + 4)] * with_sound
        part = record(tmp_path / "part.ts", ticks, sound, origin=ticks[0] - first, rate=48000)
        parts.append(part.read_bytes())
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert_plays(sample(tmp_path / "joined.ts", 0.5), range(80), 8)


def test_picture_and_sound_that_jump_together_in_one_file(record, tmp_path):
    path = record(tmp_path / "clip.ts", HELD, [(0, 2), (62, 64)], rate=48000)
    assert scan(path).duration == pytest.approx(
        4, abs=0.4
    )  # The muxer groups sound across the gap.


def test_joined_recordings_keep_their_own_holds(record, sample, tmp_path):
    first = record(tmp_path / "a.ts", [*range(20), *range(140, 160)], [(0, 20)], rate=48000)
    second = record(tmp_path / "b.ts", range(40, 80), [(0, 8)], origin=-200, rate=48000)
    (tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    ticks = [*range(20), *range(140, 160), *range(240, 280)]
    assert_plays(sample(tmp_path / "joined.ts", 0.5), ticks, 28)
