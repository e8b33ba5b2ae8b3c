"""What an export's signatures take and give, in NumPy. Servers and clients share this."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from vtg_tf.video.backbones import View

Tensors = Mapping[str, np.ndarray]  # By name, batch first. Strings are object arrays of bytes.
Outputs = Mapping[str, Any]  # One video's: no batch axis, and no padding.

DEFAULT = "serving_default"
BYTES = "serving_bytes"
CANDIDATES = "candidates"
MAX_CANDIDATES = 20
CONCEPTS, CONCEPT_LIST = "concepts", "concept_list"
CARD = "model_card"
CARD_INPUTS: Tensors = {"unused": np.zeros(1, np.int32)}

MAX_BATCH = 32  # The videos, or rows of frames, that a server runs at once.
MAX_PADDING_BYTES = 2**28  # What a batch may grow by when its videos are padded to one length.

ERROR = "error"  # The output that says why a video was refused. It is empty for a good one.
LARGEST = 1e15  # Of a feature. The squares of a row must add up to a float32.
TOO_LARGE = f"A feature is over {LARGEST:g}."
NOT_FINITE = "The features hold NaN or infinity."
NOT_PICTURES = "The frames must be whole PNG or JPEG files, as many as the backbone takes."
TOO_LONG = (
    f"Padding the other videos of the batch to this one's length would take over "
    f"{MAX_PADDING_BYTES >> 20} MB. Send it alone, or in parts."
)

# The outputs that are padded, and the output that says how much of each is real.
_COUNTS = {
    "highlight_curve": "num_clips",
    "tags": "num_tags",
    "sentences": "num_events",
    "spans": "num_events",
}


def feature_inputs(signature: str, rows: np.ndarray) -> Tensors:
    """The request for one video, whose `rows` are `[rows, width]`."""
    if signature == BYTES:
        return {"features_bytes": np.array([rows.astype("<f4").tobytes()], object)}
    return {"features": rows[None].astype(np.float32), "num_rows": np.array([len(rows)], np.int32)}


def frame_inputs(pictures: Sequence[np.ndarray]) -> Tensors:
    """The request to a backbone, from uint8 `[batch, frames, size, size, 3]` for each view.

    PNG loses nothing, so the server sees the very pixels that a local backbone would.
    """
    rows = zip(*pictures, strict=True)
    frames = [[_png(frame) for view in row for frame in view] for row in rows]
    return {"frames": np.array(frames, object)}


def one_video(outputs: Tensors, index: int = 0) -> Outputs:
    """One video's share of a batch's outputs.

    A server may have batched even a lone video with longer ones, so the counts always apply.
    """
    own = {name: tensor[index] for name, tensor in outputs.items()}
    return own | {name: own[name][: own[count]] for name, count in _COUNTS.items() if name in own}


def refusal(outputs: Tensors) -> str | None:
    """Why the model refused a video of this batch, if it refused any.

    A backbone has only one output, and gives a row of NaN for frames that it cannot read.
    """
    if ERROR in outputs:
        errors = [error.decode() for error in outputs[ERROR]]
    elif outputs.keys() == {"features"}:
        errors = [NOT_PICTURES if np.isnan(row).all() else "" for row in outputs["features"]]
    else:
        return None
    return next(filter(None, errors), None)


def batched(requests: Sequence[Tensors]) -> Tensors:
    """Joins requests as TF-Serving does: each tensor is padded with its own first element."""
    joined = {}
    for name in requests[0]:
        tensors = [request[name] for request in requests]
        shape = np.max([tensor.shape for tensor in tensors], axis=0)[1:]
        padded = [np.empty((len(tensor), *shape), tensor.dtype) for tensor in tensors]
        for target, tensor in zip(padded, tensors, strict=True):
            target.fill(tensor.flat[0])
            target[tuple(map(slice, tensor.shape))] = tensor
        joined[name] = np.concatenate(padded)
    return joined


def difference(expected: Outputs, found: Outputs, *, tolerance: float = 1e-3) -> str | None:
    """Says which output differs by more than rounding explains, if one does."""
    for name, value in expected.items():
        if name not in found:
            return f"{name} is missing"
        ours, theirs = np.asarray(value), np.asarray(found[name])
        if ours.shape != theirs.shape:
            return f"{name} has the shape {theirs.shape}, not {ours.shape}"
        if ours.dtype.kind == "f":
            if not np.allclose(theirs, ours, rtol=tolerance, atol=tolerance):
                return f"{name} is off by {np.abs(ours - theirs).max():.3g}"
        elif ours.tolist() != theirs.tolist():
            return f"{name} is {theirs.tolist()!r}, not {ours.tolist()!r}"
    return None


def sample_videos(width: int, *, seed: int = 0) -> list[np.ndarray]:
    """Made-up features of several lengths, in scenes, for warming a model up and checking it."""
    random, videos = np.random.default_rng(seed), []
    for length in (24, 1, 7, 45):
        scenes = random.normal(size=(length, width))[np.arange(length) // 4]
        rows = scenes + 0.2 * random.normal(size=scenes.shape)
        videos.append((rows / np.sqrt(width)).astype(np.float32))
    return videos


def _png(picture: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=1)
    return file.getvalue()


def sample_pictures(views: Sequence[View], *, seed: int = 0) -> list[np.ndarray]:
    """One row's made-up pictures: coloured blocks, uint8 `[1, frames, size, size, 3]` a view."""
    random, pictures = np.random.default_rng(seed), []
    for view in views:
        blocks = random.integers(256, size=(1, len(view.offsets), 4, 4, 3), dtype=np.uint8)
        which = np.arange(view.size) * 4 // view.size
        pictures.append(blocks[:, :, which][:, :, :, which])
    return pictures
