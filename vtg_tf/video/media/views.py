"""Turning a decoded frame into the picture that a backbone takes."""

import threading

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vtg_tf.video.backbones import View
from vtg_tf.video.media import _hdr, bars
from vtg_tf.video.media.mp4 import Display

BT709, _UNSPECIFIED = 1, 2  # Code points of ITU-T H.273.
_NOISE = 4.0  # Levels of 255.
# Threads share kept frames, and a frame's colour tags are changed while it is converted.
_CONVERTING = threading.RLock()


class Painter:
    """Makes upright RGB pictures of the frames of one video.

    Args:
        display: What the container hides, and whether frames hold two fields.
        tone_map: Whether HDR is mapped to SDR.
        box: The part of the upright frame that `picture` keeps: its left, top, right and bottom,
            as shares of the frame.
    """

    def __init__(
        self, display: Display, *, tone_map: bool = True, box: bars.Box = bars.WHOLE
    ) -> None:
        self._display = display
        self._tone_map = tone_map
        self._box = box
        self._reformatter = VideoReformatter()
        self._turns: list[Image.Transpose] | None = None
        self._frame: av.VideoFrame | None = None
        self._pictures: dict[View, np.ndarray] = {}

    def picture(self, frame: av.VideoFrame, view: View) -> np.ndarray:
        """`frame` as uint8 `[view.size, view.size, 3]`."""
        if frame is not self._frame:
            self._frame, self._pictures = frame, {}
        if view not in self._pictures:
            left, top, right, bottom = self._box
            needed = 2 * view.size / min(right - left, bottom - top)
            shrink = int(min(frame.width, frame.height) / needed) or 1
            one_field = self._display.is_interlaced and self._display.has_fields(frame)
            image = self._upright(frame, shrink=shrink, one_field=one_field)
            self._pictures[view] = _resize(bars.cropped(image, self._box), view)
        return self._pictures[view]

    def upright(self, frame: av.VideoFrame) -> Image.Image:
        """`frame` at its own size."""
        return self._upright(frame, shrink=1)

    def shown(self, frame: av.VideoFrame, side: int | None = None) -> Image.Image:
        """`frame` in a player's shape and colours. Its shorter side is at most `side`."""
        left, top, right, bottom = self._display.crop
        stretch, height = self._display.stretch, frame.height * (bottom - top)
        scale = min(1, side / min(frame.width * (right - left) * stretch, height)) if side else 1
        size = max(1, round(frame.width * scale * stretch)), max(1, round(frame.height * scale))
        with _CONVERTING:
            colorspace, is_large = frame.colorspace, frame.width >= 1280 or frame.height > 576
            if colorspace == _UNSPECIFIED and is_large and not _hdr.is_hdr(frame):
                frame.colorspace = BT709  # As players assume.
            try:
                if side:
                    return self._turned(frame, self._rgb(frame, size, resized=True))
                image = self.upright(frame)
            finally:
                frame.colorspace = colorspace
        is_sideways = Image.Transpose.TRANSPOSE in (self._turns or ())
        across, down = (1, stretch) if is_sideways else (stretch, 1)
        return image.resize((round(image.width * across), round(image.height * down)))

    def _upright(
        self, frame: av.VideoFrame, *, shrink: int, one_field: bool = False
    ) -> Image.Image:
        """Tone mapping is slow, so a frame that needs it is first made `shrink` times smaller."""
        rgb = self._rgb(frame, (frame.width // shrink, frame.height // shrink))
        return self._turned(frame, rgb[::2] if one_field else rgb)

    def _rgb(
        self, frame: av.VideoFrame, size: tuple[int, int], *, resized: bool = False
    ) -> np.ndarray:
        """It has `size` if it is `resized`, or is tone-mapped."""
        with _CONVERTING:
            if self._tone_map and _hdr.is_hdr(frame):
                return _hdr.tone_mapped(frame, self._reformatter, size)
            width, height = size if resized else (None, None)
            return self._reformatter.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()

    def _turned(self, frame: av.VideoFrame, rgb: np.ndarray) -> Image.Image:
        if self._turns is None:
            self._turns = _turns(frame)
        image = bars.cropped(Image.fromarray(rgb), self._display.crop)
        for turn in self._turns:
            image = image.transpose(turn)
        return image


def is_plain(picture: np.ndarray) -> bool:
    """Whether uint8 `[size, size, 3]` is of one colour, but for a little noise."""
    step = max(1, len(picture) // 56)
    return bool(picture[::step, ::step].std(axis=(0, 1)).max() < _NOISE)


def _turns(frame: av.VideoFrame) -> list[Image.Transpose]:
    """What a player does for the frame's display matrix, which holds rotation and mirroring."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    (a, b, _), (c, d, _), _ = np.frombuffer(matrix, np.int32).reshape(3, 3).tolist()
    sideways = abs(b) > abs(a)
    needed = {
        Image.Transpose.TRANSPOSE: sideways,
        Image.Transpose.FLIP_LEFT_RIGHT: (c if sideways else a) < 0,
        Image.Transpose.FLIP_TOP_BOTTOM: (b if sideways else d) < 0,
    }
    return [turn for turn in needed if needed[turn]]


def _resize(image: Image.Image, view: View) -> np.ndarray:
    """Resizes with Pillow, as the backbones' own preprocessing does."""
    left, top = ((1 - kept) / 2 * side for kept, side in zip(view.crop, image.size, strict=True))
    if view.square:
        left, top = ((side - min(image.size)) / 2 for side in image.size)
    box = (left, top, image.width - left, image.height - top)
    return np.asarray(image.resize((view.size, view.size), Image.Resampling[view.resample], box))
