"""Each network against another implementation: NumPy, Keras' own layers, or timm's output."""

import dataclasses
import json
import shutil

import h5py
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from vtg_tf.analysis.inputs import InputReader
from vtg_tf.errors import InputError, UsageError, VtgError
from vtg_tf.export.card import ModelCard
from vtg_tf.io import runtime
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.backbones.catalog import look_up
from vtg_tf.video.backbones.network import Network, load_model
from vtg_tf.video.backbones.weights import download
from vtg_tf.video.extract import Extractor
from vtg_tf.video.extract_folder import extract_videos
from vtg_tf.video.features.store import open_features
from vtg_tf.video.preprocessing import CURRENT, FIRST, Preprocessing

PICTURES = np.random.default_rng(0).integers(0, 256, (2, 1, 224, 224, 3), np.uint8)
CLIPS = np.random.default_rng(0).integers(0, 256, (1, 16, 112, 112, 3), np.uint8)


def run(name, path, pictures, dtype="float32", version=2):
    return load_model(*look_up(name, version=version), path, dtype=dtype)(pictures).numpy()


def assert_close(found, expected):
    assert np.abs(expected).max() > 0
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


class RandomWeights(dict):
    """PyTorch-style tensors that are drawn as a reference implementation asks for them."""

    def draw(self, name, *shape):
        scale = np.sqrt(2 / np.prod(shape[1:])) if len(shape) > 1 else 0.5
        self[name] = np.random.default_rng(len(self)).normal(0, scale, shape).astype(np.float32)
        return self[name]

    def layer(self, name, *shape):
        return self.draw(f"{name}.weight", *shape), self.draw(f"{name}.bias", shape[0])

    def linear(self, name, x, width):
        weight, bias = self.layer(name, width, x.shape[-1])
        return x @ weight.T + bias


@pytest.fixture(scope="module")
def vgg():
    """A narrow VGG-16 under torchvision's names, and its fc7 for `PICTURES`."""
    weights = RandomWeights()
    x = (PICTURES[:, 0] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x, index = x.transpose(0, 3, 1, 2), 0
    for depth in (2, 2, 3, 3, 3):
        for _ in range(depth):
            kernel, bias = weights.layer(f"features.{index}", 6, x.shape[1], 3, 3)
            windows = sliding_window_view(np.pad(x, [(0, 0)] * 2 + [(1, 1)] * 2), (3, 3), (2, 3))
            x = np.einsum("bihwyx,oiyx->bohw", windows, kernel, optimize=True)
            x, index = (x + bias[:, None, None]).clip(0), index + 2
        x, index = x.reshape(2, 6, -1, 2, x.shape[3] // 2, 2).max(axis=(3, 5)), index + 1
    fc6 = weights.linear("classifier.0", x.reshape(2, -1), 20).clip(0)
    return weights, weights.linear("classifier.3", fc6, 20).clip(0)


@pytest.mark.parametrize("layout", ["torchvision", "timm"])
def test_vgg(vgg, tmp_path, layout):
    weights, expected = dict(vgg[0]), vgg[1]
    if layout == "timm":
        for old, new, side in (("classifier.0", "fc1", 7), ("classifier.3", "fc2", 1)):
            kernel = weights.pop(f"{old}.weight").reshape(20, -1, side, side)
            weights[f"pre_logits.{new}.weight"] = kernel
            weights[f"pre_logits.{new}.bias"] = weights.pop(f"{old}.bias")
    save_file(weights, tmp_path / "vgg.safetensors")
    assert_close(run("vgg16", tmp_path / "vgg.safetensors", PICTURES), expected)


@pytest.fixture(scope="module")
def c3d():
    """A narrow C3D from Keras' own layers: its (kernel, bias) and its output, by layer.

    The last pooling is written out as Caffe does it: the last window hangs over the edge.
    """
    runtime.start()
    from keras import layers

    x, weights, outputs = CLIPS[..., ::-1] - np.float32([90, 98, 102]), {}, {}
    random = np.random.default_rng(0)

    def apply(name, layer, x):
        layer.build(x.shape)
        spread = np.sqrt(2 / np.prod(layer.kernel.shape[:-1]))
        weights[name] = [np.float32(random.normal(0, spread, w.shape)) for w in layer.weights]
        layer.set_weights(weights[name])
        outputs[name] = layer(x).numpy()
        return outputs[name]

    for name in ("1", "2", "3a", "3b", "4a", "4b", "5a", "5b"):
        x = apply(f"conv{name}", layers.Conv3D(5, 3, padding="same", activation="relu"), x)
        if name == "5b":
            cells = [[x[:, :, i : i + 2, j : j + 2] for j in (0, 2, 4, 6)] for i in (0, 2, 4, 6)]
            x = np.moveaxis([[cell.max(axis=(1, 2, 3)) for cell in row] for row in cells], 2, 0)
        elif not name.endswith("a"):
            x = layers.MaxPooling3D((1 if name == "1" else 2, 2, 2))(x)
    x = layers.Flatten()(x)
    for name in ("fc6", "fc7"):
        x = apply(name, layers.Dense(12, activation="relu"), x)
    return weights, outputs


def write_c3d(weights, folder, port):
    if port.startswith("keras"):
        endings = ("/kernel:0", "/bias:0") if port == "keras2" else ("_W:0", "_b:0")
        with h5py.File(folder / "c3d.h5", "w") as file:
            for name, arrays in weights.items():
                for ending, array in zip(endings, arrays, strict=True):
                    file[f"{name}/{name}{ending}"] = array
        return folder / "c3d.h5"
    tensors = {}
    for name, (kernel, bias) in weights.items():
        if name == "fc6":
            kernel = kernel.reshape(4, 4, 5, -1).transpose(2, 0, 1, 3).reshape(80, -1)
        if port == "mmaction" and name.startswith("conv"):
            name = f"backbone.{name.ljust(6, 'a')}.conv"
        tensors[f"{name}.weight"] = (
            kernel.T if kernel.ndim == 2 else kernel.transpose(4, 3, 0, 1, 2)
        )
        tensors[f"{name}.bias"] = bias
    np.savez(folder / "c3d.npz", **tensors)
    return folder / "c3d.npz"


@pytest.mark.parametrize("port", ["keras2", "keras1", "pytorch", "mmaction"])
def test_c3d(c3d, tmp_path, port):
    path = write_c3d(c3d[0], tmp_path, port)
    assert_close(run("c3d", path, CLIPS), c3d[1]["fc6"])
    assert_close(run("c3d-fc7", path, CLIPS), c3d[1]["fc7"])


def test_c3d_of_version_1_pads_both_sides(c3d, tmp_path):
    padded = np.pad(c3d[1]["conv5b"][0], [(0, 0), (1, 0), (1, 0), (0, 0)])
    kernel, bias = c3d[0]["fc6"]
    expected = (padded.reshape(2, 4, 2, 4, 2, 5).max(axis=(0, 2, 4)).ravel() @ kernel + bias).clip(
        0
    )
    assert not np.allclose(expected, c3d[1]["fc6"], rtol=0.01)
    assert_close(run("c3d", write_c3d(c3d[0], tmp_path, "keras2"), CLIPS, version=1)[0], expected)


@pytest.fixture
def resnet(tmp_path):
    """A ResNet whose rows are the mean of its standardised input, plus 3."""
    weights = {}

    def layer(conv, norm, gain, shift=0):
        weights[f"{conv}.weight"] = gain * np.eye(3)[:, :, None, None]
        values = {"weight": 1, "bias": shift, "running_mean": 0, "running_var": 1 - 1e-5}
        weights.update({f"{norm}.{name}": np.full(3, value) for name, value in values.items()})

    layer("conv1", "bn1", 1, shift=3)
    for at in (f"layer{stage}.0" for stage in (1, 2, 3, 4)):
        layer(f"{at}.conv1", f"{at}.bn1", 0)
        layer(f"{at}.conv2", f"{at}.bn2", 0)
        layer(f"{at}.downsample.0", f"{at}.downsample.1", 1)
    (folder := tmp_path / "resnet").mkdir()
    save_file({name: np.float32(x) for name, x in weights.items()}, folder / "model.safetensors")
    return folder


IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
HALVES = {"mean": [0.5] * 3, "std": [0.5] * 3}
OWN = {"mean": [0.1, 0.2, 0.3], "std": [0.4, 1, 2], "input_size": [3, 176, 176]}


@pytest.mark.parametrize(
    ("name", "config", "version", "expected"),
    [
        ("resnet18", None, 2, IMAGENET),
        ("resnet34.ra4_e3600_r224_in1k", None, 2, HALVES),
        ("resnet18", OWN, 2, OWN),
        ("resnet34.ra4_e3600_r224_in1k", OWN, 1, IMAGENET),
    ],
)
def test_a_resnet_takes_its_own_input(
    resnet, write_video, tmp_path, name, config, version, expected
):
    if config:
        (resnet / "config.json").write_text(json.dumps({"pretrained_cfg": config}))
    frame = np.full((48, 64, 3), (200, 100, 50), np.uint8)
    video = write_video(tmp_path / "clip.mkv", [frame], codec="ffv1", pix_fmt="bgr0")
    extractor = Extractor(name, weights=[str(resnet)], preprocessing=Preprocessing(version=version))
    standardised = (frame[0, 0] / 255 - expected["mean"]) / expected["std"]
    np.testing.assert_allclose(extractor.encode(video).rows[0] - 3, standardised, atol=0.03)


def test_a_model_gets_the_rows_that_it_was_trained_on(resnet, write_video, tmp_path):
    video, name = write_video(tmp_path / "clip.mp4", 10), "timm/resnet34.ra4_e3600_r224_in1k"
    stored = {"format_version": 1, "task": "title", "variant": "hl", "backbone": name}
    stored |= {"rate": 0.5, "width": 3, "dataset": {}, "scores": {}}
    rows = {}
    for kind, record in ((FIRST, {}), (CURRENT, {"preprocessing": vars(CURRENT)})):
        reader = InputReader(ModelCard.parse(stored | record, tmp_path), [str(resnet)])
        out = tmp_path / f"version{kind.version}"
        extractor = Extractor(name, weights=[str(resnet)], preprocessing=kind)
        extract_videos({"clip": video}, out, extractor)
        from_video, from_features = reader.read([video, out])
        np.testing.assert_array_equal(from_video.rows, from_features.rows)
        rows[kind] = from_video.rows
    assert abs(rows[FIRST] - rows[CURRENT]).max() > 0.1
    (refused,) = reader.read([tmp_path / "version1"])
    assert "--preprocessing_version=2" in refused.error


def test_weights_are_never_mixed(resnet, write_video, tmp_path):
    videos, out = {"clip": write_video(tmp_path / "clip.mp4", 10)}, tmp_path / "out"
    tuned = shutil.copytree(resnet, tmp_path / "tuned") / "model.safetensors"
    save_file({name: 2 * x for name, x in load_file(tuned).items()}, tuned)
    extract_videos(videos, out, Extractor("resnet18", weights=resnet))
    with pytest.raises(UsageError, match="other weights"):
        extract_videos(videos, out, Extractor("resnet18", weights=tuned))

    stored = {"task": "title", "variant": "hl", "width": 3, "dataset": {}, "scores": {}}
    card = ModelCard.parse(stored | json.loads((out / "features.json").read_text()), tmp_path)
    assert len(next(InputReader(card, [str(resnet)]).read([videos["clip"]])).rows) == 1
    assert "SHA-256" in next(InputReader(card, [str(tuned)]).read([videos["clip"]])).error
    other = dataclasses.replace(card, preprocessing=Preprocessing(weights_sha256="0" * 64))
    assert "SHA-256" in next(InputReader(other).read([out])).error


def test_the_papers_concatenation(vgg, c3d, write_video, tmp_path):
    video = write_video(tmp_path / "clip.mp4", 35)
    save_file(vgg[0], tmp_path / "vgg.safetensors")
    paths = {"vgg16": tmp_path / "vgg.safetensors", "c3d": write_c3d(c3d[0], tmp_path, "keras2")}
    alone = [
        Extractor(name, weights=[str(path)]).encode(video).rows for name, path in paths.items()
    ]
    both = Extractor("vgg16+c3d", weights=[f"{name}={path}" for name, path in paths.items()])
    assert both.spec.backbone == "timm/vgg16.tv_in1k+c3d"
    assert cosines(both.encode(video).rows[:, :20], alone[0]).min() > 0.999
    assert cosines(both.encode(video).rows[:, 20:], alone[1]).min() > 0.999


def test_another_networks_weights_are_refused(vgg, tmp_path):
    save_file(vgg[0], tmp_path / "vgg.safetensors")
    for name in ("siglip", "c3d", "resnet18"):
        with pytest.raises(InputError, match=r"vgg\.safetensors: not the weights of this backbone"):
            run(name, tmp_path / "vgg.safetensors", PICTURES)


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    """A SigLIP of two blocks and two heads, and its rows for `PICTURES`."""
    weights, width = RandomWeights(), 128

    def norm(name, x):
        scale, shift = weights.layer(name, width)
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(
            x.var(-1, keepdims=True) + 1e-6
        ) * scale + shift

    def attention(q, k, v):
        heads = zip(*(np.split(x, 2, axis=-1) for x in (q, k, v)), strict=True)
        return np.concatenate([softmax(q @ k.swapaxes(1, 2) / 8, -1) @ v for q, k, v in heads], -1)

    def mlp(name, x):
        x = weights.linear(f"{name}.fc1", x, 96)
        x = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        return weights.linear(f"{name}.fc2", x, width)

    kernel, bias = weights.layer("embeddings.patch_embedding", width, 3, 16, 16)
    patches = (PICTURES / 127.5 - 1).reshape(2, 14, 16, 14, 16, 3)
    x = np.einsum("bhywxc,ocyx->bhwo", patches, kernel, optimize=True).reshape(2, 196, -1) + bias
    x += weights.draw("embeddings.position_embedding.weight", 196, width)
    for at in ("encoder.layers.0", "encoder.layers.1"):
        normed = norm(f"{at}.layer_norm1", x)
        mixed = attention(
            *(weights.linear(f"{at}.self_attn.{n}_proj", normed, width) for n in "qkv")
        )
        x = x + weights.linear(f"{at}.self_attn.out_proj", mixed, width)
        x = x + mlp(f"{at}.mlp", norm(f"{at}.layer_norm2", x))
    x = norm("post_layernorm", x)
    inputs = (weights.draw("head.probe", 1, 1, width), x, x)
    kernels = np.split(weights.draw("head.attention.in_proj_weight", 3 * width, width), 3)
    biases = np.split(weights.draw("head.attention.in_proj_bias", 3 * width), 3)
    x = attention(*(x @ w.T + b for x, w, b in zip(inputs, kernels, biases, strict=True)))
    x = weights.linear("head.attention.out_proj", x[:, 0], width)
    x = x + mlp("head.mlp", norm("head.layernorm", x))
    path = tmp_path_factory.mktemp("siglip") / "model.safetensors"
    save_file({f"vision_model.{name}": tensor for name, tensor in weights.items()}, path)
    return path, x / np.linalg.norm(x, axis=1, keepdims=True)


def test_siglip(siglip):
    assert_close(run("siglip", siglip[0], PICTURES), siglip[1])


def test_siglip_without_keras(siglip, monkeypatch):
    monkeypatch.setenv("VTG_PRECISION", "float32")
    network = Network("siglip", [str(siglip[0])])
    assert network.quickest is network
    assert_close(network([PICTURES]), siglip[1])


def test_siglip_in_8_bits_except_on_a_gpu(siglip, monkeypatch, tmp_path):
    monkeypatch.delenv("VTG_PRECISION", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(runtime, "has_gpu", lambda: False)
    quick = Network("siglip", [str(siglip[0])]).quickest
    rows = quick([PICTURES])
    assert cosines(rows, siglip[1]).min() > 0.998 and abs(rows - siglip[1]).max() > 1e-4
    quick._function._session = None  # A picture that comes again is not encoded again.
    np.testing.assert_array_equal(quick([PICTURES[1:]]), rows[1:])
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    assert not Network("siglip", [str(siglip[0])]).quickest.is_quantized


def test_siglip_in_bfloat16(siglip):
    rows = run("siglip", siglip[0], PICTURES, "bfloat16")
    assert rows.dtype == np.float32
    assert cosines(rows, siglip[1]).min() > 0.999


def test_siglip_matches_the_reference_features(shared_data):
    try:
        download(DEFAULT_BACKBONE).path("model.safetensors")
    except VtgError:
        pytest.skip("SigLIP's weights are not cached and cannot be downloaded")
    reference, extractor = open_features(shared_data / "clips"), Extractor(preprocessing=FIRST)
    for video in sorted((shared_data / "videos" / "captioned").iterdir())[:2]:
        assert cosines(extractor.encode(video).rows, reference[video.stem]).min() > 0.99


def test_resnet18_matches_timm():
    y, x = np.mgrid[:224, :224]
    picture = np.stack([x, y, x * y % 256], axis=-1).astype(np.uint8)[None, None]
    (row,) = run("resnet18", download("timm/resnet18.a1_in1k").path("model.safetensors"), picture)
    # From timm 1.0.32: create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).
    sums = [8.5594, 13.1217, 11.3934, 11.8241, 12.0050, 9.0679, 12.9715, 12.6538]
    np.testing.assert_allclose(row.reshape(8, 64).sum(axis=1), sums, atol=1e-3)
    assert np.argsort(-row)[:5].tolist() == [73, 385, 450, 398, 112]
