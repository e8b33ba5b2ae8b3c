"""Finding the moment in the picture: the subject chooses the shot, and motion the time in it."""

import itertools
import math

import numpy as np

from vtg_tf.analysis.highlights.rows import Rows
from vtg_tf.analysis.motion.changes import STEP, changes, cut_time, is_spike
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span

SHORTEST, LONGEST = 3.0, 15.0
"""Seconds. An event's highlight is no shorter if there is room, and no longer."""

_CONTEXT = 10.0  # Seconds on each side that a step is judged among.
_STILL = 1.0  # Levels of 255. Motion below this is little more than noise.
_HEIGHT = 2 / 3  # Of its peak. Above this, an event goes on.
_LEAD = 0.5  # Seconds that are shown before an event, and after it.
_REACH = 3.0  # Seconds that an end may move, to fall on a cut.
_OTHER_SCENE = 0.15  # The least distance between rows that are of different shots.


class Salience:
    """How much each step of `stretch` is worth showing. Without frames, the rows alone decide.

    Attributes:
        values: `[steps]`, for the whole video. Outside `stretch` they are 0.
    """

    def __init__(self, video: Video, rows: Rows, stretch: Span) -> None:
        count = math.ceil(video.duration / STEP)
        subject = rows.curve[rows.at((np.arange(count) + 0.5) * STEP)]
        subject = subject * _smoothed(subject)  # A lone row that matches is often a mistake.
        self._video, self.values = video, np.zeros(count)
        self._has_frames = bool(video.source and video.motion)
        first, last = max(0, int(stretch[0] / STEP)), math.ceil(stretch[1] / STEP)
        self.values[first:last] = subject[first:last]
        if not self._has_frames:
            self._cuts = (np.flatnonzero(_row_cuts(rows)) + 1) / rows.rate
            return
        first, motion, is_cut, moves = changes(video, stretch)
        self._cuts = (first + np.flatnonzero(is_cut) + 1) * STEP
        if moves:
            self.values[:] = 0
            for before, after in itertools.pairwise([-1, *np.flatnonzero(is_cut), len(motion)]):
                shot = slice(first + before + 1, first + after)
                if shot.start < shot.stop:
                    self.values[shot] = _in_shot(motion[before + 1 : after], subject[shot])

    def event(self, peak: Span, within: Span, longest: float) -> Span:
        """The event round `peak`: it lasts while the salience stays, on balance, near its height.

        Each end then moves to a cut, if one is near.
        """
        first = min(int(peak[0] / STEP), len(self.values) - 1)
        last = max(first + 1, round(peak[1] / STEP))
        excess = self.values - self.values[first:last].mean() * _HEIGHT
        steps = max(0, int((longest - 2 * _LEAD) / STEP) - (last - first))
        before, after = (
            np.r_[0, np.cumsum(side[:steps])] for side in (excess[:first][::-1], excess[last:])
        )
        is_allowed = np.add.outer(np.arange(len(before)), np.arange(len(after))) <= steps
        gains = np.where(is_allowed, np.add.outer(before, after), -np.inf)
        back, on = divmod(int(gains.argmax()), len(after))
        start = max((first - back) * STEP - _LEAD, within[0], peak[1] - longest)
        end = min((last + on) * STEP + _LEAD, within[1], start + longest)
        return self._on_cuts((start, end), peak, within, longest)

    def _on_cuts(self, span: Span, peak: Span, within: Span, longest: float) -> Span:
        """The nearest span that keeps most of `peak`. Missing a cut costs as much as `_REACH`."""
        cuts = self._cuts[(within[0] <= self._cuts) & (self._cuts <= within[1])].tolist()
        middle, shortest = sum(peak) / 2, min(SHORTEST, span[1] - span[0])
        starts, ends = (
            {own: _REACH} | {cut: abs(cut - own) for cut in cuts if abs(cut - own) <= longest}
            for own in span
        )
        _, start, end = min(
            (starts[start] + ends[end], start, end)
            for start, end in itertools.product(starts, ends)
            if (start, end) == span or (start < middle < end and shortest <= end - start <= longest)
        )
        start, end = (self._exact(time) if time in cuts else time for time in (start, end))
        return max(start, within[0]), min(end, within[1])

    def _exact(self, cut: float) -> float:
        if not self._has_frames:
            return cut
        return math.floor(cut_time(self._video, round(cut / STEP) - 1) * 1000 + 1e-6) / 1000


def _in_shot(motion: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """Motion, against the shot's usual amount, weighted by the subject and by where it comes.

    Whoever films or trims an event leaves time before it and after it. So motion counts for less
    towards the ends of a shot, where it is more often the camera's.
    """
    from_end = np.minimum(steps := np.arange(len(motion)) + 0.5, steps[::-1])
    taper = 1 - (1 - np.minimum(from_end / min(len(motion) / 2, _CONTEXT / STEP), 1)) ** 2
    return taper * motion / (motion.mean() + _STILL) * _smoothed(subject)


def _smoothed(values: np.ndarray) -> np.ndarray:
    """The mean over `2 * _CONTEXT` seconds, which are moved to lie inside `values`."""
    size = min(len(values), int(2 * _CONTEXT / STEP))
    means = np.convolve(values, np.ones(size) / size, "valid")
    return np.pad(means, ((size - 1) // 2, size // 2), "edge")


def _row_cuts(rows: Rows) -> np.ndarray:
    return is_spike(rows.distances, _OTHER_SCENE) if len(rows.distances) else rows.distances
