"""Each untidy video gives the frames of its clean twin."""

import collections
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest

from vtg_tf.errors import InputError
from vtg_tf.video.backbones import View
from vtg_tf.video.sampling import Sampler

MIDDLES = [5, 15, 25, 35, 45, 55]  # Of six seconds at ten frames a second.
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
HDR = "colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc"


def widen_pixels(_, stream):
    stream.codec_context.sample_aspect_ratio = Fraction(32, 27)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *[
            (f"clip.{end}", {"options": B_FRAMES})
            for end in ("mp4", "mov", "mkv", "avi", "ts", "flv")
        ],
        *[(f"clip.{end}", {}) for end in ("webm", "gif", "wmv")],
        ("mpeg4.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("mjpeg.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("raw.h264", {"options": B_FRAMES}),
        ("ten_bit.mp4", {"pix_fmt": "yuv420p10le"}),
        ("interlaced.ts", {"options": {"flags": "+ildct+ilme"}}),
        ("anamorphic.mp4", {"edit": widen_pixels}),
        ("hdr.mp4", {"pix_fmt": "yuv420p10le", "options": {"x264-params": HDR}}),
        ("prores.mov", {"codec": "prores_ks", "pix_fmt": "yuv422p10le"}),
        ("odd.mp4", {"size": (61, 47), "pix_fmt": "yuv444p"}),
        ("alpha.webm", {"pix_fmt": "yuva420p", "size": (640, 480)}),
        ("odd.webm", {"size": (61, 47)}),
        ("late.mp4", {"ticks": range(73, 133)}),
        ("late.mkv", {"ticks": range(73, 133)}),
        ("late.ts", {"ticks": range(36000, 36060)}),
        ("no_duration.webm", {"container_options": {"live": "1"}}),
        ("no_count.mp4", {"container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("my clip: été 100%d.MP4", {}),
        ("concat:a.mp4", {}),
    ],
)
def test_twins(write_video, sample, tmp_path, name, settings):
    sampled = sample(write_video(tmp_path / name, **settings))
    assert sampled.numbers == MIDDLES
    assert sampled.duration == pytest.approx(6.0, abs=0.002)
    assert sampled.damage is None


def test_mpeg_program_stream(write_video, sample, tmp_path):
    path = write_video(tmp_path / "clip.mpg", 100, fps=25, options={"bf": "2"})
    sampled = sample(path, 0.5)
    assert (sampled.numbers, sampled.duration, sampled.damage) == ([25, 75], 4.0, None)


def test_the_ending_does_not_decide_the_format(write_video, sample, tmp_path):
    path = write_video(tmp_path / "clip.mkv").rename(tmp_path / "clip.png")
    assert sample(path).numbers == MIDDLES


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_a_held_frame_stays_on_screen(write_video, numbered, sample, tmp_path, ending):
    ticks = [0, 1, 2, 14, 15, 16, 38, 44, 56, 57, 58, 59]
    frames = [numbered(tick) for tick in ticks]
    sampled = sample(write_video(tmp_path / f"vfr.{ending}", frames, ticks=ticks))
    assert sampled.numbers == [2, 15, 16, 16, 44, 44]
    assert sampled.duration == pytest.approx(6.0)
    assert sampled.damage is None


def test_takes_the_first_frame_at_or_after_each_middle(write_video, sample, tmp_path):
    path = write_video(tmp_path / "ntsc.mp4", 120, fps=Fraction(30000, 1001))
    assert sample(path, 0.5).numbers == [30, 90]


def test_at_the_videos_own_rate_each_frame_is_a_row(write_video, sample, tmp_path):
    path = write_video(tmp_path / "clip.mkv", 40, fps=30)
    assert sample(path, 30).numbers == list(range(40))


def test_frames_hidden_by_an_edit_list_are_left_out(write_video, sample, tmp_path):
    sampled = sample(write_video(tmp_path / "trimmed.mp4", 67, ticks=range(-7, 60)))
    assert sampled.numbers == [number + 7 for number in MIDDLES]
    assert (sampled.duration, sampled.damage) == (6.0, None)


def test_the_size_and_the_depth_change_on_the_way(write_video, numbered, sample, tmp_path):
    small = write_video(tmp_path / "part.h264", 30).read_bytes()
    frames = [numbered(number, (128, 64)) for number in range(30, 60)]
    large = write_video(tmp_path / "part.h264", frames, pix_fmt="yuv444p10le").read_bytes()
    (tmp_path / "joined.h264").write_bytes(small + large)
    sampled = sample(tmp_path / "joined.h264")
    assert (sampled.numbers, sampled.damage) == (MIDDLES, None)


@pytest.mark.parametrize("ending", ["mov", "mkv", "webm", "avi", "ts", "gif"])
def test_one_frame_in_every_container(write_video, numbered, sample, tmp_path, ending):
    sampled = sample(write_video(tmp_path / f"clip.{ending}", [numbered(9)]))
    assert (sampled.numbers, sampled.damage) == ([9], None)


def test_too_many_rows_are_refused_before_decoding(write_video, tmp_path):
    path = write_video(tmp_path / "clip.mkv", 2, fps=1, ticks=[0, 40 * 3600])
    with pytest.raises(InputError, match=r"clip\.mkv: .* 4,320,030 rows, above the limit"):
        Sampler(path, 30, [View(4)])


def test_three_hours_take_little_memory(write_video, numbered, tmp_path):
    frames = [numbered(number, (16, 16)) for number in range(2700)]
    path = write_video(
        tmp_path / "long.mp4", frames, fps=Fraction(1, 4), options={"preset": "ultrafast"}
    )
    tracemalloc.start()
    try:
        sampler = Sampler(path, 0.5, [View(96, "BOX")])  # All its pictures would take 149 MB.
        [(count, (last,))] = collections.deque(enumerate(sampler, 1), maxlen=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (count, sampler.duration, sampler.damage) == (5400, 3 * 3600, None)
    assert ((last[0, 12::24, 12::24] > 125) == (frames[-1][2::4, 2::4] > 125)).all()
    assert peak < 10**7


def test_joined_recordings_play_one_after_the_other(write_video, numbered, sample, tmp_path):
    halves = [[numbered(number) for number in range(start, start + 30)] for start in (0, 30)]
    parts = [write_video(tmp_path / "part.ts", half).read_bytes() for half in halves]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert sample(tmp_path / "joined.ts").numbers == MIDDLES


@pytest.mark.parametrize("frames", [1, 2, 9, 10, 11, 15, 16, 17, 29, 30, 31, 50, 51])
def test_every_length(write_video, sample, tmp_path, frames):
    path = write_video(tmp_path / "clip.mp4", frames)
    middles = list(range(10, frames, 20)) or [frames]
    sampled = sample(path, 0.5)
    assert sampled.numbers == [min(middle, frames - 1) for middle in middles]
    assert sampled.duration == pytest.approx(frames / 10)
    steps = range(-15, 16)  # These clips overlap, and reach past both ends.
    clips = sample(path, 0.5, tuple(step / 10 for step in steps)).numbers
    assert clips == np.clip(np.add.outer(middles, steps), 0, frames - 1).tolist()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_tag(write_video, numbered, sample, tmp_path, turns, mirrored):
    """The tag says: turn anticlockwise, then mirror."""
    upright = [numbered(number)[:, :: -1 if mirrored else 1] for number in range(60)]
    path = write_video(
        tmp_path / "phone.mp4",
        [np.rot90(frame, -turns) for frame in upright],
        edit=lambda _, stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    assert sample(path).numbers == MIDDLES


@pytest.mark.parametrize(
    ("ending", "codec", "side", "count", "disposition"),
    [
        ("mp4", "mjpeg", 256, 1, av.stream.Disposition.attached_pic),
        ("mkv", "mjpeg", 256, 1, av.stream.Disposition.default),
        ("mkv", "mjpeg", 16, 60, None),
    ],
)
def test_another_video_stream(
    write_video, sample, tmp_path, ending, codec, side, count, disposition
):
    clean, path = write_video(tmp_path / "clean.mp4"), tmp_path / f"two.{ending}"
    with av.open(clean) as source, av.open(path, "w") as container:
        other = container.add_stream(codec, rate=10, width=side, height=side, pix_fmt="yuvj420p")
        if disposition:
            other.disposition = disposition
        main = container.add_stream_from_template(source.streams.video[0])
        for tick in range(count):
            frame = av.VideoFrame.from_ndarray(np.zeros((side, side, 3), np.uint8), "rgb24")
            frame.pts = tick
            container.mux(other.encode(frame))
        container.mux(other.encode())
        for packet in source.demux():
            if packet.size:
                packet.stream = main
                container.mux(packet)
    sampled = sample(path)
    assert (sampled.numbers, sampled.damage) == (MIDDLES, None)


def test_tags_that_are_not_utf8(write_video, sample, tmp_path):
    def tag(container, stream):
        container.metadata["title"] = stream.metadata["handler_name"] = "caf????"

    path = write_video(tmp_path / "tags.mp4", edit=tag)
    assert path.read_bytes().count(b"caf????") == 2
    path.write_bytes(path.read_bytes().replace(b"caf????", b"caf\xe9\xff\xfe\xe9"))
    assert sample(path).numbers == MIDDLES


def test_a_view_crops_the_centre(write_video, tmp_path):
    frame = np.zeros((48, 64, 3), np.uint8)
    frame[12:36, 8:56] = (200, 100, 50)
    path = write_video(tmp_path / "box.mkv", [frame], codec="ffv1", pix_fmt="bgr0")
    ((whole, centre),) = Sampler(path, 1, [View(8, "BOX"), View(6, "BOX", crop=(0.75, 0.5))])
    np.testing.assert_array_equal(whole, frame[None, ::6, ::8])
    np.testing.assert_array_equal(centre, np.broadcast_to((200, 100, 50), (1, 6, 6, 3)))


@pytest.mark.parametrize(
    ("name", "duration"),
    [
        ("bitmap.mp4", 5),
        ("h264_10bits.mp4", 1),
        ("nasa_13013.mp4", 13.013),
        ("nasa_13013_rotated.mp4", 0.567),
        ("nasa_13013_vfr.mp4", 4.004),
        ("pigs_in_a_polka.gif", 3),
        ("testsrc2_vp8.webm", 1),
    ],
)
def test_real_awkward_files(shared_data, sample, name, duration):
    sampled = sample(shared_data / "videos" / "awkward" / name)
    assert sampled.duration == pytest.approx(duration, abs=0.002)
    assert (len(sampled.numbers), sampled.damage) == (round(duration), None)


def test_a_row_with_slack_takes_a_keyframe_that_is_near_enough(write_video, sample, tmp_path):
    every_3_seconds = {"g": "30", "sc_threshold": "0"}
    path = write_video(tmp_path / "clip.mp4", 120, options=every_3_seconds)
    assert sample(path, 0.5).numbers == [10, 30, 50, 70, 90, 110]
    assert sample(path, 0.4).numbers == [12, 37, 62, 87, 112]
    assert sample(path, 0.4, slack=0.5).numbers == [12, 37, 60, 90, 112]
