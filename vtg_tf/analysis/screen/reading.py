"""Reading a few of a video's frames, large lines first, at a cost that has a bound."""

import contextlib
import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from vtg_tf.analysis.screen import ocr
from vtg_tf.analysis.screen.cleaning import Reading, ScreenText, clean
from vtg_tf.errors import InputError
from vtg_tf.video import identity
from vtg_tf.video.cache import FeatureCache

_VERSION = 1  # Raise it when the same frames would give other readings, or `Reading` changes.

_Frames = Callable[[Sequence[float], float], Iterable[Image.Image]]

_GAP = 4.0  # Seconds between frames, in a short video.
_ENOUGH = 12  # Frames. From there on, their number grows as the root of the video's length.
_OPENING = (1.0, 3.0, 5.0)  # Seconds. A title card is brief.
_LONG, _SLACK = 256, 4.0  # Seconds. A longer video's frames may move so far to reach a keyframe.
_SMALLEST, _LARGEST = 0.03, 0.55  # A line's box, as a share of the frame's shorter side.
_WIDTH_A_FRAME = 800  # Pixels for the recogniser, which is about 40 letters.
_LATER_LINE = 0.85  # A frame's next line counts as so much smaller, so that each frame has a turn.
_SAME_PLACE, _SAME_PICTURE = 0.025, 0.9  # A share of the frame, and a correlation.


@dataclasses.dataclass
class _Line:
    """A line that is yet to be read, and the times of the frames that show it unchanged."""

    box: ocr.Box
    height: float
    picture: Image.Image
    priority: float
    times: list[float]


def screen_text(
    frames: _Frames, duration: float, file: Path | None, cache: FeatureCache | None
) -> tuple[ScreenText, ...]:
    """What is written in a video. `frames` is `Video.frames`."""
    times, stamp = times_to_read(duration), file and identity.stamp(file)
    key = ["screen", _VERSION, cache.digest(file), times] if cache and file and stamp else None
    if cache and key and (stored := cache.get(key)):
        readings = [Reading(time, ocr.Box(*box), *rest) for time, box, *rest in json.loads(stored)]
    else:
        readings = _read(frames, times)
        if cache and file and key and identity.stamp(file) == stamp:
            cache.put(key, json.dumps(readings).encode())
    return clean(readings, times, duration)


def times_to_read(duration: float) -> list[float]:
    """Odd seconds, as the first pass keeps those frames.

    >>> times_to_read(13), [len(times_to_read(60 * minutes)) for minutes in (1, 10, 60)]
    ([1.0, 3.0, 5.0, 7.0, 11.0], [14, 27, 63])
    """
    count = max(1, int(min(duration / _GAP, max(_ENOUGH, duration**0.5))))
    spread = (np.arange(count) + 0.5) * duration / count // 2 * 2 + 1
    return sorted({x for x in (*_OPENING, *spread.tolist()) if x < duration}) or [duration / 2]


def _read(frames: _Frames, times: Sequence[float]) -> list[Reading]:
    """The lines in the frames at `times`. It stops if a sample of those frames has none."""
    lines: list[_Line] = []
    slack = _SLACK if times[-1] > _LONG else 0.0
    _look(lines, frames, times[:3], 0.0)
    _look(lines, frames, times[4::3], slack)
    if not lines:
        return []
    _look(lines, frames, [time for time in times[3:] if time not in times[4::3]], slack)
    readings, budget = [], _WIDTH_A_FRAME * max(len(times), _ENOUGH)
    for line in sorted(lines, key=lambda line: -line.priority):
        if line.picture.width <= budget:
            budget -= line.picture.width
            text, confidence = ocr.recognize(line.picture)
            readings += [Reading(x, line.box, line.height, text, confidence) for x in line.times]
    return sorted(readings, key=lambda each: (each.time, each.box.top, each.box.left))


def _look(lines: list[_Line], frames: _Frames, times: Sequence[float], slack: float) -> None:
    with contextlib.suppress(InputError):  # The first pass has warned of the damage.
        for time, frame in zip(times, frames(times, slack) if times else (), strict=False):
            _collect(lines, time, frame)


def _collect(lines: list[_Line], time: float, frame: Image.Image) -> None:
    scale, spent = frame.height / min(frame.size), 0
    found = (((box.bottom - box.top) * scale, box) for box in ocr.detect(frame))
    legible = sorted((each for each in found if _SMALLEST <= each[0] <= _LARGEST), reverse=True)
    for rank, (height, box) in enumerate(legible):
        if spent > _ENOUGH * _WIDTH_A_FRAME:
            return
        near = (x for x in lines if math.dist(x.box, box) < _SAME_PLACE)
        if same := next((x for x in near if _is_alike(x.picture, ocr.crop(frame, x.box))), None):
            same.times.append(time)
        else:
            lines.append(
                _Line(box, height, ocr.crop(frame, box), height * _LATER_LINE**rank, [time])
            )
            spent += lines[-1].picture.width


def _is_alike(one: Image.Image, other: Image.Image) -> bool:
    a, b = (np.asarray(x.convert("L").reduce(2), np.float32).ravel() for x in (one, other))
    a, b = a - a.mean(), b - b.mean()
    return bool(a @ b > _SAME_PICTURE * np.linalg.norm(a) * np.linalg.norm(b))
