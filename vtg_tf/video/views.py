"""Turning a decoded frame into the picture that a backbone takes."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vtg_tf.video.backbones import View

_NOISE = 4.0  # Levels of 255.


class Painter:
    """Makes upright RGB pictures of the frames of one video."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()
        self._turns: list[Image.Transpose] | None = None
        self._frame: av.VideoFrame | None = None
        self._pictures: dict[View, np.ndarray] = {}

    def picture(self, frame: av.VideoFrame, view: View) -> np.ndarray:
        """`frame` as uint8 `[view.size, view.size, 3]`."""
        if frame is not self._frame:
            self._frame, self._pictures = frame, {}
        if view not in self._pictures:
            self._pictures[view] = _resize(self.upright(frame), view)
        return self._pictures[view]

    def upright(self, frame: av.VideoFrame) -> Image.Image:
        """`frame` at its own size."""
        if self._turns is None:
            self._turns = _turns(frame)
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1)
        image = Image.fromarray(rgb.to_ndarray())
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
    box = (left, top, image.width - left, image.height - top)
    return np.asarray(image.resize((view.size, view.size), Image.Resampling[view.resample], box))
