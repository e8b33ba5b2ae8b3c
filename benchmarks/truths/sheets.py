"""Contact sheets: evenly spaced frames with their times, large enough to read a slide."""

import bisect
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from vtg_tf.video.media.stills import frames_at
from vtg_tf.video.media.timeline import scan

_FRAMES = 12  # On a page.
_MORE_PAGES = (8, 120)  # A video that is longer than each of these seconds gets another page.
_PIXELS = 640 * 360  # Of a frame, at most.
_WIDTH, _LABEL, _GAP = 2000, 26, 6


def save_sheets(video: Path, folder: Path) -> list[Path]:
    """Writes NAME-1.png, NAME-2.png and so on, unless they are there, and returns them."""
    duration = scan(video).duration
    count = 1 + bisect.bisect_left(_MORE_PAGES, duration)
    files = [folder / f"{video.stem}-{number + 1}.png" for number in range(count)]
    if not all(file.exists() for file in files):
        folder.mkdir(parents=True, exist_ok=True)
        times = [(n + 0.5) * duration / (count * _FRAMES) for n in range(count * _FRAMES)]
        frames = list(zip(times, map(shrunk, frames_at(video, times)), strict=True))
        for number, file in enumerate(files):
            _page(frames[number * _FRAMES :][:_FRAMES]).save(file, compress_level=1)
    return files


def shrunk(frame: Image.Image) -> Image.Image:
    """At the size at which a judge is shown a frame."""
    scale = min(1, (_PIXELS / (frame.width * frame.height)) ** 0.5)
    return frame.resize((max(1, int(frame.width * scale)), max(1, int(frame.height * scale))))


def _page(frames: list[tuple[float, Image.Image]]) -> Image.Image:
    width = max(frame.width for _, frame in frames) + _GAP
    height = max(frame.height for _, frame in frames) + _LABEL
    columns = next(n for n in (4, 3, 2, 1) if n * width <= _WIDTH or n == 1)
    page = Image.new("RGB", (columns * width, _FRAMES // columns * height), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(_LABEL - _GAP)
    for number, (time, frame) in enumerate(frames):
        left, top = number % columns * width, number // columns * height
        draw.text((left + 2, top + 2), f"{time:.1f} s", "black", font)
        page.paste(frame, (left, top + _LABEL))
    return page
