"""The videos that `waiting` times. They are made once, and kept in the cache."""

import hashlib
import io
import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import IO, cast

import av

from benchmarks.sides.processes import CACHE
from vtg_tf.io import files

_WIDTH, _HEIGHT, _FPS = 1280, 720, 30
_ZOOM = 0.015  # The share of the picture that each repeat cuts away.


def _frames(footage: Path) -> Iterator[av.VideoFrame]:
    """Without end."""
    for repeat in itertools.count():
        with av.open(footage) as container:
            graph, kept = av.filter.Graph(), (1 - _ZOOM) ** repeat
            graph.link_nodes(
                graph.add_buffer(template=container.streams.video[0]),
                graph.add("crop", f"iw*{kept}:ih*{kept}"),
                graph.add("scale", f"{_WIDTH}:{_HEIGHT}:flags=fast_bilinear"),
                graph.add("buffersink"),
            ).configure()
            for frame in container.decode(video=0):
                graph.push(frame)
                yield cast(av.VideoFrame, graph.pull())


def silent_minute(footage: Path) -> Path:
    """At 720p. Short footage is played again, zoomed in further, so that no frame comes twice."""
    if (path := CACHE / f"{footage.stem}-1.mp4").is_file():
        return path
    CACHE.mkdir(parents=True, exist_ok=True)
    with files.atomic(path) as scratch, av.open(scratch, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate=_FPS, options={"preset": "superfast"})
        stream.width, stream.height = _WIDTH, _HEIGHT
        for number, frame in zip(range(60 * _FPS), _frames(footage), strict=False):
            frame.pts, frame.time_base = number, Fraction(1, _FPS)
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def first_minute(talk: Path) -> Path:
    """Its packets are copied, and not encoded again."""
    if not (path := CACHE / f"{talk.stem}-first-minute.mp4").is_file():
        CACHE.mkdir(parents=True, exist_ok=True)
        with files.atomic(path) as scratch, scratch.open("wb") as file:
            _copy(talk, file, "mp4", 60)
    return path


def joined(talks: Sequence[Path], minutes: int) -> Path:
    """`talks` in turn, and again if they are too short. A transport stream may change its size."""
    name = hashlib.sha256(repr([talk.name for talk in talks]).encode()).hexdigest()[:8]
    if not (path := CACHE / f"talks-{name}-{minutes}.ts").is_file():
        CACHE.mkdir(parents=True, exist_ok=True)
        with files.atomic(path) as scratch, scratch.open("wb") as file:
            left, turns = 60.0 * minutes, itertools.cycle(talks)
            while left > 1:
                left -= _copy(next(turns), part := io.BytesIO(), "mpegts", left)
                file.write(part.getvalue())
    return path


def _copy(video: Path, file: IO[bytes], form: str, most_seconds: float) -> float:
    """Copies the start of its picture and sound, and returns the seconds of that."""
    with av.open(video) as source, av.open(file, "w", form) as copy:
        streams = source.streams.video[0], source.streams.audio[0]
        copies = {stream.index: copy.add_stream_from_template(stream) for stream in streams}
        for packet in source.demux(streams):
            if packet.dts is not None and packet.dts * packet.time_base < most_seconds:
                packet.stream = copies[packet.stream_index]
                copy.mux(packet)
        return min(most_seconds, (source.duration or 0) / av.time_base)
