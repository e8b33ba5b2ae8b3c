"""Names, and where weights come from."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from safetensors.numpy import save_file

from vtg_tf.errors import InputError, UsageError
from vtg_tf.video.backbones import DEFAULT_BACKBONE, View, canonical_name
from vtg_tf.video.backbones.catalog import look_up
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.network import Network, load_model
from vtg_tf.video.backbones.weights import assign_paths, locate

VGG = "timm/vgg16.tv_in1k"


@pytest.mark.parametrize(
    ("name", "canonical"),
    [
        ("SigLIP", DEFAULT_BACKBONE),
        ("resnet50", "timm/resnet50.a1_in1k"),
        ("resnet50d.ra2_in1k", "timm/resnet50d.ra2_in1k"),
        ("vgg16 + c3d-fc6", f"{VGG}+c3d"),
    ],
)
def test_canonical_names(name, canonical):
    assert canonical_name(name) == canonical_name(canonical) == canonical


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("pixels+siglip", ["a"], {DEFAULT_BACKBONE: "a"}),
        ("vgg16+c3d", ["a"], {"c3d": "a"}),
        ("vgg16+c3d", ["a", "b"], {VGG: "a", "c3d": "b"}),
        ("vgg16+c3d", ["c3d=a", "b"], {VGG: "b", "c3d": "a"}),
        ("vgg16+c3d", ["vgg16=x=y"], {VGG: "x=y"}),
    ],
)
def test_paths_find_their_backbone(name, values, expected):
    assert assign_paths(look_up(name), values) == {k: Path(v) for k, v in expected.items()}


@pytest.mark.parametrize(
    ("name", "value"), [("siglip+vgg16", "a"), ("pixels", "a"), ("siglip", "c3d=a")]
)
def test_paths_that_fit_no_backbone(name, value):
    with pytest.raises(UsageError, match=f"--backbone_weights={value}"):
        assign_paths(look_up(name), [value])


def test_a_named_folder(tmp_path):
    (siglip,) = look_up("siglip")
    with pytest.raises(InputError, match=r"Download https://.*model\.safetensors into it"):
        locate(siglip, tmp_path)
    (tmp_path / "renamed.safetensors").touch()
    assert locate(siglip, tmp_path) == tmp_path / "renamed.safetensors"
    (tmp_path / "model.safetensors").touch()
    assert locate(siglip, tmp_path) == tmp_path / "model.safetensors"


@pytest.mark.parametrize("name", ["w.safetensors", "w.h5", "w.npz"])
def test_a_damaged_file(tmp_path, name):
    save_file({"a": np.ones(100, np.float32)}, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-8])
    with pytest.raises(InputError, match=f"{name}: not a whole safetensors"):
        Checkpoint(tmp_path / name)


def test_pickles_are_refused(tmp_path):
    with pytest.raises(InputError, match="never loaded"):
        Checkpoint(tmp_path / "c3d.pickle")
    np.savez(tmp_path / "w.npz", a=np.array([{}], object))
    with pytest.raises(InputError, match="cannot read the tensor 'a'"):
        Checkpoint(tmp_path / "w.npz").read("a", [1])


def test_theanos_c3d_is_refused(tmp_path):
    with h5py.File(tmp_path / "c3d.h5", "w") as file:
        file["layer_0/param_0"] = np.ones((64, 3, 3, 3, 3))
    with pytest.raises(InputError, match="not for Theano"):
        load_model(*look_up("c3d"), tmp_path / "c3d.h5")


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_gives_the_view(tmp_path, nested, encoding):
    config = {"input_size": [3, 256, 256], "interpolation": "bilinear"}
    stored = {"pretrained_cfg": config} if nested else config
    (tmp_path / "config.json").write_text(json.dumps(stored), encoding=encoding)
    for weights in (tmp_path, tmp_path / "model.safetensors"):
        assert Network("resnet18", [str(weights)]).views == [View(256, "BILINEAR")]
    assert Network("resnet18", [str(tmp_path)], version=1).views == [View(224)]


def test_weights_without_a_config_get_their_published_view(tmp_path):
    assert Network("resnet50.tv2_in1k", [str(tmp_path)]).views == [View(176, "BILINEAR")]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("mean", [0.5]),
        ("mean", "0.5"),
        ("std", [0.5, 0, 0.5]),
        ("input_size", [1, 224, 224]),
        ("interpolation", "random"),
    ],
)
def test_a_config_that_cannot_be_followed(tmp_path, key, value):
    (tmp_path / "config.json").write_text(json.dumps({"pretrained_cfg": {key: value}}))
    with pytest.raises(InputError, match=rf"config\.json: the {key} must be"):
        _ = Network("resnet18", [str(tmp_path)]).views
