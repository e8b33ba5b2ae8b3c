"""A video that is already decoded: frames in memory."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import av
import numpy as np

from vtg_tf.errors import InputError, UsageError
from vtg_tf.video.media.timeline import Timeline


class Frames:
    """Frames at a steady rate, to give to a model in place of a file.

    Args:
        pictures: RGB, as `[frames, height, width, 3]` or as a list of arrays or of Pillow images.
            They are uint8, or floats from 0 to 1. Grey and RGBA will do too. Only the frames
            that are sampled are read, so it may be a memory map.
        fps: Frames a second.
        name: What the results are to call it.

    Example:
        vtg_tf.load().title(vtg_tf.Frames(array, fps=30))
    """

    def __init__(
        self, pictures: np.ndarray | Sequence[Any], fps: float, *, name: str = "frames"
    ) -> None:
        if not 0 < fps < math.inf:
            raise UsageError(f"fps must be above 0, not {fps}.")
        self._pictures, self._fps, self.name = pictures, float(fps), name

    def __str__(self) -> str:
        return self.name

    def timeline(self) -> Timeline:
        """When each frame is shown. Raises `InputError` if there are none."""
        if not (count := len(self._pictures)):
            raise InputError(f"{self}: there are no frames.")
        times, duration = np.arange(count) / self._fps, round(count / self._fps, 6)
        return Timeline(0, times, np.ones(count, bool), duration, reordered=False, damage=None)

    def rgb(self, index: int) -> np.ndarray:
        """One frame, as uint8 `[height, width, 3]`."""
        given = self._pictures[index]
        picture = np.asarray(given.convert("RGB") if hasattr(given, "convert") else given)
        shape = picture.shape
        if picture.ndim == 2 and shape[1] > 4:  # Any narrower is a line of one lone picture.
            picture = picture[..., None]
        if picture.ndim != 3 or picture.shape[2] not in (1, 3, 4) or not picture.size:
            raise InputError(
                f"{self}: a frame must be [height, width, 3], but frame {index} is {list(shape)}."
            )
        if picture.dtype.kind == "f" and 0 <= picture.min() <= picture.max() <= 1:
            picture = np.rint(picture * 255).astype(np.uint8)
        if picture.dtype != np.uint8:
            raise InputError(
                f"{self}: frames must be uint8, or floats from 0 to 1, but frame {index} is "
                f"{picture.dtype}."
            )
        return np.ascontiguousarray(np.broadcast_to(picture[..., :3], (*shape[:2], 3)))


class FrameReader:
    """Stands in for a `Decoder`."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self.damaged = False

    def frames(self, wanted: np.ndarray) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yields (seconds, frame) for the indices `wanted`."""
        times = self._frames.timeline().times
        for index in wanted.tolist():
            yield float(times[index]), av.VideoFrame.from_ndarray(self._frames.rgb(index), "rgb24")
