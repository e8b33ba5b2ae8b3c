"""Choosing a video's thumbnail: a sharp, well-lit frame that is neither a fade nor a title card."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image

from vtg_tf.errors import InputError
from vtg_tf.io.files import StrPath
from vtg_tf.video.media import bars
from vtg_tf.video.media.stills import frames_at, jpeg, pictures_at
from vtg_tf.video.media.timeline import Timeline, scan

__all__ = ["frame_jpeg", "thumbnail_jpeg"]

_SIDE = 320  # Pixels. A frame is judged at the size at which thumbnails are seen.
_NEARBY = np.arange(-4, 5) * 0.225  # Seconds from a still.
_SPREAD = 8  # Stills that are tried evenly through a span, when the given ones will not do.
_RANK_COST = 0.3  # Of each step down the list of stills. Twice the sharpness is worth 0.7.
_DARK, _BRIGHT, _DULL = 40, 225, 16  # Levels of 255: the mean's bounds, and the least deviation.
_BLANK = 4  # Levels of 255: the deviation of an empty slide, at most.
_BARE, _CARD = 0.8, 0.55  # The smooth share of a frame that shows nothing, and of a title card.
_LETTERING = 0.33  # The share of a title card's detail that lies in hard edges, at least.
_HARD = 48  # The Laplacian of such an edge.
_FADE = 1.12  # How much a fade changes the contrast from one nearby frame to the next, at least.
_SAME_PICTURE, _SAME_VIEW = 0.9, 0.6  # Correlations of layouts.
_SAME_SHOT = 0.6  # The share of their tones that nearby frames of one shot have in common.


class _Look(NamedTuple):
    """What is measured of a frame's grey levels, inside any black bars."""

    time: float
    light: float
    contrast: float
    sharpness: float
    is_card: bool
    tones: np.ndarray  # A histogram that sums to 1.
    layout: np.ndarray  # A tiny copy, with a mean of 0 and a length of 1.


class _Verdict(NamedTuple):
    """A frame as a thumbnail. The greater is the better."""

    is_photograph: bool  # It is steady and well lit, and no title card.
    is_steady: bool  # It is neither blank nor fading.
    merit: float
    time: float


def thumbnail_jpeg(
    video: StrPath, span: tuple[float, float], stills: Sequence[float] = ()
) -> bytes:
    """The frame at `thumbnail_time`, as a JPEG file's bytes."""
    return frame_jpeg(video, thumbnail_time(video, span, stills))


def frame_jpeg(video: StrPath, at: float) -> bytes:
    """The frame that is on screen `at` a second, as a JPEG file's bytes."""
    return jpeg(next(frames_at(video, [at])))


def thumbnail_time(
    video: StrPath, span: tuple[float, float], stills: Sequence[float] = ()
) -> float:
    """When the best frame for a thumbnail of `span` comes on screen.

    It is near one of `stills`, the times that show the subject, best first. If every frame there
    is dark, fading or a title card, the rest of the span is tried, and then the rest of the video.
    But where most of a video looks like a title card, as a lecture does, such a frame will do.
    """
    timeline = scan(video := Path(video))
    span, whole = (span[0], min(span[1], timeline.duration)), (0.0, timeline.duration)
    tries = [(stills, span), (_spread(span), span), (_spread(whole), whole)]
    best: _Verdict | None = None

    @functools.cache
    def is_slides() -> bool:
        looks = _looks(video, timeline, np.array(_spread(whole)))
        return 2 * sum(look.is_card for look in looks) >= len(looks)

    try:
        for times, within in tries:
            found = max(_judged(video, timeline, times, within), default=None)
            if found and (found.is_photograph or (found.is_steady and is_slides())):
                return found.time
            best = best or found  # In a night scene, the subject is still the best guide.
    except av.FFmpegError as error:
        raise InputError(f"{video}: its frames cannot be turned into RGB.") from error
    if best is None:
        raise InputError(f"{video}: none of its frames can be decoded.")
    return best.time


def _spread(span: tuple[float, float]) -> list[float]:
    """Times all through `span`, the most central first."""
    times = span[0] + (np.arange(_SPREAD) + 0.5) / _SPREAD * (span[1] - span[0])
    return sorted(times.tolist(), key=lambda time: abs(time - sum(span) / 2))


def _judged(
    video: Path, timeline: Timeline, stills: Sequence[float], span: tuple[float, float]
) -> Iterator[_Verdict]:
    """One for each frame near `stills`."""
    if not len(stills):
        return
    times = np.add.outer(stills, _NEARBY)
    looks = _looks(video, timeline, times.ravel())
    starts = [look.time for look in looks]
    for rank, nearby in enumerate(times if looks else ()):
        indices = np.maximum(np.searchsorted(starts, nearby, side="right") - 1, 0)
        group = [looks[index] for index in indices]
        still = group[len(group) // 2]
        for index, look in enumerate(group):
            is_same_shot = np.minimum(look.tones, still.tones).sum() > _SAME_SHOT
            is_alike = is_same_shot and look.layout @ still.layout > _SAME_VIEW
            if look is still or (is_alike and span[0] <= look.time < span[1]):
                beside = group[max(index - 1, 0) : index + 2]
                merit = np.log(look.sharpness + 1e-3) - (look.light / 128 - 1) ** 2
                is_steady = look.contrast > _BLANK and not any(_is_fade(look, x) for x in beside)
                is_lit = _DARK <= look.light <= _BRIGHT and look.contrast >= _DULL
                is_photograph = is_steady and is_lit and not look.is_card
                yield _Verdict(is_photograph, is_steady, merit - _RANK_COST * rank, look.time)


def _is_fade(one: _Look, other: _Look) -> bool:
    """Whether two frames differ in strength: as one picture, or on the way to black or to white."""
    weak, strong = sorted([one, other], key=lambda look: look.contrast)
    left = weak.contrast / (strong.contrast + 1e-6)
    toward = [(weak.light - end) / (strong.light - end) for end in (-1, 256)]
    is_plain_fade = any(abs(share - left) < 0.25 * (1 - left) for share in toward)
    return left < 1 / _FADE and (is_plain_fade or one.layout @ other.layout > _SAME_PICTURE)


def _looks(video: Path, timeline: Timeline, times: np.ndarray) -> list[_Look]:
    greys = {}
    for picture in pictures_at(video, timeline, times):
        greys[picture.time] = grey = picture.image.convert("L")
        grey.thumbnail((_SIDE, _SIDE))
    box = bars.find_picture(greys.values())
    return [_look(time, bars.cropped(grey, box)) for time, grey in greys.items()]


def _look(time: float, grey: Image.Image) -> _Look:
    levels = np.asarray(grey, np.float32)
    around = np.pad(levels, 1, mode="edge")
    beside = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
    laplacian = abs(beside - 4 * levels)
    layout = np.asarray(grey.resize((16, 16), Image.Resampling.BOX), np.float32).ravel()
    layout = layout - layout.mean()
    smooth = (laplacian <= 1).mean()
    is_lettered = laplacian[laplacian > _HARD].sum() > _LETTERING * laplacian.sum()
    return _Look(
        time=time,
        light=float(levels.mean()),
        contrast=float(levels.std()),
        sharpness=float(np.sqrt(laplacian).mean() ** 2),  # The root keeps lettering from winning.
        is_card=bool(smooth > (_CARD if is_lettered else _BARE)),
        tones=np.reshape(grey.histogram(), (8, -1)).sum(axis=1) / levels.size,
        layout=layout / (np.linalg.norm(layout) + 1e-6),
    )
