"""Draws fireworks.mp4, the README's first video: `python examples/draw_fireworks.py OUT.mp4`."""

import sys
from collections.abc import Iterator

import av
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

_WIDTH, _HEIGHT, _SHORE = 480, 270, 215
_RATE, _SECONDS = 15, 16
_FIRST_BURST, _LAST_BURST, _BURSTS = 2.5, 12.5, 26
_RISE, _GLOW = 0.9, 2.4  # Seconds before a burst, and after it.
_COLOURS = [(255, 190, 90), (255, 70, 60), (90, 255, 130), (120, 150, 255), (255, 110, 230)]


class Rocket:
    """A shell that rises, bursts into a sphere of sparks, and fades as they fall."""

    def __init__(self, bursts_at: float, rng: np.random.Generator) -> None:
        self._bursts_at = bursts_at
        self._centre = rng.uniform((70, 50), (_WIDTH - 70, 115))
        self._colour = np.array(_COLOURS[rng.integers(len(_COLOURS))])
        directions = rng.normal(size=(170, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        self._reach = directions[:, :2] * rng.uniform(50, 90)

    def draw(self, pen: ImageDraw.ImageDraw, time: float) -> None:
        age = time - self._bursts_at
        if -_RISE < age < 0:
            x, y = (
                self._centre[0],
                self._centre[1] + (_SHORE - self._centre[1]) * (age / _RISE) ** 2,
            )
            pen.line([2 * x, 2 * y, 2 * x, 2 * y + 24], fill=(230, 170, 100), width=2)
        elif 0 <= age < _GLOW:
            trail = np.linspace(max(0.0, age - 0.9), age, 7)
            for step in range(1, len(trail)):
                heat = step / (len(trail) - 1)
                light = (self._colour + 110 * heat**4) * heat * (1 - (age / _GLOW) ** 2)
                fill = tuple(int(part) for part in light.clip(0, 255))
                ends = np.hstack([self._sparks(trail[step - 1]), self._sparks(trail[step])])
                for line in (2 * ends).tolist():
                    pen.line(line, fill=fill, width=2)

    def _sparks(self, age: float) -> np.ndarray:
        return self._centre + self._reach * (1 - np.exp(-2.2 * age)) + (0, 6 * age**2)


def frames(rng: np.random.Generator) -> Iterator[Image.Image]:
    """A town by the water at night, and a display above it."""
    rockets = [Rocket(at, rng) for at in np.linspace(_FIRST_BURST, _LAST_BURST, _BURSTS)]
    town = _town(rng)
    dusk = np.linspace((2, 3, 12), (20, 18, 42), _HEIGHT).astype(np.uint8)
    sky = Image.fromarray(np.repeat(dusk[:, None], _WIDTH, axis=1))
    for time in np.arange(_RATE * _SECONDS) / _RATE:
        sparks = Image.new("RGB", (2 * _WIDTH, 2 * _HEIGHT))  # Twice the size, for smooth lines.
        for rocket in rockets:
            rocket.draw(ImageDraw.Draw(sparks), time)
        sparks = sparks.reduce(2)
        halo = sparks.filter(ImageFilter.GaussianBlur(9))
        frame = ImageChops.add(ImageChops.add(sky, halo), sparks)
        frame.paste(town, mask=town)
        water = frame.crop((0, 0, _WIDTH, _SHORE)).resize((_WIDTH, _HEIGHT - _SHORE))
        water = water.transpose(Image.Transpose.FLIP_TOP_BOTTOM).filter(ImageFilter.BoxBlur((3, 1)))
        frame.paste(water.point(lambda level: level * 0.6), (0, _SHORE))
        yield frame


def _town(rng: np.random.Generator) -> Image.Image:
    town = Image.new("RGBA", (_WIDTH, _HEIGHT))
    pen = ImageDraw.Draw(town)
    for left in range(0, _WIDTH, 12):
        top = _SHORE - int(rng.integers(6, 30))
        pen.rectangle((left, top, left + 11, _SHORE), fill=(4, 4, 9))
        for x, y in rng.integers((left + 1, top + 2), (left + 11, _SHORE), (6, 2)).tolist():
            pen.point((x, y), fill=(255, 210, 130))
    return town


def main(path: str) -> None:
    with av.open(path, "w") as container:
        options = {"crf": "30", "preset": "slow"}
        stream = container.add_stream(
            "libx264", _RATE, options, width=_WIDTH, height=_HEIGHT, pix_fmt="yuv420p"
        )
        for frame in frames(np.random.default_rng(0)):
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
