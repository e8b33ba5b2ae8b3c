"""When each frame of a video is shown, found from its packets without decoding them.

Headers can lack a duration or a frame count, or give wrong ones. The packets are what is there.
"""

import array
import dataclasses
import math
import os
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.video.container import open_container

MAX_SECONDS = 48 * 3600
MAX_PIXELS = 16384 * 8192

_CLOCK_JUMP = 10.0  # Seconds. In a broadcast stream, a longer step is a new clock, not a pause.
_READ_RETRIES = 100
_TRANSPORT_PACKETS = (188, 192, 204)  # Bytes.
_MATROSKA_SLACK, _MATROSKA_BLOCK_HEADER = 512, 32  # Bytes.


@dataclasses.dataclass(frozen=True)
class Timeline:
    """One video stream. Arrays are `[packets]`, in the file's order.

    Attributes:
        stream: The stream's index in the file.
        times: Seconds from the first frame shown. Negative for frames that an edit list hides.
        keyframes: Whether decoding can start at each packet.
        duration: Seconds from the first frame to the end of the last.
        reordered: The codec reorders frames but the file has no display times, as in AVI. The nth
            frame shown then has the nth time.
        damage: What is wrong with the file, as far as its packets show.
    """

    stream: int
    times: np.ndarray
    keyframes: np.ndarray
    duration: float
    reordered: bool
    damage: str | None


def scan(path: Path) -> Timeline:
    """Reads the timeline of the main video stream: moving, marked as default, and largest."""
    with open_container(path) as container:
        tracks = {
            stream.index: _Track(container, stream)
            for stream in container.streams.video
            if not stream.disposition & av.stream.Disposition.attached_pic
        }
        if not tracks:
            only_audio = ", only audio" if container.streams.audio else ""
            raise InputError(f"{path}: has no video stream{only_audio}.")
        damaged, end = False, None
        matroska = "matroska" in container.format.name
        for packet in read_packets(container):
            if packet is None:
                damaged = True
                continue
            if matroska and packet.pos is not None:  # Its reader steps over damage in silence.
                damaged |= end is not None and packet.pos - end > _MATROSKA_SLACK
                size = packet.size + sum(side.data_size for side in packet.iter_sidedata())
                end = max(end or 0, packet.pos) + size + _MATROSKA_BLOCK_HEADER
            if track := tracks.get(packet.stream_index):
                track.add(packet)
        return max(tracks.values(), key=_Track.rank).timeline(path, damaged=damaged)


def read_packets(container: av.container.InputContainer) -> Iterator[av.Packet | None]:
    """Yields every packet that has data, and None at each place that cannot be read."""
    for _ in range(_READ_RETRIES):
        try:
            yield from (packet for packet in container.demux() if packet.size)
            return
        except av.FFmpegError:
            yield None


def _ends_abruptly(path: Path, format_name: str) -> bool:
    """Whether a file of a format that states no length stops in the middle of something."""
    if format_name == "mpegts":
        return all(path.stat().st_size % size for size in _TRANSPORT_PACKETS)
    if format_name == "gif":
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() != b";"
    return False


class _Track:
    """Collects the packets of one video stream."""

    def __init__(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._format = container.format
        self._codec = stream.codec_context
        self._tick = float(stream.time_base or 0)
        self._step = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        self._packets = array.array("d")
        self._count = 0
        self._corrupt = False

    def add(self, packet: av.Packet) -> None:
        pts, dts = (math.nan if t is None else t * self._tick for t in (packet.pts, packet.dts))
        length = (packet.duration or 0) * self._tick
        self._packets.extend((pts, dts, length, packet.is_keyframe, packet.is_discard))
        self._count += 1
        self._corrupt |= packet.is_corrupt

    def rank(self) -> tuple[int, ...]:
        if self._codec is None or not self._count:
            return ()
        default = bool(self._stream.disposition & av.stream.Disposition.default)
        return self._count > 1, default, self._codec.width * self._codec.height

    def timeline(self, path: Path, *, damaged: bool) -> Timeline:
        if self._codec is None:
            raise InputError(f"{path}: there is no decoder for its video codec.")
        if self._codec.width * self._codec.height > MAX_PIXELS:
            size = f"{self._codec.width}x{self._codec.height}"
            raise InputError(f"{path}: frames of {size} are above the limit, {MAX_PIXELS} pixels.")
        pts, dts, lengths, keyframes, hidden = np.array(self._packets).reshape(-1, 5).T
        shown = np.flatnonzero(hidden == 0)
        if not shown.size:
            raise InputError(f"{path}: its video stream has no frames.")

        untimed = self._format.name in ("avi", "asf") or bool(np.isnan(pts).all())
        times = self._filled(dts if untimed else pts)
        if self._format.name in ("mpeg", "mpegts"):
            times -= self._clock_jumps(dts)
        times -= times[shown].min()
        last = shown[times[shown].argmax()]
        duration = round(float(times[last] + (lengths[last] or self._step)), 6)
        if duration > MAX_SECONDS:
            hours = f"{duration / 3600:.0f} hours, above the limit of {MAX_SECONDS // 3600}"
            raise InputError(f"{path}: its timestamps span {hours}.")

        damage = "it is damaged" if damaged or self._corrupt else None
        if _ends_abruptly(path, self._format.name):
            damage = "it is cut short"
        promised = self._promised_seconds()
        if promised - duration > max(0.25, 2 * self._step):
            damage = f"it is cut short or damaged: {duration:.1f} s of {promised:.1f} s are there"
        reordered = untimed and self._codec.has_b_frames
        return Timeline(self._stream.index, times, keyframes > 0, duration, reordered, damage)

    def _filled(self, times: np.ndarray) -> np.ndarray:
        """`times`, with each missing one a frame after the one before."""
        index = np.arange(len(times))
        known = np.maximum.accumulate(np.where(np.isnan(times), 0, index))
        first = np.isfinite(times).argmax()
        known = np.maximum(known, first)
        return np.nan_to_num(times[known]) + (index - known) * self._step

    def _clock_jumps(self, dts: np.ndarray) -> np.ndarray:
        """How far the clock has jumped before each packet, as where two recordings were joined."""
        steps = np.diff(self._filled(dts))
        jumps = np.where((steps < -self._step) | (steps > _CLOCK_JUMP), steps - self._step, 0)
        return np.concatenate([[0], np.cumsum(jumps)])

    def _promised_seconds(self) -> float:
        """The stream's length by the header, or 0. Formats with no header only guess at one."""
        stream, container = self._stream, self._container
        start = (stream.start_time or 0) * self._tick
        if self._format.name == "avi":
            return stream.frames * self._tick
        if "mov" in self._format.name:
            return 0.0 if stream.frames == self._count else (stream.duration or 0) * self._tick
        if "matroska" in self._format.name:
            try:
                hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
                return 3600 * hours + 60 * minutes + seconds - start
            except (KeyError, ValueError):
                if len(container.streams) == 1:
                    return (container.duration or 0) / av.time_base - start
        return 0.0
