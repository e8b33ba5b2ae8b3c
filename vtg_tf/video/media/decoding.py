"""Decoding the frames that are wanted, and as few others as the codec allows."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.video.media._packets import read_packets
from vtg_tf.video.media.container import open_container
from vtg_tf.video.media.timeline import MAX_PIXELS, Timeline

# Up to this many pixels in all, skipping saves only milliseconds, and could hide damage.
_SMALL_VIDEO = 20_000_000
# These can check a packet's structure without decoding it.
_CHECKING_CODECS = ("h264", "hevc")


class Decoder:
    """Decodes one video from start to end, without seeking.

    Args:
        path: The file.
        timeline: Its timeline.
        checks: Whether the packets that are skipped are still checked for damage.

    Attributes:
        damaged: Whether a packet has failed to decode so far.
    """

    def __init__(self, path: Path, timeline: Timeline, *, checks: bool = False) -> None:
        if timeline.display.needs_dolby_vision:
            raise InputError(
                f"{path}: this kind of Dolby Vision (profile 5, or another with no HDR10, HLG or "
                "SDR layer) would come out green and purple. Use an HDR10 or SDR copy of it."
            )
        self._path = path
        self._timeline, self._checks = timeline, checks
        self.damaged = False

    def frames(self, wanted: np.ndarray) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yields (seconds, frame) in display order, for at least the packets `wanted`.

        If a wanted frame does not come, since it is damaged or a keyframe was not truly one,
        every frame from there on is yielded, so that the caller can take the nearest.
        """
        times = self._timeline.times
        latest = -1e-9
        if not self._timeline.reordered:
            due = np.unique(times[wanted])[::-1].tolist()
            for time, frame in self._decode(wanted):
                if due and time > due[-1]:
                    break
                if due and time == due[-1]:
                    latest = due.pop()
                    yield time, frame
            if not due:
                return
        for time, frame in self._decode(None):
            if time > latest:
                latest = time
                yield time, frame

    def _decode(self, wanted: np.ndarray | None) -> Iterator[tuple[float, av.VideoFrame]]:
        times = self._timeline.times
        index, delay = -1, None
        for frame in self._run_codec(wanted):
            self.damaged |= frame.is_corrupt
            if not self._timeline.reordered:
                index = -1 if frame.pts is None else frame.pts
            elif frame.dts is None:
                index += 1
            else:  # Frames come out a fixed number of packets late, which bridges lost ones.
                delay = frame.dts if delay is None else delay
                index = frame.dts - delay
            if 0 <= index < len(times):
                yield float(times[index]), frame

    def _run_codec(self, wanted: np.ndarray | None) -> Iterator[av.VideoFrame]:
        """Yields frames. `pts` is the index of their packet, `dts` of the one that let them out."""
        with open_container(self._path) as container:
            stream = container.streams[self._timeline.stream]
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.options = {"max_pixels": str(MAX_PIXELS)}  # The size can change on the way.
            pixels = len(self._timeline.times) * codec.width * codec.height
            skips = np.full(len(self._timeline.times), "DEFAULT")
            if pixels > _SMALL_VIDEO:
                codec.thread_type = "AUTO"
                if wanted is not None:
                    skips = plan_skips(self._timeline, wanted)
            can_skip = codec.name in _CHECKING_CODECS
            if not self._checks:
                skips = skips[: np.flatnonzero(skips != "ALL").max(initial=0) + 1]
            packets = (p for p in read_packets(container) if p and p.stream_index == stream.index)
            for index, (skip, packet) in enumerate(zip(skips, packets, strict=False)):
                if skip != "ALL" and index and skips[index - 1] == "ALL":  # Start as after a seek.
                    yield from self._send(codec, None)
                    codec.flush_buffers()
                # A keyframe may carry settings that later frames need.
                if skip == "ALL" and not (can_skip and (self._checks or packet.is_keyframe)):
                    continue
                if can_skip:
                    codec.skip_frame = skip
                packet.pts = packet.dts = index
                yield from self._send(codec, packet)
            yield from self._send(codec, None)

    def _send(self, codec: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return codec.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []


def plan_skips(timeline: Timeline, wanted: np.ndarray) -> np.ndarray:
    """FFmpeg's `skip_frame` for each packet, so that the packets `wanted` decode exactly.

    A wanted frame needs the reference frames from the keyframe before it ("NONREF" skips the
    others). From there to the next such keyframe, nothing is needed ("ALL").
    """
    starts = np.union1d([0], np.flatnonzero(timeline.keyframes))
    group = np.searchsorted(starts, wanted, side="right") - 1
    # In an open group of pictures, a frame shown before its keyframe leans on the group before.
    group -= (timeline.times[wanted] < timeline.times[starts[group]]) & (group > 0)
    skips = np.full(len(timeline.times), "ALL", "U7")
    for start, stop in dict(zip(starts[group], wanted, strict=True)).items():
        skips[start:stop] = "NONREF"
    skips[wanted] = "DEFAULT"
    return skips
