"""Encoding spans of a video with X-CLIP, and matching sentences against them."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from vtg_tf.analysis.motion.kept import kept
from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Span
from vtg_tf.video.backbones.catalog import XCLIP_VIEW
from vtg_tf.video.footage import SMALL_RATE
from vtg_tf.video.media import bars

if TYPE_CHECKING:
    from vtg_tf.video.backbones.xclip_quantized import Xclip

_VERSION = 2  # Raise it when a span gives other pictures.
_FRAMES = len(XCLIP_VIEW.offsets)
_LONGEST = 10.0  # Seconds, as the clips of Kinetics are.


def clips(video: Video, spans: Sequence[Span]) -> np.ndarray:
    """float32 `[spans, 50, 512]`, for `match`. Row 0 of each is its embedding, of unit length.

    A clip is 8 frames, evenly through the span or its middle 10 s. `video` must have frames.
    """
    times = [_frame_times(span) for span in spans]

    def encode(indices: list[int]) -> list[np.ndarray]:
        frames = video.small_frames([time for index in indices for time in times[index]])
        parts = np.split(frames, len(indices))
        return [_xclip().encode(_pictures(part)).astype(np.float16) for part in parts]

    keys = [("clip", _VERSION, _xclip().fingerprint, each) for each in times]
    return np.array(kept(video, keys, encode), np.float32)


def match(clips: np.ndarray, sentences: Sequence[str]) -> np.ndarray:
    """X-CLIP's logits, float32 `[clips, sentences]`: 100 times a cosine."""
    if not len(clips) or not len(sentences):
        return np.zeros((len(clips), len(sentences)), np.float32)
    return _xclip().match(clips, _xclip().embed(sentences))


@functools.cache
def _xclip() -> "Xclip":
    from vtg_tf.video.backbones.xclip_quantized import Xclip

    return Xclip()


def _frame_times(span: Span) -> list[float]:
    step = min(span[1] - span[0], _LONGEST) / _FRAMES
    times = sum(span) / 2 + (np.arange(_FRAMES) - _FRAMES / 2) * step
    return (np.floor(times * SMALL_RATE + 0.5) / SMALL_RATE).tolist()


def _pictures(small: np.ndarray) -> np.ndarray:
    frames = [Image.fromarray(frame) for frame in small]
    box, size = bars.find_picture(frames), (XCLIP_VIEW.size, XCLIP_VIEW.size)
    resample = Image.Resampling[XCLIP_VIEW.resample]
    return np.array([ImageOps.fit(bars.cropped(frame, box), size, resample) for frame in frames])
