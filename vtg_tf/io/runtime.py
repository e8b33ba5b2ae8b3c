"""Starting TensorFlow quietly, and asking what the hardware is good at."""

import contextlib
import ctypes
import errno
import functools
import gc
import os
import platform
import re
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from vtg_tf.errors import unknown_name

_POLICIES = {"bfloat16": "mixed_bfloat16", "float32": "float32"}
_BFLOAT16_CPU_FLAGS = {"avx512_bf16", "amx_bf16"}
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # glibc's malloc.h
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)
_MIB = 2**20
_SWITCH_SECONDS = 1e-4
_CUDA_DRIVER = "libcuda.so.1"
# TensorFlow imports these if they are installed, for its old Keras, its converters and TPUs.
_UNNEEDED = ("keras.src.optimizers", "pandas", "scipy", "jax", "googleapiclient", "oauth2client")
_NATIVE_LOG = re.compile(rb"WARNING: All log messages|[IWE]\d{4} |[\d-]{10} [\d:.]+ [IWE] ")
_STDERR_LOCK = threading.RLock()


@functools.cache
def start() -> None:
    """Imports TensorFlow and Keras without their start-up chatter. Call it before importing them.

    Setting `TF_CPP_MIN_LOG_LEVEL=0` brings the chatter back.
    """
    with _starting():
        import keras  # noqa: F401


@functools.cache
def start_without_keras() -> None:
    """`start`, in half the time, for code that needs only TensorFlow. `start` may follow it."""
    with _starting(), _hidden(_UNNEEDED):
        import tensorflow  # noqa: F401


@contextlib.contextmanager
def _starting() -> Iterator[None]:
    """Prepares the process for an import of TensorFlow, which the block does."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or it takes all of every GPU.
    # TensorFlow leaves oneDNN off with AVX2, where it helps too.
    if platform.machine() == "x86_64":
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    keep_freed_memory()
    with quietly(), _uncollected():
        yield
    if not _is_verbose():
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """For the few calls in which TensorFlow logs whatever its level is."""
    with _STDERR_LOCK, contextlib.nullcontext() if _is_verbose() else _held_stderr():
        yield


def _is_verbose() -> bool:
    return os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0"


def dtype_policy(precision: str = "auto") -> str:
    """The Keras policy for `precision`. "auto" takes bfloat16 where the hardware multiplies it.

    The environment's VTG_PRECISION overrules that choice, for backbones too.
    """
    if precision == "auto":
        precision = os.environ.get("VTG_PRECISION") or "auto"
    if precision == "auto":
        precision = "bfloat16" if _has_bfloat16() else "float32"
    if precision not in _POLICIES:
        raise unknown_name("precision", precision, ["auto", *_POLICIES])
    return _POLICIES[precision]


def prefers_8_bits() -> bool:
    """Whether SigLIP should multiply in 8 bits: on a CPU, unless VTG_PRECISION names a float."""
    return (os.environ.get("VTG_PRECISION") or "auto") == "auto" and not has_gpu()


@functools.cache
def has_cuda_device() -> bool:
    """What NVIDIA's driver says, which obeys CUDA_VISIBLE_DEVICES. It imports no runtime."""
    try:
        driver, count = ctypes.CDLL(_CUDA_DRIVER), ctypes.c_int()
    except OSError:
        return False
    return (
        not (driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))) and count.value > 0
    )


def has_gpu() -> bool:
    """Whether TensorFlow can use one. It is imported to say so only if there is a device."""
    if not has_cuda_device():
        return False
    start_without_keras()
    import tensorflow as tf

    return bool(tf.config.list_physical_devices("GPU"))


@contextlib.contextmanager
def naming_disk_faults(folder: Path) -> Iterator[None]:
    """Makes a failure to write in `folder`, even TensorFlow's, an `OSError` that names a path."""
    start()
    import tensorflow as tf

    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(folder)
        raise
    except tf.errors.OpError as error:
        for code in _DISK_FAULTS:
            if os.strerror(code) in error.message:
                raise OSError(code, os.strerror(code), str(folder)) from error
        raise


@functools.cache
def _has_bfloat16() -> bool:
    start_without_keras()
    import tensorflow as tf

    if gpus := tf.config.list_physical_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        return all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and not _BFLOAT16_CPU_FLAGS.isdisjoint(cpuinfo.read_text().split())


@contextlib.contextmanager
def _hidden(modules: Iterable[str]) -> Iterator[None]:
    """Makes those of `modules` that have not been imported yet seem not to be installed."""
    absent = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Spares the garbage collector the million objects of an import, both now and at exit."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_on:
            gc.enable()


@contextlib.contextmanager
def yielding_often() -> Iterator[None]:
    """For seconds of Python's own work. A decoder would otherwise wait 5 ms after each packet."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def keep_freed_memory() -> None:
    """Stops glibc from returning each step's tensors to the kernel and faulting them in again."""
    if sys.platform != "linux" or "MALLOC_MMAP_THRESHOLD_" in os.environ:
        return
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 * _MIB)  # The most that glibc allows.
        mallopt(_M_TRIM_THRESHOLD, 512 * _MIB)
        mallopt(_M_TOP_PAD, 64 * _MIB)


@contextlib.contextmanager
def _held_stderr() -> Iterator[None]:
    """Holds back what is written to standard error. Native logs are shown only on a failure."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(held.fileno(), 2)
        has_failed = True
        try:
            yield
            has_failed = False
        finally:
            os.dup2(original.fileno(), 2)
            held.seek(0)
            original.writelines(x for x in held if has_failed or not _NATIVE_LOG.match(x))
