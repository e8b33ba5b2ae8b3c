"""The backbones by name: what each one looks at, and where its model and weights are.

To add one, write a Keras model that maps uint8 `[batch, frames, size, size, 3]` to
`[batch, width]`, and list it here.
"""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, Literal

from vtg_tf.errors import UsageError, unknown_name

DEFAULT_BACKBONE = "google/siglip-base-patch16-224"
XCLIP = "microsoft/xclip-base-patch32"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
VERSION = 2  # Of the preprocessing. Models that were trained on version 1 still get its rows.


@dataclasses.dataclass(frozen=True)
class View:
    """The pictures behind one row.

    Attributes:
        size: The side of the square that a frame is resized to, whatever its shape.
        resample: The name of Pillow's filter.
        crop: The central share of the frame's width and height that is kept.
        offsets: Seconds from the row's middle to each picture.
        square: Whether only the frame's central square is kept.
    """

    size: int
    resample: str = "BICUBIC"
    crop: tuple[float, float] = (1.0, 1.0)
    offsets: tuple[float, ...] = (0.0,)
    square: bool = dataclasses.field(default=False, repr=False)  # The cache's keys hold the repr.


@dataclasses.dataclass(frozen=True)
class Backbone:
    """One entry of the catalog.

    Attributes:
        name: The canonical name. With "hub" weights, it is also the repository's.
        model: "module.Class" in this package. It is imported late, as it needs TensorFlow.
        view: What the model takes.
        weights: Whether they can be downloaded, must be named by the user, or do not exist.
        options: Keyword arguments for the model.
        has_config: Whether a config.json beside the weights overrules `view` and `options`.
    """

    name: str
    model: str
    view: View
    weights: Literal["hub", "user", "none"] = "hub"
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    has_config: bool = False


# Sports-1M's clips: 16 frames at 30 a second, resized to 171x128 and cropped to 112x112.
_CLIP = View(112, crop=(112 / 171, 112 / 128), offsets=tuple((i - 8) / 30 for i in range(16)))
# Eight frames that span a row at the default rate.
XCLIP_VIEW = View(224, "BILINEAR", offsets=tuple((i - 3.5) / 4 for i in range(8)), square=True)
_FIXED = {
    backbone.name: backbone
    for backbone in (
        Backbone(DEFAULT_BACKBONE, "siglip.SiglipVision", View(224)),
        Backbone(XCLIP, "xclip.XclipVision", XCLIP_VIEW),
        Backbone("timm/vgg16.tv_in1k", "vgg.Vgg16", View(224, "BILINEAR")),
        Backbone("c3d", "c3d.C3d", _CLIP, "user", {"last": "fc6"}),
        Backbone("c3d-fc7", "c3d.C3d", _CLIP, "user", {"last": "fc7"}),
        Backbone("pixels", "pixels.Pixels", View(12, "BOX"), "none"),
    )
}
_TIMM_RESNET = re.compile(r"timm/(resnet\d+d?|wide_resnet\d+_2)\.\w+")
# What the configs of timm 1.0.32 say, for weights that come without theirs.
_TIMM_VIEWS = {
    r".*\.a3_in1k": View(160),
    r"resnet50\.a1h_in1k": View(176),
    r"resnet(101|152|200)d\.ra2_in1k": View(256),
    r".*\.tv2_in1k": View(176, "BILINEAR"),
    r".*\.(tv_in1k|fb_\w+)": View(224, "BILINEAR"),
    r".*": View(224),
}
_HALVES = {"mean": (0.5, 0.5, 0.5), "std": (0.5, 0.5, 0.5)}
_ALIASES = {
    "siglip": DEFAULT_BACKBONE,
    "siglip-base-patch16-224": DEFAULT_BACKBONE,
    "xclip": XCLIP,
    "xclip-base-patch32": XCLIP,
    "vgg": "timm/vgg16.tv_in1k",
    "vgg16": "timm/vgg16.tv_in1k",
    "c3d-fc6": "c3d",
    **{f"resnet{depth}": f"timm/resnet{depth}.a1_in1k" for depth in (18, 34, 50, 101, 152)},
}


def canonical_name(name: str) -> str:
    """The one spelling of `name` that files record. Raises `UsageError` for an unknown one."""
    return "+".join(backbone.name for backbone in look_up(name))


def look_up(name: str, *, version: int = VERSION) -> list[Backbone]:
    """The backbones that `name` joins with "+", in a `version` of the preprocessing."""
    backbones = [_look_up_one(part.strip()) for part in name.split("+")]
    return list(map(_first_version, backbones)) if version == 1 else backbones


def is_revised(name: str) -> bool:
    """Whether the published weights of `name` give other rows now than in version 1."""
    pairs = zip(look_up(name), look_up(name, version=1), strict=True)
    return any((now.view, now.options) != (first.view, first.options) for now, first in pairs)


def version_needed(name: str | None, version: int) -> int:
    """`version`, or the present one if that is the same for `name`, so that models can share it."""
    try:
        return VERSION if name and look_up(name, version=version) == look_up(name) else version
    except UsageError:  # Features may come from a backbone that we lack.
        return version


def _first_version(backbone: Backbone) -> Backbone:
    if backbone.model == "resnet.ResNet":
        return Backbone(backbone.name, backbone.model, View(224))
    if backbone.model == "c3d.C3d":
        return dataclasses.replace(backbone, options={**backbone.options, "pad_both_sides": True})
    return backbone


def _look_up_one(name: str) -> Backbone:
    spelling = name.lower()
    for full in (_ALIASES.get(spelling, spelling), f"timm/{spelling}"):
        if full in _FIXED:
            return _FIXED[full]
        if _TIMM_RESNET.fullmatch(full):
            tag = full.removeprefix("timm/")
            view = next(view for pattern, view in _TIMM_VIEWS.items() if re.fullmatch(pattern, tag))
            options = _HALVES if ".ra4_e3600" in tag else {}
            return Backbone(full, "resnet.ResNet", view, options=options, has_config=True)
    raise unknown_name("backbone", name, {*_FIXED, *_ALIASES, *_ALIASES.values()})
