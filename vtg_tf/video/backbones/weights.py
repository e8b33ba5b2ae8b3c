"""Finding a backbone's weights: where the user says, in the cache, or on huggingface.co."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from vtg_tf.errors import InputError, UsageError, VtgError
from vtg_tf.io.downloads import Download
from vtg_tf.io.files import listed
from vtg_tf.video.backbones import timm_config
from vtg_tf.video.backbones.catalog import DEFAULT_BACKBONE, XCLIP, Backbone, canonical_name

_HUB_FILE = "model.safetensors"
_SUFFIXES = (".safetensors", ".h5", ".hdf5", ".npz")
_PINNED = {
    DEFAULT_BACKBONE: (
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        {
            _HUB_FILE: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
            "spiece.model": "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
        },
        813,
    ),
    XCLIP: (
        "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
        {
            _HUB_FILE: "abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
            "tokenizer.json": "a75dc79c6ec004a7e2d346c20e0af8d29aa2b251ea356964718aef8b8f052e80",
        },
        789,
    ),
    "timm/vgg16.tv_in1k": (
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        {
            _HUB_FILE: "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        },
        553,
    ),
    "timm/resnet18.a1_in1k": (
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        {
            _HUB_FILE: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
            "config.json": "a15887d36094642dbffa237f2c7b66101d7f8ab704c45981b9fafb107cd99d28",
        },
        47,
    ),
    "timm/resnet34.a1_in1k": (
        "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
        {
            _HUB_FILE: "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
            "config.json": "51c481d69e2acf61cdda5e655f42083afdcf56d6cef03992cdd687ec0acf9d8a",
        },
        87,
    ),
    "timm/resnet50.a1_in1k": (
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        {
            _HUB_FILE: "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
            "config.json": "ff00d936f02c3b5f9f80a169d651ed28f9b6dc9cb1fd0464f92da4761caaac50",
        },
        102,
    ),
}


def download(name: str) -> Download:
    """The repository of a backbone. Any of timm's that is not pinned is taken as it comes."""
    revision, sha256, megabytes = _PINNED.get(name, ("main", {}, None))
    return Download(name, revision, sha256, megabytes, flag="backbone_weights")


def assign_paths(backbones: Sequence[Backbone], values: Sequence[str]) -> dict[str, Path]:
    """Maps backbone names to the paths in `values`, each `NAME=PATH` or a bare `PATH`.

    Bare paths go, in order, to the other backbones that have weights, or else to those that have
    no download.
    """
    takers = {backbone.name: backbone for backbone in backbones if backbone.weights != "none"}
    paths, bare = {}, []
    for value in map(str, listed(values)):
        name, equals, path = value.partition("=")
        if not equals or Path(value).exists():
            bare.append(Path(value).expanduser())
        elif (name := canonical_name(name)) in takers:
            paths[name] = Path(path).expanduser()
        else:
            raise UsageError(f"--backbone_weights={value} is for {name}, which takes none here.")
    left = [name for name in takers if name not in paths]
    if len(bare) != len(left):
        left = [name for name in left if takers[name].weights == "user"]
    if bare and len(bare) != len(left):
        raise UsageError(
            f"Cannot tell which backbone --backbone_weights={bare[0]} is for. Write NAME=PATH. "
            f"Backbones here that take weights: {', '.join(takers) or 'none'}."
        )
    return paths | dict(zip(left, bare, strict=False))


def locate(backbone: Backbone, named: Path | None) -> Path:
    """The weights file of `backbone`: `named`, the one in that folder, or else a download."""
    if named is None:
        if backbone.weights == "user":
            raise UsageError(
                f"{backbone.name} has no download. Get its Sports-1M weights, such as the Keras "
                f"port sports1M_weights_tf.h5, and pass --backbone_weights={backbone.name}=FILE."
            )
        source = download(backbone.name)
        if not source.cached(_HUB_FILE):
            source.fetch()  # With its tokenizer, so that sentences later need no network.
        return source.path(_HUB_FILE)
    if not named.exists():
        raise InputError(f"{named}: no such file or folder of weights for {backbone.name}.")
    if not named.is_dir():
        return named
    if (named / _HUB_FILE).is_file():
        return named / _HUB_FILE
    found = [file for file in named.iterdir() if file.suffix.lower() in _SUFFIXES]
    if len(found) != 1:
        hint = f" Download {download(backbone.name).url(_HUB_FILE)} into it."
        raise InputError(
            f"{named}: expected {_HUB_FILE}, or just one weights file, but found {len(found)}."
            + (hint if backbone.weights == "hub" else "")
        )
    return found[0]


def configure(backbone: Backbone, named: Path | None) -> Backbone:
    """`backbone` as the config beside its weights describes it, if there is one."""
    if not backbone.has_config:
        return backbone
    if named is not None:
        path = (named if named.is_dir() else named.parent) / timm_config.FILE
        return timm_config.configured(backbone, path if path.is_file() else None)
    source = download(backbone.name)
    if not source.cached(_HUB_FILE):  # Once it is, nothing may need the network.
        with contextlib.suppress(VtgError):  # The weights will fail too, and say what to do.
            source.path(timm_config.FILE)
    config = source.path(timm_config.FILE) if source.cached(timm_config.FILE) else None
    return timm_config.configured(backbone, config)


def known_digest(path: Path) -> str | None:
    """The SHA-256 of a download, which the hub's cache gives as the name behind a link."""
    target = path.resolve()
    is_blob = target.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", target.name)
    return target.name if is_blob else None
