"""8-bit products, where their graphs are kept, and which device runs them."""

import ctypes
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from vtg_tf import quantized
from vtg_tf.errors import VtgError
from vtg_tf.io import runtime

RANDOM = np.random.default_rng(0)
WEIGHT, ROWS = (RANDOM.normal(size=shape).astype(np.float32) for shape in ((96, 128), (5, 128)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield tmp_path / "vtg-tf"
    quantized.providers.cache_clear()
    runtime.has_cuda_device.cache_clear()


def build(graph):
    graph.output("y", graph.linear(graph.input("x", np.float32, [None, 128]), WEIGHT))


def product(rows, build=build):
    return quantized.session(("product", 1), build, is_quantized=True)(x=rows)[0]


def test_an_outlier_harms_neither_its_own_row_nor_another():
    rows = ROWS.copy()
    rows[0, 3], rows[4] = 1000, 0
    found, expected = product(rows), rows @ WEIGHT.T
    assert (
        np.linalg.norm(found - expected, axis=1) <= 0.02 * np.linalg.norm(expected, axis=1)
    ).all()
    np.testing.assert_array_equal(product(rows[1:2]), found[1:2])


def test_a_graph_is_written_once_and_a_damaged_one_is_named(folder):
    np.testing.assert_array_equal(product(ROWS), product(ROWS, build=None))
    [model] = folder.glob("*/product-*/model.onnx")
    model.write_bytes(b"junk")
    with pytest.raises(VtgError, match=f"{model.parent}: .* damaged"):
        product(ROWS)


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("in the way")
    np.testing.assert_allclose(product(ROWS), ROWS @ WEIGHT.T, atol=1)


@pytest.mark.parametrize(("package", "devices"), [("CUDA", 1), ("CUDA", 0), ("CPU", 1)])
def test_a_gpu_is_taken_if_both_it_and_its_package_are_there(monkeypatch, package, devices):
    def count(pointer):
        pointer._obj.value = devices

    preloads, driver = [], SimpleNamespace(cuInit=lambda flags: 0, cuDeviceGetCount=count)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver)
    listed = [f"{package}ExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloads.append(1))
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *given: asked.extend(given))
    quantized.providers.cache_clear()
    runtime.has_cuda_device.cache_clear()
    asked = []
    quantized.session(("product", 1), build)
    on_gpu = (package, devices) == ("CUDA", 1)
    assert ("CUDA" in asked[2][0][0]) == bool(preloads) == on_gpu
    assert (b"MatMulInteger" in asked[0].read_bytes()) != on_gpu
