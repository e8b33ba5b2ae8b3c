"""Sampling a video by timestamp: the pictures behind each feature row."""

import collections
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.video.backbones import View
from vtg_tf.video.footage import LOOKAHEAD, ROUNDING, Footage
from vtg_tf.video.frames import Frames
from vtg_tf.video.media import bars
from vtg_tf.video.media.views import Painter
from vtg_tf.video.preprocessing import CURRENT, Preprocessing

MAX_ROWS = 1_000_000


class Sampler:
    """Iterates over the rows of one video, in bounded memory.

    Row k is taken at (k + 0.5) / rate, for as long as that is inside the video; there is always
    a row 0. The frame for a time is the first at or after it, if that comes at once, and else the
    one still on screen. Before the picture starts, it is the first frame. A row has one uint8
    `[frames, size, size, 3]` array for each view.

    Attributes:
        duration: Seconds. It shrinks during iteration if the video's end cannot be decoded.
        wanted: The rows to yield, ascending. They are all of them, unless it is set before.
        keeps_all: Whether a first pass has the footage keep what any later one may want.
    """

    def __init__(
        self,
        video: Path | Frames | Footage,
        rate: float,
        views: Sequence[View],
        *,
        preprocessing: Preprocessing = CURRENT,
    ) -> None:
        self._footage = video if isinstance(video, Footage) else Footage(video)
        self._path, self._timeline = self._footage.source, self._footage.timeline
        self._preprocessing = preprocessing
        self._rate = rate
        self._views = views
        self._lookahead = min(LOOKAHEAD, 0.25 / rate)
        self.duration = self._timeline.duration
        if self.num_rows > MAX_ROWS:
            raise InputError(
                f"{self._path}: {self.duration:,.0f} s at {rate:g} rows a second are "
                f"{self.num_rows:,} rows, above the limit of {MAX_ROWS:,}. Lower the rate, or cut "
                "the video."
            )
        self.wanted, self.keeps_all = np.arange(self.num_rows), False
        self._times: np.ndarray | None = None

    @property
    def num_rows(self) -> int:
        """How many rows `duration` gives."""
        return max(1, math.ceil((self.duration - ROUNDING) * self._rate - 0.5))

    @property
    def damage(self) -> str | None:
        """What is wrong with the file. Complete once iteration has ended."""
        return self._timeline.damage or ("it is damaged" if self._footage.damaged else None)

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        try:
            yield from self._rows()
        except av.FFmpegError as error:  # The decoder keeps its own errors.
            raise InputError(f"{self._path}: its frames cannot be turned into RGB.") from error

    def take_keyframes(self, rows: np.ndarray, slack: float) -> None:
        """Wants `rows`, each moved by up to `slack` seconds to a keyframe, which decodes alone."""
        times = self._footage.at_keyframes((rows + 0.5) / self._rate, slack)
        moved = np.minimum(times * self._rate, self.num_rows - 1).astype(int)
        self.wanted, firsts = np.unique(moved, return_index=True)
        self._times = times[firsts]

    def _rows(self) -> Iterator[list[np.ndarray]]:
        slots = [(view, offset) for view in self._views for offset in view.offsets]
        bounds = np.cumsum([len(view.offsets) for view in self._views])
        if not len(self.wanted):
            return
        middles = np.minimum((self.wanted + 0.5) / self._rate, self.duration)
        middles = middles if self._times is None else self._times
        times = (middles[:, None] + [offset for _, offset in slots]).ravel()  # [rows * slots]
        order = np.argsort(times, kind="stable")  # Clips of neighbouring rows can overlap.
        box = self._footage.box if self._preprocessing.crop_bars else bars.WHOLE
        painter = Painter(self._timeline.display, tone_map=self._preprocessing.tone_map, box=box)
        unfinished: dict[int, dict[int, np.ndarray]] = collections.defaultdict(dict)
        for index, frame in zip(order, self._frames_at(times[order]), strict=True):
            row, slot = divmod(int(index), len(slots))
            if self.wanted[row] >= self.num_rows:
                continue
            unfinished[row][slot] = painter.picture(frame, slots[slot][0])
            if len(unfinished[row]) == len(slots):
                pictures = unfinished.pop(row)
                yield [
                    np.stack([pictures[slot] for slot in range(stop - len(view.offsets), stop)])
                    for view, stop in zip(self._views, bounds, strict=True)
                ]

    def _frames_at(self, times: np.ndarray) -> Iterator[av.VideoFrame]:
        """Yields a frame for each of the ascending `times`."""
        footage = self._footage
        wanted = np.unique(footage.packets_at(times, self._lookahead))
        spare = (np.arange(self.num_rows) + 0.5) / self._rate if self.keeps_all else None
        frames = (
            footage.decoded(wanted) if footage.is_checked else footage.first_pass(wanted, spare)
        )
        done, held, held_time = 0, None, 0.0
        for time, frame in frames:
            while done < len(times) and times[done] - ROUNDING <= time:
                yield frame if held is None or time <= times[done] + self._lookahead else held
                done += 1
            held, held_time = frame, time
        if held is None:
            raise InputError(f"{self._path}: none of its frames can be decoded.")
        starts = self._timeline.times
        if held_time < starts[wanted].max():
            self._footage.damaged = True
            self.duration = round(float(starts[starts > held_time].min()), 6)
        for _ in range(done, len(times)):
            yield held
