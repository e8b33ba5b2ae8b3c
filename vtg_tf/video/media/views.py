"""Turning a decoded frame into the picture that a backbone takes."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vtg_tf.video.backbones import View
from vtg_tf.video.media import _hdr, bars
from vtg_tf.video.media.mp4 import Display

_NOISE = 4.0  # Levels of 255.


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

    @property
    def is_sideways(self) -> bool:
        """Whether the frames so far had their width and height swapped."""
        return Image.Transpose.TRANSPOSE in (self._turns or ())

    def _upright(
        self, frame: av.VideoFrame, *, shrink: int, one_field: bool = False
    ) -> Image.Image:
        """Tone mapping is slow, so a frame that needs it is first made `shrink` times smaller."""
        if self._turns is None:
            self._turns = _turns(frame)
        if self._tone_map and _hdr.is_hdr(frame):
            size = frame.width // shrink, frame.height // shrink
            rgb = _hdr.tone_mapped(frame, self._reformatter, size)
        else:
            rgb = self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        image = bars.cropped(Image.fromarray(rgb[::2] if one_field else rgb), self._display.crop)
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
