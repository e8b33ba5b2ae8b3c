"""A video's sound between two times, sample for sample on the player's clock."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vtg_tf.video.media.container import open_container
from vtg_tf.video.media.timeline import Timeline, read_packets

SAMPLE_RATE = 48_000

_RUN_UP = 1.0  # Seconds. A codec needs the packets before the first that is heard.
_JITTER = SAMPLE_RATE // 50  # Samples. Timestamps are rounded, so a smaller slip is none.
_FADE = SAMPLE_RATE // 100  # Samples.


def has_sound(video: Path, timeline: Timeline) -> bool:
    """Whether `video` has sound for which there is a decoder."""
    if timeline.sound is None:
        return False
    with open_container(video) as container:
        return container.streams[timeline.sound].codec_context is not None


def sound_frames(
    video: Path, timeline: Timeline, span: tuple[float, float]
) -> Iterator[av.AudioFrame]:
    """Yields stereo frames that fill `span`, timed from its start. Gaps and damage are silent."""
    total, written = round((span[1] - span[0]) * SAMPLE_RATE), 0
    for time, samples in _decoded(video, timeline, span):
        place = round((time - span[0]) * SAMPLE_RATE)
        if written and abs(place - written) <= _JITTER:
            place = written
        yield from silence(written, min(place, total))
        written = max(written, min(place, total))
        if (samples := samples[:, written - place : max(total - place, 0)]).size:
            yield _frame(samples, written)
            written += samples.shape[1]
    yield from silence(written, total)


def _decoded(
    video: Path, timeline: Timeline, span: tuple[float, float]
) -> Iterator[tuple[float, np.ndarray]]:
    """Yields the second and the float32 `[2, samples]` of each piece in and just before `span`."""
    times = timeline.sound_times
    wanted = np.flatnonzero((span[0] - _RUN_UP <= times) & (times < span[1]))
    if timeline.sound is None or not wanted.size:
        return
    with open_container(video) as container:
        stream = container.streams[timeline.sound]
        assert isinstance(stream, av.AudioStream)
        assert stream.time_base
        packets = (p for p in read_packets(container) if p and p.stream_index == stream.index)
        kind, resampler = None, av.AudioResampler()
        for time, packet in zip(times[: wanted[-1] + 1].tolist(), packets, strict=False):
            if not span[0] - _RUN_UP <= time < span[1]:
                continue
            packet.pts = packet.dts = round(time / stream.time_base)
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                continue
            # The decoder moves a frame's time past any padding that it drops.
            if frames and frames[0].pts is not None:
                time = float(frames[0].pts * stream.time_base)
            for frame in frames:
                if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
                frame.pts = None
                for part in resampler.resample(frame):
                    yield time, part.to_ndarray()
                    time += part.samples / SAMPLE_RATE


def faded(frame: av.AudioFrame, total: int, *, rises: bool, falls: bool) -> av.AudioFrame:
    """One of `sound_frames`, which are `total` samples in all, with the ends of those softened."""
    first = frame.pts or 0
    places, gain = first + np.arange(frame.samples), np.ones(frame.samples)
    if rises:
        gain = np.minimum(gain, places / _FADE)
    if falls:
        gain = np.minimum(gain, (total - places) / _FADE)
    return frame if gain.min() == 1 else _frame(frame.to_ndarray() * gain.astype("f4"), first)


def silence(start: int, stop: int) -> Iterator[av.AudioFrame]:
    """Stereo frames that fill the samples from `start` to `stop`."""
    for first in range(start, stop, SAMPLE_RATE):
        yield _frame(np.zeros((2, min(SAMPLE_RATE, stop - first)), np.float32), first)


def _frame(samples: np.ndarray, first: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, first, Fraction(1, SAMPLE_RATE)
    return frame
