"""What FFmpeg's libraries know of a video but PyAV does not pass on, and the marks of our clips.

PyAV hides a stream's side data, though it copies them. So FFmpeg is asked to write an MP4 header
for the stream, in memory, and they are read from that, whichever container they came in.
"""

import contextlib
import dataclasses
import io
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import av

from vtg_tf.video.media import _framing
from vtg_tf.video.media.bars import WHOLE, Box

WRITER = "vtg-tf"
"""What a saved clip names as its encoding tool. Any program that edits it puts its own name."""

_PROGRESSIVE = 1  # FFmpeg's field order. Higher ones are interlaced.
_UNMARKED = ("ffvhuff", "huffyuv", "lagarith", "mjpeg", "utvideo")  # Tapes are captured in these.
_TO_SAMPLE_ENTRY = (b"mdia", b"minf", b"stbl", b"stsd", b"avc1")
_USER_DATA_HEADERS = 16  # Bytes round a track's title.
# Release 0.1 left no name. No other program is likely to combine these settings.
_EARLY_CLOCK = re.compile(rb"mdhd\0{12}\0\x01\x5f\x90")  # No dates, and 90,000 ticks a second.
_EARLY_SETTINGS = re.compile(rb"Lavf.*x264 - core .* subme=2 .* bframes=0 .* crf=20\.0 ", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class Display:
    """How a container wants its frames shown.

    Attributes:
        crop: The part of the coded frame that is picture.
        is_interlaced: Whether a frame holds two fields, from different moments.
        marks_frames: Whether the decoder says so of each frame. If not, all of them do.
        projection: The MP4 boxes that mark it as 360-degree or stereoscopic.
        needs_dolby_vision: Whether its colours mean nothing without Dolby's own processing.
        stretch: A pixel's width over its height.
    """

    crop: Box = WHOLE
    is_interlaced: bool = False
    projection: bytes = b""
    needs_dolby_vision: bool = False
    marks_frames: bool = True
    stretch: float = 1.0

    def has_fields(self, frame: av.VideoFrame) -> bool:
        """Whether `frame` is interlaced."""
        return bool(frame.interlaced_frame) or (self.is_interlaced and not self.marks_frames)


def display_of(path: Path, stream: av.VideoStream) -> Display:
    """For a stream of the file `path`, that has a decoder."""
    codec, header, crop = stream.codec_context, _header(stream), WHOLE
    left, top, right, bottom = _margins(path, stream, header)
    is_inside = left + right < codec.width and top + bottom < codec.height
    if is_inside and min(left, top, right, bottom) >= 0:
        width, height = codec.width, codec.height
        crop = (left / width, top / height, 1 - right / width, 1 - bottom / height)
    dolby = _box(header, b"dv[cvw]C")
    # The record gives a profile, and which ordinary signal its base layer is, or 0 for none.
    is_dolby_only = len(dolby) > 12 and dolby[10] >> 1 in (5, 10, 20) and not dolby[12] >> 4
    projection = _box(header, b"st3d") + _box(header, b"sv3d")
    is_interlaced = codec.field_order > _PROGRESSIVE or codec.name == "dvvideo"  # DV's is unsaid.
    marks_frames, stretch = codec.name not in _UNMARKED, float(stream.sample_aspect_ratio or 1)
    return Display(crop, is_interlaced, projection, is_dolby_only, marks_frames, stretch)


def _margins(path: Path, stream: av.VideoStream, header: bytes) -> Sequence[float]:
    """The pixels that are hidden on the left, at the top, on the right and at the bottom."""
    if not header and "matroska" in stream.container.format.name:  # MP4 takes no VP8, for one.
        earlier = sum(each.index < stream.index for each in stream.container.streams.video)
        return _framing.pixel_crop(path, earlier)
    if len(aperture := _box(header, b"clap")) != 40:
        return 0, 0, 0, 0
    numbers = struct.unpack(">4I iI iI", aperture[8:])
    width, height, x, y = (a / (b or 1) for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    across, down = (stream.width - width) / 2, (stream.height - height) / 2
    return across + x, down + y, across - x, down - y


def _header(stream: av.VideoStream) -> bytes:
    options = {"movflags": "empty_moov", "strict": "experimental"}
    for kind in ("mp4", "mov"):  # Each takes codecs that the other does not.
        file = io.BytesIO()
        with contextlib.suppress(ValueError, av.FFmpegError):
            with av.open(file, "w", kind, container_options=options) as out:
                out.add_stream_from_template(stream, opaque=True)
                out.start_encoding()
            return file.getvalue()
    return b""


def _box(header: bytes, name: bytes) -> bytes:
    """The first box of under 256 bytes whose type matches `name`, or nothing."""
    found = re.search(rb"\0\0\0(.)" + name, header, re.DOTALL)
    return header[found.start() :][: found[1][0]] if found else b""


def placeholder(projection: bytes) -> str:
    """A title for a video track, that takes up the room for `add_projection`."""
    return "-" * max(len(projection) - _USER_DATA_HEADERS, 1)


def add_projection(clip: Path, projection: bytes) -> None:
    """Puts `projection` in place of its `placeholder`, so that no frame moves in the file."""
    title = placeholder(projection).encode()
    room = len(title) + _USER_DATA_HEADERS
    with clip.open("r+b") as file:
        file.seek(start := int.from_bytes(file.read(4)))
        size = int.from_bytes(file.read(4))
        file.seek(start)
        index = bytearray(file.read(size))
        title_at = index.index(b"name" + title) - 12
        del index[title_at : title_at + room]
        at = 0
        for name in _TO_SAMPLE_ENTRY:
            at = index.index(name, at)
            size = int.from_bytes(index[at - 4 : at])
            index[at - 4 : at] = (size + room).to_bytes(4)
        index[at - 4 + size : at - 4 + size] = projection.ljust(room, b"\0")
        file.seek(start)
        file.write(index)


def is_saved_clip(path: Path) -> bool:
    """Whether `save_clip` or `save_reel` wrote this file, wherever it is and whatever its name."""
    try:
        with path.open("rb") as file:
            head = file.read(1024)
            start = int.from_bytes(head[:4])
            if head[4:8] != b"ftyp" or head[start + 4 : start + 8] != b"moov":
                return False
            file.seek(max(start + int.from_bytes(head[start : start + 4]) - 64, 0))
            tool, frames = file.read(64), file.read(4096)
    except OSError:
        return False
    if tool.endswith(WRITER.encode()):
        return True
    is_like = _EARLY_CLOCK.search(head) and _EARLY_SETTINGS.search(tool + frames)
    return bool(is_like) and b"Lavc" not in head  # The ffmpeg program names its encoder there.
