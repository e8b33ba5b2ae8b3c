"""Finding the black bars round a video's picture.

Darkness alone is no bar. Bars are black in every frame, come in pairs, and end in a straight edge.
"""

from collections.abc import Iterable

import numpy as np
from PIL import Image

Box = tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the frame.
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

_BLACK = 17  # Levels of 255. Bars are at 16 where video's range was once taken for the full one.
_LIT = 8  # Levels above the bars' own.
_CLEAR_STEP = 32  # Levels. A bar is wider than its fellow only if it ends in such a step.
_THINNEST = 0.01  # Of the frame's side.
_LEAST_KEPT = 0.2  # Of a side. A phone's 9:21 picture keeps 0.24 of a 16:9 frame.
_LEAST_KEPT_OF_BOTH = 0.45  # Of one side or the other.
_MARKS = 0.15  # The share of a bar that logos and subtitles may cover.


def find_picture(frames: Iterable[Image.Image]) -> Box:
    """Where the picture is in all of `frames`. It stops reading once there can be no bars."""
    peak = None  # The brightest that each pixel has been.
    for frame in frames:
        grey = frame.convert("L")
        if peak is None:
            peak = np.asarray(grey)
        else:
            peak = np.maximum(peak, np.asarray(grey.resize((peak.shape[1], peak.shape[0]))))
        if not _has_black_ends(peak) and not _has_black_ends(peak.T):
            return WHOLE
    if peak is None:
        return WHOLE
    height, width = peak.shape
    top, bottom = _between_bars(peak)
    left, right = _between_bars(peak[top:bottom].T)
    if (top, bottom) == (0, height):  # The bars at the sides may have hidden the edges.
        top, bottom = _between_bars(peak[:, left:right])
    kept = max((right - left) / width, (bottom - top) / height)
    if kept < _LEAST_KEPT_OF_BOTH or (kept < 1 and peak[top:bottom, left:right].std() < _LIT):
        return WHOLE  # A small or a plain shape, with black all round, is a light in the dark.
    return left / width, top / height, right / width, bottom / height


def cropped(image: Image.Image, box: Box) -> Image.Image:
    """The part of `image` that is in `box`."""
    if box == WHOLE:
        return image
    left, top, right, bottom = (
        round(share * side) for share, side in zip(box, image.size * 2, strict=True)
    )
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _has_black_ends(lines: np.ndarray) -> bool:
    return bool(np.median(lines[[0, -1]], axis=1).max() <= _BLACK)


def _between_bars(lines: np.ndarray) -> tuple[int, int]:
    """The first of `lines`, `[lines, pixels]`, after one bar, and the first of the other."""
    count = len(lines)
    if not _has_black_ends(lines):
        return 0, count
    bars = _bar(lines), _bar(lines[::-1])
    narrower, step = min(bars)
    if not step:
        return 0, count
    # A picture that is dark along one edge is taken to be centred.
    before, after = (width if step >= _CLEAR_STEP else narrower for width, step in bars)
    if min(before, after) < max(2, _THINNEST * count) or before + after > (1 - _LEAST_KEPT) * count:
        return 0, count
    return before, count - after


def _bar(lines: np.ndarray) -> tuple[int, float]:
    """How many of `lines` are mostly black, and the step of a straight edge after them, or 0."""
    levels = np.median(lines, axis=1)
    black = levels[0]
    lit = lines > black + _LIT
    if not (mostly_lit := levels > black + _LIT).any():
        return len(lines), 0.0
    first, blur = int(mostly_lit.argmax()), max(3, len(lines) // 100)
    near = levels[first : first + blur + 1]  # Scaling and compression smear an edge.
    edge = first + int((near - black >= (near.max() - black) / 2).argmax())
    outside = max(edge - blur, 1)
    sharp = lit[outside - 1].mean() < _MARKS and levels[outside - 1] <= black + _LIT / 2
    return edge, float(near.max() - black) if sharp and lit[:outside].mean() < _MARKS else 0.0
