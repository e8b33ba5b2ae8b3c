"""The backbones by name: what each one looks at, and where its model and weights are.

To add one, write a Keras model that maps uint8 `[batch, frames, size, size, 3]` to
`[batch, width]`, and list it here.
"""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, Literal

from vtg_tf.errors import unknown_name

DEFAULT_BACKBONE = "google/siglip-base-patch16-224"


@dataclasses.dataclass(frozen=True)
class View:
    """The pictures behind one row.

    Attributes:
        size: The side of the square that a frame is resized to, whatever its shape.
        resample: The name of Pillow's filter.
        crop: The central share of the frame's width and height that is kept.
        offsets: Seconds from the row's middle to each picture.
    """

    size: int
    resample: str = "BICUBIC"
    crop: tuple[float, float] = (1.0, 1.0)
    offsets: tuple[float, ...] = (0.0,)


@dataclasses.dataclass(frozen=True)
class Backbone:
    """One entry of the catalog.

    Attributes:
        name: The canonical name. With "hub" weights, it is also the repository's.
        model: "module.Class" in this package. It is imported late, as it needs TensorFlow.
        view: What the model takes.
        weights: Whether they can be downloaded, must be named by the user, or do not exist.
        options: Keyword arguments for the model.
    """

    name: str
    model: str
    view: View
    weights: Literal["hub", "user", "none"] = "hub"
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)


# Sports-1M's clips: 16 frames at 30 a second, resized to 171x128 and cropped to 112x112.
_CLIP = View(112, crop=(112 / 171, 112 / 128), offsets=tuple((i - 8) / 30 for i in range(16)))
_FIXED = {
    backbone.name: backbone
    for backbone in (
        Backbone(DEFAULT_BACKBONE, "siglip.SiglipVision", View(224)),
        Backbone("timm/vgg16.tv_in1k", "vgg.Vgg16", View(224, "BILINEAR")),
        Backbone("c3d", "c3d.C3d", _CLIP, "user", {"last": "fc6"}),
        Backbone("c3d-fc7", "c3d.C3d", _CLIP, "user", {"last": "fc7"}),
        Backbone("pixels", "pixels.Pixels", View(12, "BOX"), "none"),
    )
}
_TIMM_RESNET = re.compile(r"timm/(resnet\d+d?|wide_resnet\d+_2)\.\w+")
_ALIASES = {
    "siglip": DEFAULT_BACKBONE,
    "siglip-base-patch16-224": DEFAULT_BACKBONE,
    "vgg": "timm/vgg16.tv_in1k",
    "vgg16": "timm/vgg16.tv_in1k",
    "c3d-fc6": "c3d",
    **{f"resnet{depth}": f"timm/resnet{depth}.a1_in1k" for depth in (18, 34, 50, 101, 152)},
}


def canonical_name(name: str) -> str:
    """The one spelling of `name` that files record. Raises `UsageError` for an unknown one."""
    return "+".join(backbone.name for backbone in look_up(name))


def look_up(name: str) -> list[Backbone]:
    """The backbones that `name` joins with "+"."""
    return [_look_up_one(part.strip()) for part in name.split("+")]


def _look_up_one(name: str) -> Backbone:
    spelling = name.lower()
    for full in (_ALIASES.get(spelling, spelling), f"timm/{spelling}"):
        if full in _FIXED:
            return _FIXED[full]
        if _TIMM_RESNET.fullmatch(full):
            return Backbone(full, "resnet.ResNet", View(224))
    raise unknown_name("backbone", name, {*_FIXED, *_ALIASES, *_ALIASES.values()})
