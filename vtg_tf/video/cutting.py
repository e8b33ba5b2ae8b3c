"""Saving a part of a video as a clip that plays anywhere, and as a picture."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageCms

from vtg_tf import ownership
from vtg_tf.errors import InputError
from vtg_tf.video import _hdr, _sound
from vtg_tf.video.container import open_container
from vtg_tf.video.decoding import Decoder
from vtg_tf.video.timeline import Timeline, scan
from vtg_tf.video.views import Painter

_TICK = Fraction(1, 90_000)
_LONGEST_FRAME = 0.2  # Seconds. Players and editors cope badly with longer ones.
# Code points of ITU-T H.273, and FFmpeg's for the range from 16 to 235.
_BT709, _UNSPECIFIED, _WIDE_GAMUTS, _LIMITED_RANGE = 1, 2, (9, 11, 12), 1
_ICC_DATE = slice(24, 36)  # Bytes.


class _Picture(NamedTuple):
    """A frame as a player shows it, from a second on."""

    time: float
    image: Image.Image
    primaries: int


def save_part(
    video: Path, span: tuple[float, float], *, clip: Path, thumbnail: Path, at: float
) -> None:
    """Writes `span` of `video` as H.264 and AAC in MP4, and the frame `at` a time in it as JPEG."""
    timeline = scan(video)
    start, end = span[0], min(span[1], timeline.duration)
    try:
        with contextlib.ExitStack() as stack:
            pictures = _pictures(video, timeline, (start, end))
            if end <= start or (still := next(pictures, None)) is None:
                raise InputError(f"{video}: nothing from {start} s to {span[1]} s can be decoded.")
            scratch = stack.enter_context(ownership.replacing(clip))
            index_first = {"movflags": "+faststart"}
            out = stack.enter_context(
                av.open(f"file:{scratch}", "w", "mp4", container_options=index_first)
            )
            audible = _sound.has_sound(video, timeline)
            sound = _sound.sound_frames(video, timeline, (start, end)) if audible else None
            writer = _ClipWriter(out, still, sound)
            for picture, length in _lasting(itertools.chain([still], pictures), end):
                writer.add(picture.image, picture.time - start, length)
                still = picture if picture.time <= at else still
            writer.finish()
    except av.FFmpegError as error:
        raise InputError(f"{clip}: cannot be written from {video}: {error.strerror}.") from error
    with ownership.replacing(thumbnail) as scratch:
        still.image.save(scratch, "JPEG", quality=90, icc_profile=_srgb_profile())


class _ClipWriter:
    """Encodes pictures like `first`, converted to BT.709's matrix and tagged so, with `sound`."""

    def __init__(
        self,
        out: av.container.OutputContainer,
        first: _Picture,
        sound: Iterator[av.AudioFrame] | None,
    ) -> None:
        self._out = out
        # With B-frames, MP4 would state a wrong duration for frames of uneven length.
        options = {"preset": "veryfast", "crf": "20", "bf": "0"}
        self._video = out.add_stream("libx264", options=options)
        codec = self._video.codec_context
        codec.width, codec.height = (side + side % 2 for side in first.image.size)
        codec.pix_fmt, codec.time_base = "yuv420p", _TICK
        codec.colorspace, codec.color_range = _BT709, _LIMITED_RANGE
        codec.color_primaries, codec.color_trc = first.primaries, _BT709
        self._audio = out.add_stream("aac", _sound.SAMPLE_RATE, layout="stereo") if sound else None
        self._sound, self._samples = sound or iter(()), 0
        self._lengths: dict[int | None, int] = {}  # In ticks, of the frames in the encoder.

    def add(self, image: Image.Image, time: float, length: float) -> None:
        first, stop = round(time / _TICK), round((time + length) / _TICK)
        if first == stop:
            return
        frame = av.VideoFrame.from_image(image).reformat(
            self._video.codec_context.width,
            self._video.codec_context.height,
            "yuv420p",
            dst_colorspace="ITU709",
            dst_color_range="MPEG",
        )
        frame.pts, frame.time_base, self._lengths[first] = first, _TICK, stop - first
        self._encode(frame)
        self._add_sound(until=time + length)  # Side by side, so that a player waits for neither.

    def finish(self) -> None:
        self._encode(None)
        self._add_sound(until=math.inf)
        if self._audio:
            self._out.mux(self._audio.encode(None))

    def _add_sound(self, *, until: float) -> None:
        while self._audio and self._samples < until * _sound.SAMPLE_RATE:
            if (frame := next(self._sound, None)) is None:
                return
            self._samples += frame.samples
            self._out.mux(self._audio.encode(frame))

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._lengths.pop(packet.pts)
            self._out.mux(packet)


def _pictures(video: Path, timeline: Timeline, span: tuple[float, float]) -> Iterator[_Picture]:
    """Each frame that is on screen in `span`, upright, in SDR and with square pixels.

    The first is there from the start of `span`, even if the video's picture starts later.
    """
    with open_container(video) as container:
        stream = container.streams[timeline.stream]
        assert isinstance(stream, av.VideoStream)
        stretch = stream.sample_aspect_ratio or 1
    times, painter = timeline.times, Painter()
    first = times[times <= span[0]].max(initial=times[timeline.shown[0]])
    wanted = np.flatnonzero((first <= times) & ((times < span[1]) | (times == first)))
    begun = False
    for time, frame in Decoder(video, timeline).frames(wanted):
        if time >= span[1] and time > first:
            return
        if time < first:
            continue
        hdr, high_definition = _hdr.is_hdr(frame), frame.width >= 1280 or frame.height > 576
        if frame.colorspace == _UNSPECIFIED and high_definition and not hdr:
            frame.colorspace = _BT709  # As players assume.
        image = painter.upright(frame)
        axis = int(image.size != (frame.width, frame.height))  # The height, if it was turned.
        size = [round(side * stretch) if n == axis else side for n, side in enumerate(image.size)]
        wide = frame.color_primaries in _WIDE_GAMUTS and not hdr
        yield _Picture(
            time if begun else span[0],
            image.resize((size[0], size[1])),
            frame.color_primaries if wide else _BT709,
        )
        begun = True


def _lasting(pictures: Iterable[_Picture], end: float) -> Iterator[tuple[_Picture, float]]:
    """Each picture with its seconds on screen until `end`. One that is held is repeated."""
    for picture, following in itertools.pairwise(itertools.chain(pictures, [None])):
        assert picture
        seconds = (following.time if following else end) - picture.time
        count = math.ceil(seconds / _LONGEST_FRAME - 1e-6)
        for index in range(count):
            yield picture._replace(time=picture.time + index * seconds / count), seconds / count


def _srgb_profile() -> bytes:
    """It has no date, so that the same picture always gives the same file."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_ICC_DATE] = bytes(_ICC_DATE.stop - _ICC_DATE.start)
    return bytes(profile)
