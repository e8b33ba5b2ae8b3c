"""Running a graph. It is written the first time, and then kept in the user's cache."""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from vtg_tf.errors import VtgError
from vtg_tf.io import files, runtime
from vtg_tf.io.downloads import user_cache
from vtg_tf.io.progress import log
from vtg_tf.quantized.graph import MODEL, Graph

_FOLDER = "onnx-v1"  # Raise the version when `Graph` writes other graphs.
_CPU, _GPU = "CPUExecutionProvider", "CUDAExecutionProvider"
# Other runtimes share the GPU's memory, and a search for each new size of picture takes seconds.
_GPU_OPTIONS = {"arena_extend_strategy": "kSameAsRequested", "cudnn_conv_algo_search": "HEURISTIC"}


@functools.cache
def providers() -> list[Any]:
    """ONNX Runtime's devices, best first. Only the package onnxruntime-gpu offers a GPU."""
    import onnxruntime

    # That package lists its GPU provider even on a machine that has no GPU.
    if _GPU not in onnxruntime.get_available_providers() or not runtime.has_cuda_device():
        return [_CPU]
    with contextlib.redirect_stdout(sys.stderr):  # It prints what it cannot find.
        onnxruntime.preload_dlls()  # Those that pip installed are not on the loader's path.
    return [(_GPU, _GPU_OPTIONS), _CPU]


class Session:
    """A loaded graph. Call it with its inputs by name, from any thread, to get its outputs."""

    def __init__(self, folder: Path, *, spins: bool = True) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Several networks share the cores, so none may hold one while it waits.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        options.enable_mem_pattern = False  # It would plan anew for each length.
        # The graphs are fused as they are written, and a search for more costs seconds.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(folder / MODEL, options, providers())
        except Exception as error:  # ONNX Runtime's errors share no narrower kind.
            raise VtgError(
                f"{folder}: this converted model is damaged ({error}). Delete it, and it is made "
                "again."
            ) from error

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, inputs))


def session(
    key: tuple[str, object],
    build: Callable[[Graph], None],
    *,
    is_quantized: bool | None = None,
    spins: bool = True,
) -> Session:
    """The graph that `build` writes.

    Args:
        key: A name for people, and a value whose `repr` changes when the weights or `build` do.
        build: Is called only if the cache lacks the graph, so it should do any download.
        is_quantized: By default it is, except on a GPU, which lacks those operators.
        spins: Whether its threads stay awake between operators. That is quicker for small ones,
            and wasteful while other work needs the cores.
    """
    is_quantized = providers() == [_CPU] if is_quantized is None else is_quantized
    digest = hashlib.sha256(repr([key, is_quantized]).encode()).hexdigest()[:16]
    if (folder := user_cache() / _FOLDER / f"{key[0]}-{digest}").is_dir():
        return Session(folder, spins=spins)

    def write(into: Path) -> None:
        build(graph := Graph(into, is_quantized=is_quantized))
        graph.save()

    log.info("Converting %s. This happens once.", key[0])
    try:
        files.remove_scratch(folder.parent)
        with files.atomic(folder) as scratch:
            write(scratch)
    except OSError as error:
        if not folder.is_dir():  # Or else another process was quicker.
            log.warning(
                "warning: %s: %s will not be kept: %s.", folder.parent, key[0], error.strerror
            )
            with tempfile.TemporaryDirectory() as elsewhere:
                write(Path(elsewhere, folder.name))
                return Session(Path(elsewhere, folder.name), spins=spins)
    return Session(folder, spins=spins)
