"""TF-Serving's REST routes, answered by the models of this process."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tensorflow as tf
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from google.protobuf import json_format
from tensorflow.core.protobuf import saved_model_pb2

from vtg_tf.export import signatures
from vtg_tf.inference.local import LocalPredictor, LocalSource
from vtg_tf.inference.remote import json_tensors
from vtg_tf.web.routes import predict_request
from vtg_tf.web.settings import Settings
from vtg_tf.web.uploads import save_json
from vtg_tf.web.work import Job, Queue

_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
_BATCH_BYTES = 2**26  # Of the padded features that are run at once.


def tf_serving_routes(source: LocalSource, settings: Settings, queue: Queue) -> APIRouter:
    """Status, metadata and predict, under /v1/models."""
    definitions = {model: _signature_definitions(model.path) for model in source.models.values()}

    async def newest(name: str) -> LocalPredictor:
        if model := source.find(name):
            return model
        raise HTTPException(404, f"Servable not found for request: Latest({name})")

    async def specific(name: str, version: int) -> LocalPredictor:
        if (model := source.find(name)) and model.version == version:
            return model
        raise HTTPException(404, f"Servable not found for request: Specific({name}, {version})")

    router = APIRouter()
    for path, find in (("{name}", newest), ("{name}/versions/{version}", specific)):

        @router.get(f"/v1/models/{path}", summary="TF-Serving: a model's status")
        async def status(model: Annotated[LocalPredictor, Depends(find)]) -> dict[str, Any]:
            fine = {"error_code": "OK", "error_message": ""}
            entry = {"version": str(model.version), "state": "AVAILABLE", "status": fine}
            return {"model_version_status": [entry]}

        @router.get(f"/v1/models/{path}/metadata", summary="TF-Serving: a model's signatures")
        async def metadata(model: Annotated[LocalPredictor, Depends(find)]) -> dict[str, Any]:
            name, version = model.card.served_name, str(model.version)
            found = {key: _as_dict(value) for key, value in definitions[model].items()}
            return {
                "model_spec": {"name": name, "signature_name": "", "version": version},
                "metadata": {"signature_def": {"signature_def": found}},
            }

        @router.post(
            f"/v1/models/{path}:predict",
            summary="TF-Serving: run a signature",
            openapi_extra={"requestBody": _BODY},
        )
        async def predict(
            request: Request,
            model: Annotated[LocalPredictor, Depends(find)],
            job: Annotated[Job, Depends(queue.admit)],
        ) -> Response:
            """Takes `instances` (rows) or `inputs` (columns), and may take a `signature_name`."""
            await save_json(request, job, settings)
            answer = await job.run(functools.partial(_predict, model, definitions[model], job))
            return Response(answer, media_type="application/json")

    return router


def _predict(model: LocalPredictor, definitions: Mapping[str, Any], job: Job) -> str:
    specs = {name: _specs(definitions[name].inputs) for name in model.signature_names}
    try:
        signature, inputs, by_column = predict_request.read(job.path, specs, lambda: job.report(0))
        parts = []
        for batch in _batches(inputs):
            job.report(0)
            parts.append(model.run(signature, batch))
    except ValueError as error:
        status = 413 if isinstance(error, predict_request.TooLargeError) else 400
        raise HTTPException(status, str(error)) from error
    except tf.errors.InvalidArgumentError as error:
        lines = [line for line in error.message.splitlines() if line.strip() and "[[" not in line]
        raise HTTPException(400, (lines or [error.message])[-1]) from error

    columns = {
        name: json_tensors.encode(_joined([x[name] for x in parts]), binary=name.endswith("_bytes"))
        for name in parts[0]
    }
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    answer = (
        next(iter(columns.values())) if len(columns) == 1 else columns if by_column else [*rows]
    )
    # Unlike `json.dumps`, this lets other threads run meanwhile.
    pieces = json.JSONEncoder().iterencode({"outputs" if by_column else "predictions": answer})
    return "".join(pieces)


def _batches(inputs: signatures.Tensors) -> Iterator[signatures.Tensors]:
    """The request in batches that are no larger than TF-Serving's."""
    longest = max(map(len, inputs.get("features_bytes", [b""]))) or 1
    step = max(1, min(signatures.MAX_BATCH, _BATCH_BYTES // longest))
    for start in range(0, len(next(iter(inputs.values()))), step):
        yield {name: tensor[start : start + step] for name, tensor in inputs.items()}


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One output of several batches, padded to one shape."""
    shape = np.max([part.shape for part in parts], axis=0)[1:]
    blank = b"" if parts[0].dtype == object else 0
    padded = [np.full((len(part), *shape), blank, part.dtype) for part in parts]
    for target, part in zip(padded, parts, strict=True):
        target[tuple(map(slice, part.shape))] = part
    return np.concatenate(padded)


def _specs(inputs: Mapping[str, Any]) -> dict[str, predict_request.Spec]:
    return {
        name: predict_request.Spec(
            tf.as_dtype(info.dtype).as_numpy_dtype, tuple(tf.TensorShape(info.tensor_shape))
        )
        for name, info in inputs.items()
    }


def _signature_definitions(version: Path) -> Mapping[str, Any]:
    saved = saved_model_pb2.SavedModel.FromString((version / "saved_model.pb").read_bytes())
    return dict(saved.meta_graphs[0].signature_def)


def _as_dict(message: Any) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
