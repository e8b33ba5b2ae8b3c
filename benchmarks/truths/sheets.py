"""Contact sheets: evenly spaced frames with their times, large enough to read a slide."""

import bisect
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from vtg_tf.video.media.stills import frames_at
from vtg_tf.video.media.timeline import scan

_FRAMES = 12  # Of the shortest videos. As many are added for passing each of
_LONGER = (8, 120)  # these seconds.
_ON_A_PAGE = 6  # A model is shown a larger page at a smaller scale.
_PIXELS = 640 * 360  # Of a frame, at most.
_WIDTH, _LABEL, _GAP = 1400, 26, 6


def contact_sheets(video: Path) -> Iterator[Image.Image]:
    """The pages, in order."""
    duration = scan(video).duration
    count = _FRAMES * (1 + bisect.bisect_left(_LONGER, duration))
    times = [(number + 0.5) * duration / count for number in range(count)]
    frames = list(zip(times, map(shrunk, frames_at(video, times)), strict=True))
    for first in range(0, count, _ON_A_PAGE):
        yield _page(frames[first : first + _ON_A_PAGE])


def shrunk(frame: Image.Image) -> Image.Image:
    """At the size at which a judge is shown a frame."""
    scale = min(1, (_PIXELS / (frame.width * frame.height)) ** 0.5)
    return frame.resize((max(1, int(frame.width * scale)), max(1, int(frame.height * scale))))


def _page(frames: list[tuple[float, Image.Image]]) -> Image.Image:
    width = max(frame.width for _, frame in frames) + _GAP
    height = max(frame.height for _, frame in frames) + _LABEL
    columns = min(3, max(1, _WIDTH // width))
    page = Image.new("RGB", (columns * width, _ON_A_PAGE // columns * height), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(_LABEL - _GAP)
    for number, (time, frame) in enumerate(frames):
        left, top = number % columns * width, number // columns * height
        draw.text((left + 2, top + 2), f"{time:.1f} s", "black", font)
        page.paste(frame, (left, top + _LABEL))
    return page
