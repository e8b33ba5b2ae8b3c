"""Saving a part of a video as a clip that plays anywhere, and as a picture."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vtg_tf import ownership
from vtg_tf.errors import InputError
from vtg_tf.video.container import open_container
from vtg_tf.video.decoding import Decoder
from vtg_tf.video.timeline import Timeline, read_packets, scan
from vtg_tf.video.views import Painter

_TICK = Fraction(1, 90_000)
_SAMPLE_RATE = 48_000


def save_part(
    video: Path, span: tuple[float, float], *, clip: Path, thumbnail: Path, at: float
) -> None:
    """Writes `span` of `video` as H.264 and AAC in MP4, and the frame `at` a time in it as JPEG."""
    timeline, (start, end) = scan(video), span
    try:
        with ownership.replacing(clip) as scratch, av.open(str(scratch), "w", format="mp4") as out:
            pictures = out.add_stream("libx264", options={"preset": "veryfast", "crf": "20"})
            pictures.pix_fmt, pictures.codec_context.time_base = "yuv420p", _TICK
            sounds = list(_sounds(video, timeline, span))
            sound = out.add_stream("aac", _SAMPLE_RATE, layout="stereo") if sounds else None
            still = None
            for time, image in _images(video, timeline, span):
                if still is None:
                    pictures.width, pictures.height = (side + side % 2 for side in image.size)
                if still is None or time <= at:
                    still = image
                frame = av.VideoFrame.from_image(image)
                frame.pts, frame.time_base = round(max(time - start, 0) / _TICK), _TICK
                out.mux(pictures.encode(frame))
            if still is None:
                raise InputError(f"{video}: nothing from {start} s to {end} s can be decoded.")
            out.mux(pictures.encode())
            if sound:
                for samples in [*sounds, None]:
                    out.mux(sound.encode(samples))
    except av.FFmpegError as error:
        raise InputError(f"{clip}: cannot be written from {video}: {error.strerror}.") from error
    with ownership.replacing(thumbnail) as scratch:
        still.save(scratch, "JPEG", quality=90)


def _images(
    video: Path, timeline: Timeline, span: tuple[float, float]
) -> Iterator[tuple[float, Image.Image]]:
    """Each frame that is on screen in `span`, upright and with square pixels."""
    with open_container(video) as container:
        stream = container.streams[timeline.stream]
        assert isinstance(stream, av.VideoStream)
        stretch = stream.sample_aspect_ratio or 1
    times, painter = timeline.times, Painter()
    first = times[times <= span[0]].max(initial=0)
    wanted = np.flatnonzero((first <= times) & (times < span[1]))
    for time, frame in Decoder(video, timeline).frames(wanted):
        if time >= span[1]:
            return
        if time >= first:
            image = painter.upright(frame)
            axis = int(image.size != (frame.width, frame.height))  # The height, if it was turned.
            size = [
                round(side * stretch) if n == axis else side for n, side in enumerate(image.size)
            ]
            yield time, image.resize((size[0], size[1]))


def _sounds(video: Path, timeline: Timeline, span: tuple[float, float]) -> Iterator[av.AudioFrame]:
    """The first audio stream's part of `span`, without what cannot be decoded."""
    with open_container(video) as container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            return
        pictures, stream = container.streams[timeline.stream], container.streams.audio[0]
        origin = float((pictures.start_time or 0) * (pictures.time_base or 0))
        start, end = (origin + time for time in span)
        resampler, written = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE), None
        for packet in read_packets(container):
            if not packet or packet.stream_index != stream.index or packet.pts is None:
                continue
            if (time := float(packet.pts * (stream.time_base or 0))) >= end:
                return
            if time < start:
                continue
            try:
                parts = [
                    part for frame in stream.decode(packet) for part in resampler.resample(frame)
                ]
            except (av.FFmpegError, ValueError):
                continue
            written = round((time - start) * _SAMPLE_RATE) if written is None else written
            for part in parts:
                part.pts, part.time_base = written, Fraction(1, _SAMPLE_RATE)
                written += part.samples
                yield part
