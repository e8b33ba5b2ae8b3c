"""What a container says about showing its frames reaches rows, clips and thumbnails."""

import dataclasses
import io
import json
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from vtg_tf.errors import InputError, UsageError
from vtg_tf.video import cache
from vtg_tf.video.backbones import View
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.extract import Extractor
from vtg_tf.video.extract_folder import extract_videos
from vtg_tf.video.features import sources
from vtg_tf.video.media import mp4
from vtg_tf.video.media.cutting import save_clip, save_reel
from vtg_tf.video.media.stills import frames_at
from vtg_tf.video.media.thumbnail import thumbnail_jpeg
from vtg_tf.video.sampling import Sampler


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


CROP = box(b"clap", struct.pack(">4I iI iI", 64, 1, 48, 1, -8, 1, 4, 1))
POSE = box(b"prhd", struct.pack(">4i", 0, 90 << 16, 0, 0))
SPHERE = box(b"sv3d", box(b"svhd", bytes(5)), box(b"proj", POSE, box(b"equi", bytes(20))))


def dolby(profile, base_layer):
    return box(b"dvcC", bytes([1, 0, profile << 1, 0b101, base_layer << 4]), bytes(19))


@pytest.fixture
def marked(write_video, tmp_path):
    """Writes a video with a box in its sample entry, and lets FFmpeg copy it to any container."""

    def write(name, mark, frames=10, turn=0):
        def edit(_, stream):
            stream.metadata["title"] = mp4.placeholder(mark)
            stream.set_display_rotation(turn)

        options = {"movflags": "+faststart"}
        made = write_video(tmp_path / "made.mp4", frames, edit=edit, container_options=options)
        mp4.add_projection(made, mark)
        if name == made.name:
            return made
        options = {"strict": "unofficial"}
        with av.open(made) as given, av.open(tmp_path / name, "w", options=options) as out:
            stream = out.add_stream_from_template(given.streams.video[0])
            for packet in (packet for packet in given.demux() if packet.size):
                packet.stream = stream
                out.mux(packet)
        return tmp_path / name

    return write


def in_a_margin(picture):
    framed = np.full((64, 96, 3), (255, 0, 255), np.uint8)
    framed[12:60, 8:72] = picture
    return framed


def shown(video, size=12):
    """The first picture that the backbone gets, that of a clip, and the thumbnail."""
    save_clip(video, (0, 1), clip := video.with_name("clip.mp4"))
    [[row]] = next(iter(Sampler(video, 1, [View(size, "BOX")])))
    thumbnail = Image.open(io.BytesIO(thumbnail_jpeg(str(video), (0, 1))))
    return [np.asarray(each, int) for each in (row, next(frames_at(clip, [0.5])), thumbnail)]


@pytest.mark.parametrize(("name", "turn"), [("v.mkv", 0), ("v.mov", 0), ("v.mp4", 90)])
def test_a_margin_that_the_container_hides_is_cropped(marked, numbered, name, turn):
    picture = numbered(0x5A3C)
    row, *whole = shown(marked(name, CROP, [in_a_margin(picture)] * 10, turn))
    upright = np.rot90(picture, turn // 90)
    assert abs(row - Image.fromarray(upright).resize((12, 12), Image.Resampling.BOX)).mean() < 5
    assert all(abs(each - upright).mean() < 5 for each in whole)


def test_so_is_one_of_a_codec_that_mp4_does_not_take(write_video, tmp_path):
    video = write_video(tmp_path / "v.webm", 10, codec="libvpx")
    # The frame's duration makes room for PixelCropLeft, and for an empty element after it.
    size = "b08140 ba8130"
    old, new = f"23e3838405f5e100 e086 {size}", f"e08a {size} 54cc8110 ec820000"
    content = video.read_bytes()
    assert bytes.fromhex(old) in content
    video.write_bytes(content.replace(bytes.fromhex(old), bytes.fromhex(new)))
    assert next(frames_at(video, [0])).size == (48, 48)


@pytest.mark.parametrize(
    ("name", "codec"), [("v.ts", "libx264"), ("v.mpg", "mpeg2video"), ("v.mkv", "mjpeg")]
)
def test_interlaced_pictures_are_not_combed(write_video, tmp_path, name, codec):
    def fields(number):
        shifts = 5 * (2 * number + np.arange(48) % 2)
        stripes = (np.arange(64) + shifts[:, None]) // 8 % 2
        return np.repeat(np.uint8(40 + 170 * stripes)[..., None], 3, axis=2)

    options = {"flags": "+ildct+ilme", "crf": "10", "b": "2M"}
    if codec == "mjpeg":  # Only its container tells.
        options = {"field_order": "tt", "strict": "unofficial", "color_range": "pc", "qmax": "2"}
    video = write_video(
        tmp_path / name, list(map(fields, range(25))), fps=25, codec=codec, options=options
    )
    assert abs(np.diff(fields(0).astype(int), axis=0)).mean() > 100
    assert all(abs(np.diff(each, axis=0)).mean() < 8 for each in shown(video, size=48))


def projection(clip):
    with av.open(clip) as container:
        found = [frame.side_data.get("SPHERICAL") for frame in container.decode(video=0)][-1]
        return found and struct.unpack_from("2i", found)


@pytest.mark.parametrize("name", ["made.mp4", "v.mkv"])
def test_a_clip_of_a_sphere_is_one_too(marked, write_video, tmp_path, name):
    sphere, flat = marked(name, SPHERE), write_video(tmp_path / "flat.mp4", 10)
    save_reel([(sphere, (0, 0.5)), (sphere, (0.5, 1))], reel := tmp_path / "reel.mp4")
    assert projection(reel) == (0, 90 << 16) and mp4.is_saved_clip(reel)
    save_reel([(sphere, (0, 1)), (flat, (0, 1))], reel)
    assert projection(reel) is None


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_dolby_vision_is_refused_unless_it_has_an_ordinary_layer(marked, name):
    assert len(shown(marked(name, dolby(9, 2)))) == 3
    with pytest.raises(InputError, match=r"v\.m.*Dolby Vision \(profile 5"):
        list(Sampler(marked(name, dolby(5, 0)), 1, [View(4)]))


@pytest.mark.parametrize(
    ("fps", "name", "rate", "level"),
    [
        (Fraction(30000, 1001), "v.mkv", Fraction(30000, 1001), 10),
        (25, "v.mp4", 25, 10),
        (240, "v.mp4", 60, 10),
        (1, "v.mp4", 5, 10),
    ],
)
def test_a_clip_has_a_steady_rate_and_a_level(write_video, tmp_path, fps, name, rate, level):
    video = write_video(tmp_path / name, round(2 * fps), fps=fps)
    save_clip(video, (0.45, 1.45), tmp_path / "clip.mp4")
    with av.open(tmp_path / "clip.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.average_rate, stream.base_rate) == (rate, rate)
        assert (stream.frames, stream.codec_context.level) == (round(rate), level)
        pictures = [
            x.to_ndarray(format="gray")[6::12, 8::16] > 125 for x in container.decode(stream)
        ]
    if fps == rate:  # No frame is dropped or repeated, though Matroska rounds their times.
        assert set(np.diff(np.reshape(pictures, (-1, 16)) @ (1 << np.arange(16)))) == {1}


@pytest.mark.parametrize("span", [(0, 1e-9), (-1, 1), (1, 0), (0, float("nan"))])
def test_a_span_that_is_none(span):
    with pytest.raises(UsageError, match="A clip must"):
        save_clip("v.mp4", span, "clip.mp4")


class Means(Network):
    batch_size, rows = 8, 0

    def __call__(self, pictures):
        self.rows += len(pictures[0])
        return np.float32(pictures[0].mean(axis=(1, 2, 3)))


def test_only_rows_that_have_changed_since_the_first_release_are_made_again(
    marked, write_video, numbered, tmp_path, monkeypatch
):
    videos = {"plain": write_video(tmp_path / "plain.mp4", 10)}
    videos["cropped"] = marked("cropped.mkv", CROP, [in_a_margin(numbered(7))] * 10)
    extractor, kept = Extractor(network=Means("pixels")), cache.FeatureCache(tmp_path / "cache")
    with monkeypatch.context() as patch:
        patch.setattr(cache, "REVISION", 1)
        list(kept.extract_all(extractor, list(videos.values())))
    for expected in (3, 3):
        list(kept.extract_all(extractor, list(videos.values())))
        assert extractor.network.rows == expected

    extract_videos(videos, out := tmp_path / "features", extractor)
    for name in videos:
        record = dataclasses.asdict(sources.read(out, name))
        del record["revision"], record["rows_sha256"]
        sources.record_path(out, name).write_text(json.dumps(record))
    np.save(out / "cropped.npy", edited := np.ones((1, 3)))
    assert extract_videos(videos, out, extractor).done == ["cropped"]
    assert np.array_equal(np.load(out / "cropped.npy.bak"), edited)
    assert not extract_videos(videos, out, extractor).done
