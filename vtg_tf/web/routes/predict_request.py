"""Reading the JSON of a `:predict` request into tensors.

Python's parser keeps the interpreter's lock until it is done, so on a thread a large body would
stop the whole service for seconds. Such a body is read by a process of its own. That process
imports this module, which therefore needs neither TensorFlow nor FastAPI.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vtg_tf.export import signatures
from vtg_tf.inference.remote import json_tensors

MAX_INSTANCES = 4096

_MOST_CONTAINERS = 2_000_000  # Lists, objects and strings. Each takes some 60 bytes once parsed.
_SMALL_BYTES, _SMALL_VALUES = 2**23, 200_000  # Parsing so much takes a few hundredths of a second.
_TICK_SECONDS = 0.25


class TooLargeError(ValueError):
    """The request is sound, but would take too much memory."""


class Spec(NamedTuple):
    """What a signature declares of one input. An axis of any size is None."""

    dtype: Any
    shape: tuple[int | None, ...]


Specs = Mapping[str, Mapping[str, Spec]]  # By signature, and then by input.


class PredictRequest(NamedTuple):
    """A checked request. `by_column` tells that it has `inputs`, and not `instances`."""

    signature: str
    inputs: signatures.Tensors
    by_column: bool


def read(body: Path, specs: Specs, tick: Callable[[], object]) -> PredictRequest:
    """Parses the file `body`. It calls `tick` while it waits, which may raise to end the work.

    Raises:
        ValueError: With the cause, for the client.
    """
    if body.stat().st_size <= _SMALL_BYTES:
        text = body.read_bytes()
        if text.count(b",") + text.count(b"[") <= _SMALL_VALUES:
            return _parse(text, specs)
    command = [sys.executable, "-P", "-c", f"import {__name__} as reader; reader._main()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    question, answer, pipe = pickle.dumps((body, specs)), None, subprocess.PIPE
    # In a session of its own, it is spared the Ctrl-C that begins the service's grace.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
    ) as process:
        try:
            while answer is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    answer, _ = process.communicate(question, _TICK_SECONDS)
                question = b""
                tick()
        finally:
            process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    if isinstance(found := pickle.loads(answer), ValueError):
        raise found
    return found


def _main() -> None:
    body, specs = pickle.load(sys.stdin.buffer)
    found: PredictRequest | ValueError
    try:
        found = _parse(body.read_bytes(), specs)
    except ValueError as error:
        found = error
    pickle.dump(found, sys.stdout.buffer)


def _parse(text: bytes, specs: Specs) -> PredictRequest:
    if text.count(b"[") + text.count(b"{") + text.count(b'"') // 2 > _MOST_CONTAINERS:
        raise TooLargeError(f"The body holds over {_MOST_CONTAINERS:,} lists, objects and strings.")
    try:
        request = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"JSON Parse error: {error}") from None
    if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
        raise ValueError("Send a JSON object with either 'instances' or 'inputs'.")
    signature = request.get("signature_name") or signatures.DEFAULT
    if not isinstance(signature, str) or signature not in specs:
        raise ValueError(f"Serving signature name: {signature!r:.200} not found in signature def")
    inputs = _inputs(request, specs[signature])
    _check_size(inputs)
    if "num_rows" in inputs:
        _check_rows(inputs["features"], inputs["num_rows"])
    return PredictRequest(signature, inputs, "inputs" in request)


def _inputs(request: Mapping[str, Any], wanted: Mapping[str, Spec]) -> signatures.Tensors:
    def named(value: Any) -> Mapping[str, Any]:
        """A lone input may come without its name."""
        if len(wanted) == 1 and not (isinstance(value, dict) and "b64" not in value):
            return dict.fromkeys(wanted, value)
        if not isinstance(value, dict) or value.keys() != set(wanted):
            raise ValueError(f"The inputs must be exactly: {', '.join(sorted(wanted))}.")
        return value

    if "inputs" in request:
        columns = named(request["inputs"])
    elif isinstance(request["instances"], list) and request["instances"]:
        rows = [named(row) for row in request["instances"]]
        columns = {name: [row[name] for row in rows] for name in wanted}
    else:
        raise ValueError("'instances' must be a list that is not empty.")
    inputs = {name: _tensor(name, columns[name], wanted[name]) for name in wanted}
    if len({len(tensor) for tensor in inputs.values()}) > 1:
        raise ValueError("The inputs differ in their batch size.")
    return inputs


def _tensor(name: str, value: Any, spec: Spec) -> np.ndarray:
    try:
        tensor = json_tensors.decode(value, spec.dtype)
    except (ValueError, RuntimeError) as error:  # NumPy's, for lists nested too deep.
        raise ValueError(f"{name}: {error}.") from None
    found, shape = tensor.shape, spec.shape
    fits = len(found) == len(shape) and all(
        size in (None, own) for size, own in zip(shape, found, strict=True)
    )
    if not (fits and tensor.size):
        raise ValueError(f"{name}: expected the shape {shape} and some values, not {found}.")
    return tensor


def _check_size(inputs: signatures.Tensors) -> None:
    sizes = [len(video) for video in inputs.get("features_bytes", [b""])]
    if (padded := len(sizes) * max(sizes)) - sum(sizes) > signatures.MAX_PADDING_BYTES:
        raise TooLargeError(
            f"Padded to the length of the longest, these {len(sizes):,} videos would take "
            f"{padded >> 20:,} MB, and padding may add {signatures.MAX_PADDING_BYTES >> 20}. Send "
            "the long ones in a request of their own."
        )
    if (count := len(next(iter(inputs.values())))) > MAX_INSTANCES:
        raise TooLargeError(f"A request may hold {MAX_INSTANCES:,} instances, not {count:,}.")


def _check_rows(features: np.ndarray, num_rows: np.ndarray) -> None:
    """`candidates` has no output for an error, and an early export allocates before it checks."""
    if num_rows.min() < 1 or num_rows.max() > features.shape[1]:
        raise ValueError("num_rows must be from 1 to the rows given.")
    is_real = np.arange(features.shape[1]) < num_rows[:, None]
    if not np.isfinite(features).all(axis=2)[is_real].all():
        raise ValueError(signatures.NOT_FINITE)
