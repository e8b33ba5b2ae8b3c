"""Puts a SavedModel where TF-Serving looks, with its card, warm-up and batching parameters."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from vtg_tf.export import checks, signatures
from vtg_tf.export.card import ModelCard, versions
from vtg_tf.export.requests import predict_request
from vtg_tf.io import files, runtime

WARM_UP = Path("assets.extra", "tf_serving_warmup_requests")
WEIGHTS = "ordered_weights"  # The loaded model's attribute that lists them in Keras' order.
BATCHING = "batching_params.pbtxt"  # Read under --enable_per_model_batching_parameters.

_BATCHING = f"""\
max_batch_size {{ value: {signatures.MAX_BATCH} }}
batch_timeout_micros {{ value: 2000 }}
max_enqueued_batches {{ value: 64 }}
pad_variable_length_inputs: true
"""


def publish(
    models: Sequence[keras.Model],
    endpoints: Mapping[str, Callable[..., Any]],
    card: ModelCard,
    out: Path,
    *,
    samples: checks.Samples,
    check: bool,
    extra: Mapping[str, Any] | None = None,
) -> Path:
    """Writes `out/<next version>/` and returns it. A server that polls `out` sees all or none.

    Args:
        models: Own the weights.
        endpoints: By signature name, `tf.function`s with input signatures.
        card: Saved as a file, and as a signature, since a server hands out no files.
        out: The folder of versions.
        samples: Requests to warm up with, and to check with.
        check: Run it in a fresh process first, and publish nothing if that fails.
        extra: JSON files for assets.extra, by name.
    """
    model_card = constant("card", card.as_json())
    archive = keras.export.ExportArchive()
    for model in models:  # Given a bare Keras model, the archive would store each weight twice.
        archive.track(tf.train.Checkpoint(model=model))
    archive.add_variable_collection(WEIGHTS, [w.value for model in models for w in model.weights])
    for name, function in {**endpoints, signatures.CARD: model_card}.items():
        archive.add_endpoint(name, function)
    version = _next_version(out)
    with runtime.naming_disk_faults(out), files.atomic(version) as scratch:
        archive.write_out(str(scratch), verbose=False)
        card.save(scratch)
        for name, content in (extra or {}).items():
            files.write_json(scratch / "assets.extra" / name, content)
        _write_warm_up(scratch / WARM_UP, card.served_name, samples)
        if not checks.draws_at_random(scratch):  # Its draws would depend on the batch.
            files.write_text(scratch / BATCHING, _BATCHING)
        if check:
            checks.check_export(scratch, samples, name=str(out))
    return version


def constant(name: str, text: str) -> Any:
    """A signature that answers `text`, as the output `name`. A request must have some input."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, name="unused")], autograph=False)
    def answer(unused: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: tf.fill(tf.shape(unused), text)}

    return answer


def copy_version(source: Path, out: Path) -> Path:
    """Publishes a copy of a SavedModel as `out/<next version>/`, and returns that."""
    with files.atomic(version := _next_version(out)) as scratch:
        shutil.copytree(source, scratch, dirs_exist_ok=True)
    return version


def _next_version(out: Path) -> Path:
    files.remove_scratch(out)
    return out / str(max((int(version.name) for version in versions(out)), default=0) + 1)


def _write_warm_up(path: Path, model: str, samples: checks.Samples) -> None:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, requests in samples[0].items():
            for inputs in (requests[0], signatures.batched(requests[1:3])):
                log = prediction_log_pb2.PredictionLog()
                log.predict_log.request.CopyFrom(predict_request(model, None, signature, inputs))
                writer.write(log.SerializeToString())
