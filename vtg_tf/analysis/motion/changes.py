"""How a video's picture changes from frame to frame, from tiny copies of the frames."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vtg_tf.analysis.motion.kept import kept
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError
from vtg_tf.video.frames import FrameReader, Frames
from vtg_tf.video.media.decoding import Decoder
from vtg_tf.video.media.timeline import Timeline, scan

_VERSION = 1  # Raise it when a video gives other results.
_SIDE = 64  # Pixels.
_NOISE = 6  # Levels of 255, by which compression can change a pixel of such a copy.
_PROBES, _PROBE_SECONDS = 8, 0.4
_MOVING_PROBES = 3  # A slide may change during one or two.


def has_motion(video: Video) -> bool:
    """Whether its picture moves, unlike a slideshow or a still. Features have none."""
    if (source := video.source) is None or video.blank or not video.motion:
        return False
    return bool(kept(video, [("moves", _VERSION)], lambda _: [np.array(_moves(source))])[0])


def _moves(source: Path | Frames) -> bool:
    """Compares pairs of close frames. A pair starts at a keyframe if it can, which is cheap."""
    timeline = source.timeline() if isinstance(source, Frames) else scan(source)
    shown, part = timeline.shown, timeline.duration / _PROBES
    times = timeline.times[shown]
    keyframes = np.append(times[timeline.keyframes[shown]], np.inf)
    edges = np.arange(_PROBES) * part
    starts = keyframes[np.searchsorted(keyframes, edges)]
    starts = np.where(starts < edges + part, starts, edges)
    firsts = np.unique(np.searchsorted(times, starts).clip(max=len(times) - 1))
    seconds = np.searchsorted(times, times[firsts] + min(_PROBE_SECONDS, part), side="right") - 1
    pairs = {times[b]: times[a] for a, b in zip(firsts, seconds, strict=True) if b > a}
    greys, moving = {}, 0
    wanted = np.unique(shown[np.append(firsts, seconds)])
    for time, grey in _greys(source, timeline, wanted) if pairs else ():
        if time in pairs.values():
            greys[time] = grey
        if pairs.get(time) in greys:
            moving += bool((abs(grey - greys[pairs[time]]) > _NOISE).any())
        if moving == _MOVING_PROBES:
            return True
    return False


def _greys(
    source: Path | Frames, timeline: Timeline, wanted: np.ndarray
) -> Iterator[tuple[float, np.ndarray]]:
    """Seconds, and float32 `[_SIDE, _SIDE]` levels of 255, for at least the packets `wanted`."""
    reader = FrameReader(source) if isinstance(source, Frames) else Decoder(source, timeline)
    shrink = VideoReformatter().reformat
    try:
        for time, frame in reader.frames(wanted):
            small = shrink(frame, _SIDE, _SIDE, "gray", interpolation="AREA", threads=1)
            yield time, small.to_ndarray().astype(np.float32)
    except av.FFmpegError as error:
        raise InputError(f"{source}: its frames cannot be turned into RGB.") from error
