"""Whether a loop over tokens drops its finished sequences (packed) or keeps them (padded).

A CPU pays for every row that it computes, so it drops them. A GPU hardly notices a spare row, but
must wait for the host whenever a step's size depends on its data, so it keeps them. Both give the
same results. The choice is made as a graph is traced, and the environment's VTG_PADDED, 0 or 1,
overrules it.
"""

import contextlib
import contextvars
import os
from collections.abc import Iterator

import tensorflow as tf

_PORTABLE = contextvars.ContextVar("portable", default=False)


@contextlib.contextmanager
def portable() -> Iterator[None]:
    """Traces as on a machine with no GPU, for a graph that may be run on any other."""
    token = _PORTABLE.set(True)
    try:
        yield
    finally:
        _PORTABLE.reset(token)


def is_padded() -> bool:
    """Whether every step computes every row."""
    asked = os.environ.get("VTG_PADDED")
    return asked != "0" if asked else _is_for_gpu()


def uses_cudnn() -> bool:
    """Whether a plain LSTM is one cuDNN op, which no CPU can run."""
    return is_padded() and _is_for_gpu() and tf.test.is_built_with_cuda()


def _is_for_gpu() -> bool:
    return not _PORTABLE.get() and _has_gpu()


def _has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))
