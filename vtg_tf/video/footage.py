"""A video's frames for every stream that needs them, so that the file is decoded once.

The first pass says which frames the later ones may want, and those are kept as they go by. What is
not kept is decoded on demand, to the same pixels.
"""

import contextlib
import functools
import heapq
import operator
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vtg_tf.errors import InputError
from vtg_tf.video import identity
from vtg_tf.video.frames import FrameReader, Frames
from vtg_tf.video.media import bars, stills
from vtg_tf.video.media.decoding import Decoder
from vtg_tf.video.media.timeline import scan
from vtg_tf.video.media.views import Painter

SMALL_RATE, SMALL_SIDE = 4, 224
"""Small frames come at so many a second, and their shorter side has at most so many pixels."""

ROUNDING = 0.0011  # Seconds. Matroska keeps times to the millisecond.
LOOKAHEAD = 0.045  # Seconds. A little over one frame of film.

_PROBES = 24  # Frames that are searched for black bars.
_MOST_BYTES = 160 * 2**20  # Of one video's whole frames, and of its small ones.
_VIDEOS = 3  # One that is being told, one that waits, and one that is being decoded.

_Timed = tuple[float, av.VideoFrame]


class Footage:
    """One video. Unless it `keeps` frames, it holds none.

    Attributes:
        source: Its file, or its frames in memory.
        timeline: When each frame is shown.
        damaged: Whether a packet has failed to decode so far.
        is_checked: Whether a first pass has gone through it.
    """

    def __init__(self, source: Path | Frames, *, keeps: bool = False) -> None:
        self.source, self.damaged, self.is_checked = source, False, False
        self.timeline = source.timeline() if isinstance(source, Frames) else scan(source)
        room = _MOST_BYTES if keeps else 0
        self._whole, self._small = _Kept(room), _Kept(room)

    def packets_at(self, times: np.ndarray, lookahead: float = LOOKAHEAD) -> np.ndarray:
        """For each time, the next frame if that comes at once, and else the one on screen."""
        shown = self.timeline.shown
        starts = np.append(self.timeline.times[shown], np.inf)
        following = np.searchsorted(starts, times - ROUNDING)
        return shown[np.maximum(following - (starts[following] > times + lookahead), 0)]

    def at_keyframes(self, times: np.ndarray, slack: float) -> np.ndarray:
        """Each of `times`, or that of the nearest keyframe if it is within `slack` seconds."""
        shown = self.timeline.shown
        keys = np.r_[-np.inf, self.timeline.times[shown[self.timeline.keyframes[shown]]], np.inf]
        following = np.searchsorted(keys, times)
        before, after = keys[following - 1], keys[following]
        nearest = np.where(times - before < after - times, before, after)
        return np.where(abs(nearest - times) <= slack, nearest, times)

    @functools.cached_property
    def box(self) -> bars.Box:
        """Where the picture is, inside any black bars."""
        return bars.find_picture(self._probes())

    def first_pass(self, wanted: np.ndarray, spare: np.ndarray | None) -> Iterator[_Timed]:
        """`decoded`, which also checks the packets that it skips for damage.

        With the times of `spare` frames, it keeps those, and all the small frames, room allowing.
        """
        whole = small = wanted[:0]
        if spare is not None and self._whole.room > 0:
            whole = self.packets_at(spare)
            small = self.packets_at(np.arange(0, self.timeline.duration, 1 / SMALL_RATE))
        to_keep, to_shrink = (set(self.timeline.times[each]) for each in (whole, small))
        painter = Painter(self.timeline.display)
        decoder = self._decoder(checks=True)
        for time, frame in decoder.frames(np.unique(np.r_[wanted, whole, small])):
            if time in to_keep or spare is None:
                self._whole.keep(time, frame, sum(plane.buffer_size for plane in frame.planes))
            if time in to_shrink and self._small.room > 0:
                self._shrunk(time, frame, painter)
            yield time, frame
        self.damaged, self.is_checked = self.damaged or decoder.damaged, True

    def decoded(self, wanted: np.ndarray) -> Iterator[_Timed]:
        """Yields (seconds, frame) in order, for at least the packets `wanted`. See `Decoder`."""
        times = self.timeline.times[wanted]
        kept = [(time, self._whole[time]) for time in np.unique(times) if time in self._whole]
        missing = np.unique(wanted[~np.isin(times, [time for time, _ in kept])])
        decoder = self._decoder()
        fresh = decoder.frames(missing) if len(missing) else ()
        yield from heapq.merge(kept, fresh, key=operator.itemgetter(0))
        self.damaged |= decoder.damaged

    def frames(self, times: Sequence[float], slack: float = 0.0) -> Iterator[Image.Image]:
        """The frame at each of `times`, as a player shows it. See `at_keyframes` for `slack`."""
        wanted = self.packets_at(self.at_keyframes(np.array(times, float), slack))
        starts, display = self.timeline.times[wanted], self.timeline.display
        found = dict(self._each(wanted))
        if isinstance(self.source, Path) and any(map(display.has_fields, found.values())):
            yield from stills.frames_at(self.source, starts.tolist())  # It needs their neighbours.
            return
        painter = Painter(display)
        for time in starts:
            with self._converting():
                yield painter.shown(found[time])

    def small_frames(self, times: Sequence[float]) -> np.ndarray:
        """uint8 `[times, height, width, 3]`. Each time is rounded to `SMALL_RATE`."""
        wanted = self.packets_at(np.floor(np.array(times, float) * SMALL_RATE + 0.5) / SMALL_RATE)
        starts, painter = self.timeline.times[wanted], Painter(self.timeline.display)
        found = {time: self._small[time] for time in starts if time in self._small}
        with self._converting():
            for time, frame in self._each(wanted[~np.isin(starts, list(found))]):
                found[time] = self._shrunk(time, frame, painter)
        if not found:
            return np.zeros((0, SMALL_SIDE, SMALL_SIDE, 3), np.uint8)
        size = found[starts[0]].shape[1::-1]  # A broadcast's can change.
        return np.stack([np.asarray(Image.fromarray(found[time]).resize(size)) for time in starts])

    def _each(self, wanted: np.ndarray) -> Iterator[_Timed]:
        """A frame for each packet's time. For one that is lost, the next, or else the last."""
        due, frame = np.unique(self.timeline.times[wanted])[::-1].tolist(), None
        for time, frame in self.decoded(wanted):
            while due and due[-1] <= time:
                yield due.pop(), frame
            if not due:
                return
        for time in due:
            if frame is None:
                raise InputError(f"{self.source}: the frame at {time:g} s cannot be decoded.")
            yield time, frame

    def _shrunk(self, time: float, frame: av.VideoFrame, painter: Painter) -> np.ndarray:
        picture = np.asarray(painter.shown(frame, SMALL_SIDE))
        self._small.keep(time, picture, picture.nbytes)
        return picture

    def _probes(self) -> Iterator[Image.Image]:
        """Frames from all through the video, whatever the rate. Keyframes are quick to decode."""
        timeline, painter = self.timeline, Painter(self.timeline.display, tone_map=False)
        shown = timeline.shown
        parts = np.array_split(shown, min(_PROBES, len(shown)))
        wanted = np.unique([part[timeline.keyframes[part].argmax()] for part in parts])
        due = np.sort(timeline.times[wanted])
        for time, frame in self._decoder().frames(wanted):
            if due.size and time >= due[0]:
                due = due[due > time]
                yield painter.upright(frame)

    def _decoder(self, *, checks: bool = False) -> Decoder | FrameReader:
        if isinstance(self.source, Frames):
            return FrameReader(self.source)
        return Decoder(self.source, self.timeline, checks=checks)

    @contextlib.contextmanager
    def _converting(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:  # The decoder keeps its own errors.
            raise InputError(f"{self.source}: its frames cannot be turned into RGB.") from error


class _Kept(dict):
    """Frames by their times, for as long as there is `room`, in bytes."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room

    def keep(self, time: float, frame: object, size: int) -> None:
        if self.room > 0 and time not in self:
            self[time], self.room = frame, self.room - size


_LATEST: dict[object, Footage] = {}
_LOCK = threading.Lock()


def shared(source: Path | Frames) -> Footage:
    """The `Footage` of `source` that keeps frames. Only the latest few files have one at a time."""
    if isinstance(source, Frames):
        return Footage(source)
    key = source, repr(identity.stamp(source))
    footage = _LATEST.get(key) or Footage(source, keeps=True)
    with _LOCK:
        footage = _LATEST.setdefault(key, footage)
        if len(_LATEST) > _VIDEOS:
            del _LATEST[next(iter(_LATEST))]
    return footage
