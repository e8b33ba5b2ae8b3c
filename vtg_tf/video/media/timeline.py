"""When a player shows each frame of a video, found from its packets without decoding them.

Headers can lack a duration or a frame count, or give wrong ones. The packets are what is there.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import av
import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.video import identity
from vtg_tf.video.media import _clock, _framing, _mixing
from vtg_tf.video.media._packets import Track, read_packets
from vtg_tf.video.media.container import open_container
from vtg_tf.video.media.mp4 import Display, display_of

MAX_SECONDS = 48 * 3600
MAX_PIXELS = 16384 * 8192

_MISPLACED_LENGTH = 1.0  # Seconds past the end that an MP4 states.
_BROADCAST = ("mpeg", "mpegts")  # Their clock may jump.
_MATROSKA_SLACK, _MATROSKA_BLOCK_HEADER = 512, 32  # Bytes.


@dataclasses.dataclass(frozen=True)
class Soundtrack:
    """The sound tracks of a file that are heard together.

    Attributes:
        duration: Seconds to the end of the last picture or sound.
        tracks: For each one's stream index, the seconds of its packets on the player's clock. NaN
            for those on some other clock.
        is_undecodable: Whether the file has sound, but none for which there is a decoder.
    """

    duration: float
    tracks: dict[int, np.ndarray] = dataclasses.field(default_factory=dict)
    is_undecodable: bool = False


@dataclasses.dataclass(frozen=True)
class Timeline:
    """One video stream, on the player's clock. Arrays are `[packets]`, in the file's order.

    Attributes:
        stream: The stream's index in the file.
        times: Seconds from the first picture or sound. A frame that an edit list hides has a
            negative time, or an infinite one if it is after the last that is shown.
        keyframes: Whether decoding can start at each packet.
        duration: Seconds to the end of the last picture or sound.
        reordered: The codec reorders frames but the file has no display times, as in AVI. The nth
            frame shown then has the nth time.
        damage: What is wrong with the file, as far as its packets show.
        sound: What is heard with it.
        display: How its frames are to be shown.
    """

    stream: int
    times: np.ndarray
    keyframes: np.ndarray
    duration: float
    reordered: bool
    damage: str | None
    sound: Soundtrack = Soundtrack(0.0)
    display: Display = dataclasses.field(default_factory=Display)

    @property
    def shown(self) -> np.ndarray:
        """The packets whose frames are shown, in the order in which they are."""
        shown = np.flatnonzero((self.times >= 0) & np.isfinite(self.times))
        return shown[np.argsort(self.times[shown], kind="stable")]


def scan(path: Path) -> Timeline:
    """Reads the timeline of the main video stream: moving, marked as default, and largest."""
    return _scan(path, repr(identity.stamp(path)))


@functools.lru_cache(maxsize=4)
def _scan(path: Path, stamp: str) -> Timeline:
    """The picture, the sound and the thumbnail each ask, and an hour's packets take seconds."""
    with open_container(path) as container:
        pictures = [_Picture(container, stream) for stream in picture_streams(container)]
        if not pictures:
            only_audio = ", only audio" if container.streams.audio else ""
            raise InputError(f"{path}: has no video stream{only_audio}.")
        sounds = [Track(stream) for stream in container.streams.audio]
        tracks = {track.stream.index: track for track in (*pictures, *sounds)}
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
        clusters = _framing.end_of_clusters(path) if matroska else None
        complete = bool(clusters and end and clusters - end <= _MATROSKA_SLACK)
        picture = max(pictures, key=_Picture.rank)
        return picture.timeline(path, sounds, damaged=damaged, complete=complete)


def scan_sound(path: Path) -> Soundtrack:
    """Reads the sound's timeline, of a video or of a file that has no picture to go by."""
    with open_container(path) as container:
        if any(stream.codec_context for stream in picture_streams(container)):
            return scan(path).sound
        tracks = {stream.index: Track(stream) for stream in container.streams.audio}
        for packet in read_packets(container):
            if packet and (track := tracks.get(packet.stream_index)):
                track.add(packet)
        sounds = [each for each in tracks.values() if each.count and each.shown.any()]
        if not sounds:
            raise InputError(f"{path}: has no sound, and no video that can be decoded.")
        sounds.sort(key=lambda each: not each.is_default)
        heard = [sound.packets() for sound in sounds]
        if container.format.name in _BROADCAST:  # Its clock may jump, so the lengths are added up.
            heard = [x.less(x.ends - np.cumsum(x.ends - x.starts)) for x in heard]
            start = 0.0
        else:  # A stream's stated start is after the encoder's padding.
            start = min(
                max(each.starts[sound.shown].min(), sound.stated_start)
                for sound, each in zip(sounds, heard, strict=True)
            )
        duration = _checked_duration(path, max(each.ends.max() for each in heard) - start)
        return _soundtrack(duration, sounds, [each.starts - start for each in heard])


def picture_streams(container: av.container.InputContainer) -> list[av.VideoStream]:
    """The video streams that are not cover art."""
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]


def _checked_duration(path: Path, seconds: float) -> float:
    if seconds > MAX_SECONDS:
        hours = f"{seconds / 3600:.0f} hours, above the limit of {MAX_SECONDS // 3600}"
        raise InputError(f"{path}: its timestamps span {hours}.")
    return round(float(seconds), 6)


def _soundtrack(
    duration: float, sounds: Sequence[Track], times: Sequence[np.ndarray]
) -> Soundtrack:
    """`sounds` come in a player's order of choice, each with its packets' `times`."""
    by_index = {sound.stream.index: each for sound, each in zip(sounds, times, strict=True)}
    chosen = _mixing.heard_together([cast(av.AudioStream, sound.stream) for sound in sounds])
    tracks = {stream.index: by_index[stream.index] for stream in chosen}
    return Soundtrack(duration, tracks, is_undecodable=bool(sounds) and not tracks)


class _Picture(Track):
    """A video stream."""

    def __init__(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        super().__init__(stream)
        self._container = container
        self._format = container.format.name
        self._codec = stream.codec_context
        self._step = 1 / float(stream.guessed_rate or stream.average_rate or 25)

    def rank(self) -> tuple[int, ...]:
        if self._codec is None or not self.count:
            return ()
        return self.count > 1, self.is_default, self._codec.width * self._codec.height

    def timeline(
        self, path: Path, sounds: Sequence[Track], *, damaged: bool, complete: bool
    ) -> Timeline:
        """`complete` says that a Matroska file has all the bytes that it announces."""
        self._check(path)
        untimed = self._format in ("avi", "asf") or bool(np.isnan(self.table["pts"]).all())
        picture, shown = self.packets("dts" if untimed else "pts", self._step), self.shown
        sounds = self._audible(sounds)
        heard = [sound.packets() for sound in sounds]
        corrupt = self.table["corrupt"] > 0
        if self._format in _BROADCAST:
            counts_on = functools.partial(_framing.counts_on, path)
            clocks: Sequence[_clock.Packets | None] = heard
            jumps = [
                _clock.jumps(picture, each, frame_seconds=self._step, counts_on=counts_on)
                for each in clocks or [None]
            ]
            heard = [each.less(own) for each, (_, own) in zip(heard, jumps, strict=False)]
            picture = picture.less(shifts := jumps[0][0])
            for join in np.flatnonzero(np.diff(shifts)):  # FFmpeg takes one for lost packets.
                corrupt[max(join - 1, 0) : join + 2] = False

        first, picture_end = picture.starts[shown].min(), self._end(picture)
        spans = [
            (each.starts[kept].min(), each.ends[kept].max())
            for sound, each in zip(sounds, heard, strict=True)
            if (kept := sound.shown & np.isfinite(each.starts)).any()
        ]
        spans = spans[:1] if self._format in _BROADCAST else spans
        start, end = _clock.played((first, picture_end), spans)
        promised = self._promised_end()
        if complete and promised > end + _clock.PADDING:  # The last frame stays until then.
            end = promised
        duration = _checked_duration(path, end - start)

        damage = "it is damaged" if damaged or corrupt.any() else None
        if _framing.ends_abruptly(path, self._format):
            damage = "it is cut short"
        reached = end if "matroska" in self._format else picture_end
        if promised - reached > max(0.25, 2 * self._step):
            there = f"{reached - start:.1f} s of {promised - start:.1f} s are there"
            damage = f"it is cut short or damaged: {there}"

        times = picture.starts - start
        times[~shown] = np.where(times[~shown] > times[shown].max(), np.inf, -1.0)
        keyframes, reordered = self.table["keyframe"] > 0, untimed and self._codec.has_b_frames
        sound = _soundtrack(duration, sounds, [each.starts - start for each in heard])
        display = display_of(path, cast(av.VideoStream, self.stream))
        return Timeline(
            self.stream.index, times, keyframes, duration, reordered, damage, sound, display
        )

    def _check(self, path: Path) -> None:
        if self._codec is None:
            raise InputError(f"{path}: there is no decoder for its video codec.")
        if self._codec.width * self._codec.height > MAX_PIXELS:
            size = f"{self._codec.width}x{self._codec.height}"
            raise InputError(f"{path}: frames of {size} are above the limit, {MAX_PIXELS} pixels.")
        if not self.count or not self.shown.any():
            raise InputError(f"{path}: its video stream has no frames.")

    def _audible(self, sounds: Sequence[Track]) -> list[Track]:
        """Those of `sounds` that go with the picture. A player would choose the first."""
        timed = [each for each in sounds if each.count and np.isfinite(each.table["pts"]).any()]
        if self._format in _BROADCAST:  # Each programme has its own clock, and its sound follows.
            own = self.stream.index
            later = (each.index for each in self._container.streams.video if each.index > own)
            stop = min(later, default=math.inf)
            timed.sort(key=lambda each: each.stream.index < own)
            return [each for each in timed if own < each.stream.index < stop] or timed[:1]
        return sorted(timed, key=lambda each: not each.is_default)

    def _end(self, picture: _clock.Packets) -> float:
        """The second at which the last frame leaves the screen."""
        last = np.where(self.shown, picture.starts, -np.inf).argmax()
        start, end = picture.starts[last], picture.ends[last]
        if "mov" not in self._format or not self.stream.duration:
            return end
        # MP4 gives lengths in the order of decoding, so a long one may belong to another frame.
        stated = ((self.stream.start_time or 0) + self.stream.duration) * self._tick
        if self._codec.has_b_frames and end - max(stated, start) > _MISPLACED_LENGTH:
            return max(stated, start + self._step)
        whole = self.stream.frames == self.count
        return stated if whole and stated > end + _clock.PADDING else end

    def _promised_end(self) -> float:
        """The last second by the header, if it can tell that something is missing."""
        stream, container = self.stream, self._container
        if self._format == "avi":
            return stream.frames * self._tick
        if "mov" in self._format and stream.frames != self.count:
            start = (stream.start_time or 0) if stream.frames else 0  # Fragments count from 0.
            return (start + (stream.duration or 0)) * self._tick
        # Where Matroska states no duration, FFmpeg guesses one for every stream from the bit rate.
        if "matroska" in self._format and any(each.duration is None for each in container.streams):
            return (container.duration or 0) / av.time_base
        return -math.inf
