"""How a video's picture changes from step to step: its motion, and its cuts."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from vtg_tf.analysis.motion.kept import kept
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.video.footage import SMALL_RATE
from vtg_tf.video.frames import Frames
from vtg_tf.video.media.timeline import scan

STEP = 1 / SMALL_RATE
"""Seconds. Step n leads from the frame at n times this to the next."""

SHORT = 256.0
"""Seconds. Up to this length, the frames are at hand, and all of a video is measured."""

_VERSION = 2  # Raise it when a video gives other results.
_SIDE = 64  # Pixels, of the copies that are compared.
_SHORT_BLOCK, _LONG_BLOCK = 256, 16  # Steps that are measured, and kept, together.
_NOISE = 6  # Levels of 255, by which compression can change a pixel of such a copy.
_MOVEMENT = 6  # Steps in a row that change. A slide's transition is over sooner.
_ACTION = 11  # Levels of 255, in a usual step. A speaker makes up to 9.
_CUT = 12  # Levels of 255: the least mean change.
_CUT_SHARE = 0.25  # Of the pixels, or of the colours, that a cut changes at least.
_SPIKE = 2.5  # A cut changes so many times more than the steps round it do.
_NEARBY = 3  # Steps on each side.


class Changes(NamedTuple):
    """A run of steps.

    Attributes:
        first: The number of the first step.
        motion: `[steps]`: the mean change of a pixel, in levels of 255.
        is_cut: `[steps]`: whether another shot starts.
        moves: Whether anything moves, as against slides that only follow one another.
    """

    first: int
    motion: np.ndarray
    is_cut: np.ndarray
    moves: bool


def has_motion(video: Video) -> bool:
    """Whether its picture moves, unlike a slideshow or a still. Features have none."""
    if video.source is None or video.blank or not video.motion:
        return False
    spans = _probes(video) if video.duration > SHORT else [(0.0, video.duration)]
    return any(changes(video, span).moves for span in spans)


def is_action(video: Video) -> bool:
    """Whether its picture keeps moving far more than that of someone who talks to the camera."""
    if video.source is None or not video.motion:
        return False
    return all(np.median(changes(video, span).motion) > _ACTION for span in _probes(video))


def changes(video: Video, span: Span) -> Changes:
    """The steps of `span`, and maybe a few round it. `video` must have frames."""
    size = _SHORT_BLOCK if video.duration <= SHORT else _LONG_BLOCK
    count = math.ceil(video.duration / STEP)
    first = min(max(0, int(span[0] / STEP)), count - 1) // size * size
    starts = range(first, min(max(math.ceil(span[1] / STEP), first + 1), count), size)

    def measure(indices: list[int]) -> list[np.ndarray]:
        blocks = [range(starts[n], min(starts[n] + size, count) + 1) for n in indices]
        steps = sorted({step for block in blocks for step in block})
        tiny: dict[int, np.ndarray] = {}
        for at in range(0, len(steps), _SHORT_BLOCK + 1):
            part = steps[at : at + _SHORT_BLOCK + 1]
            frames = video.small_frames([step * STEP for step in part])
            tiny.update(zip(part, map(_tiny, frames), strict=True))
        return [_differences([tiny[step] for step in block]) for block in blocks]

    keys = [("changes", _VERSION, start, size) for start in starts]
    motion, changed, colours = np.concatenate(kept(video, keys, measure)).T
    is_cut = (changed > _CUT_SHARE) & (is_spike(motion, _CUT) | is_spike(colours, _CUT_SHARE))
    return Changes(first, motion, is_cut, _moves(changed > 0))


def is_spike(values: np.ndarray, least: float) -> np.ndarray:
    """Which of `values` are above `least`, and far above those round them."""
    around = sliding_window_view(np.pad(values, _NEARBY, "reflect"), 2 * _NEARBY + 1)
    usual = np.median(np.delete(around, _NEARBY, axis=1), axis=1)
    return (values > least) & (values > _SPIKE * usual)


def cut_time(video: Video, step: int) -> float:
    """When the first frame of the shot that starts in `step` comes on screen."""
    source = video.source
    assert source is not None

    def find(_: list[int]) -> list[np.ndarray]:
        timeline = source.timeline() if isinstance(source, Frames) else scan(source)
        times = timeline.times[timeline.shown]
        first, last = np.searchsorted(times, [step * STEP - 1e-3, (step + 1) * STEP - 1e-3])
        first -= bool(first and (first == len(times) or times[first] > step * STEP + 0.045))
        packets = timeline.shown[first : last + 1]
        times, keyframes = timeline.times[packets], timeline.keyframes[packets][1:]
        if len(times) < 2:
            return [np.array((step + 1) * STEP)]
        if isinstance(source, Path) and keyframes.sum() == 1:  # Encoders put one at a cut.
            return [times[1:][keyframes].squeeze()]
        tiny = [_tiny(np.asarray(frame)) for frame in video.frames(times.tolist())]
        return [np.array(times[1 + _differences(tiny)[:, 0].argmax()])]

    return float(kept(video, [("cut", _VERSION, step)], find)[0])


def _probes(video: Video) -> list[Span]:
    size = _LONG_BLOCK * STEP
    starts = [share * video.duration // size * size for share in (0.5, 0.25, 0.75)]
    return [(start, start + size) for start in starts]


def _moves(is_moving: np.ndarray) -> bool:
    longest_run = np.convolve(is_moving, np.ones(_MOVEMENT)).max()
    return bool(is_moving.mean() > 0.5 or longest_run == _MOVEMENT)


def _tiny(frame: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(frame).resize((_SIDE, _SIDE), Image.Resampling.BOX))


def _differences(frames: list[np.ndarray]) -> np.ndarray:
    """`[frames - 1, 3]`: the mean change, and the shares of pixels and of colours that change."""
    pixels = np.reshape(frames, (len(frames), -1, 3))
    change = abs(np.diff(pixels.astype(np.int16), axis=0)).mean(axis=2, dtype=np.float32)
    counts = np.array([np.bincount((each >> 6) @ [16, 4, 1], minlength=64) for each in pixels])
    colours = abs(np.diff(counts, axis=0)).sum(axis=1) / (2 * _SIDE * _SIDE)
    return np.array([change.mean(axis=1), (change > _NOISE).mean(axis=1), colours], np.float32).T
