import av
import numpy as np
import pytest
from PIL import Image

from vtg_tf.video.cutting import save_part
from vtg_tf.video.extract import Extractor


def cut(video, span, at):
    clip, thumbnail = video.with_name("cut.mp4"), video.with_name("cut.jpg")
    save_part(video, span, clip=clip, thumbnail=thumbnail, at=at)
    return clip, Image.open(thumbnail)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.webm", "clip.ts", "clip.avi", "clip.gif"])
def test_the_clip_and_the_thumbnail_hold_the_right_frames(
    write_video, sample, numbered, tmp_path, name
):
    clip, thumbnail = cut(write_video(tmp_path / name), (2.0, 4.0), at=3.0)
    assert sample(clip, 5.0).numbers == list(range(21, 40, 2))
    assert np.abs(np.asarray(thumbnail, int) - numbered(30)).mean() < 10  # One wrong cell adds 11.


def test_a_turned_video_of_odd_size_comes_out_upright(write_video, tmp_path):
    def turn(_, stream):
        stream.set_display_rotation(90)

    video = write_video(tmp_path / "v.mp4", 10, size=(65, 33), pix_fmt="yuv444p", edit=turn)
    clip, thumbnail = cut(video, (0.0, 1.0), at=0.5)
    assert thumbnail.size == (33, 65)
    rows = [Extractor("pixels", 1.0).encode(path).rows for path in (video, clip)]
    np.testing.assert_allclose(*rows, atol=0.2)


def test_the_sound_is_that_of_the_same_seconds(tmp_path):
    with av.open(tmp_path / "v.mkv", "w") as container:
        pictures = container.add_stream("libx264", rate=5, width=32, height=32)
        sound = container.add_stream("flac", 8000, layout="mono")
        for _ in range(20):
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
        time = np.arange(4 * 8000) / 8000
        tone = 9000 * np.sin(2 * np.pi * 300 * (1 + time // 1) * time)  # Higher each second.
        frame = av.AudioFrame.from_ndarray(tone[None].astype(np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux([*sound.encode(frame), *sound.encode(), *pictures.encode()])
    with av.open(cut(tmp_path / "v.mkv", (2.0, 3.0), at=2.0)[0]) as container:
        heard = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert len(heard) / 48_000 == pytest.approx(1, abs=0.15)
    assert abs(np.fft.rfft(heard)).argmax() * 48_000 / len(heard) == pytest.approx(900, abs=5)
