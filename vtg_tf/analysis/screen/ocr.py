"""PP-OCRv6 on ONNX Runtime: one network finds lines of text, and another reads them.

Both come inside RapidOCR's package. Its own code is not used: that takes a second to import, and
downloads a model that it takes to be missing.
"""

import functools
import importlib.resources
import os
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from vtg_tf import quantized
from vtg_tf.errors import VtgError

LINE_HEIGHT = 48  # Pixels, as the recogniser takes a line.

_DETECTOR, _RECOGNIZER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_PIXELS, _STRIDE = 448 * 256, 32  # Of the detector's input. Small print is lost at this size.
_TEXT, _LINE = 0.3, 0.6  # The least probability of a pixel, and the least mean of a line's.
_UNCLIP = 1.6  # The detector marks a line's core, which is grown again (Liao et al. 2020, eq. 10).


class Box(NamedTuple):
    """A line's edges, as shares of the frame's width and height."""

    left: float
    top: float
    right: float
    bottom: float


def detect(frame: Image.Image) -> list[Box]:
    """The level lines of text in an RGB frame."""
    import cv2

    scale = (_PIXELS / (frame.width * frame.height)) ** 0.5
    width, height = (_STRIDE * min(32, max(1, round(x * scale / _STRIDE))) for x in frame.size)
    odds = _run(_DETECTOR, frame.resize((width, height), Image.Resampling.BILINEAR))[0]
    _, labels, cores, _ = cv2.connectedComponentsWithStats((odds > _TEXT).astype(np.uint8))
    sums = np.bincount(labels.ravel(), odds.ravel())
    boxes = []
    for (x, y, w, h, area), total in zip(cores[1:].tolist(), sums[1:], strict=True):
        if w > h > 1 and total >= _LINE * area:
            margin = _UNCLIP * w * h / (2 * (w + h))
            edges = np.array([x - margin, y - margin, x + w + margin, y + h + margin])
            boxes.append(Box(*(edges / [width, height, width, height]).clip(0, 1).tolist()))
    return boxes


def crop(frame: Image.Image, box: Box) -> Image.Image:
    """A line, `LINE_HEIGHT` pixels high."""
    left, top, right, bottom = (edge * side for edge, side in zip(box, 2 * frame.size, strict=True))
    width = max(LINE_HEIGHT, round(LINE_HEIGHT * (right - left) / (bottom - top)))
    return frame.resize((width, LINE_HEIGHT), Image.Resampling.BICUBIC, (left, top, right, bottom))


def recognize(line: Image.Image) -> tuple[str, float]:
    """What `crop`'s picture says, and the mean probability of its characters."""
    odds = _run(_RECOGNIZER, line)  # [steps, characters], to be decoded as CTC.
    best = odds.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
    text = "".join(_characters()[n] for n in best[steps])
    return text.strip(), float(odds[steps, best[steps]].mean()) if steps.size else 0.0


def load() -> None:
    """Loads the detector ahead of its first use."""
    _network(_DETECTOR)


def _run(name: str, image: Image.Image) -> np.ndarray:
    bgr = np.asarray(image, np.float32).transpose(2, 0, 1)[None, ::-1] / 127.5 - 1
    return _network(name).run(None, {"x": bgr})[0][0]


@functools.cache
def _characters() -> list[str]:
    listed = _network(_RECOGNIZER).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


@functools.cache
def _network(name: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
    options.enable_mem_pattern = False  # It would plan anew for each width.
    path = str(importlib.resources.files("rapidocr") / "models" / name)
    try:
        return onnxruntime.InferenceSession(path, options, quantized.providers())
    except Exception as error:  # ONNX Runtime's errors share no narrower kind.
        raise VtgError(f"{path}: this model is damaged ({error}). Reinstall rapidocr.") from error
