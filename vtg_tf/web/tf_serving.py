"""TF-Serving's REST routes, answered by the models of this process."""

import json
from collections.abc import Mapping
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
from vtg_tf.web.settings import Settings
from vtg_tf.web.uploads import save_body
from vtg_tf.web.work import Job, Queue

_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


def tf_serving_routes(source: LocalSource, settings: Settings, queue: Queue) -> APIRouter:
    """Status, metadata and predict, under /v1/models."""
    definitions = {model: _signature_definitions(model.path) for model in source.models.values()}
    limit_mb = settings.max_json_mb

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
            await save_body(
                request,
                job.path,
                limit_mb=limit_mb,
                stall=settings.stall_seconds,
                timeout=job.timeout,
            )
            answer = await job.run(lambda: _predict(model, definitions[model], job.path))
            return Response(answer, media_type="application/json")

    return router


def _predict(model: LocalPredictor, definitions: Mapping[str, Any], body: Path) -> str:
    try:
        request = json.loads(body.read_bytes())
        if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
            raise ValueError("Send a JSON object with either 'instances' or 'inputs'.")
        signature = request.get("signature_name") or signatures.DEFAULT
        if not isinstance(signature, str) or signature not in model.signature_names:
            raise ValueError(f"Serving signature name: {signature!r} not found in signature def")
        outputs = model.run(signature, _inputs(request, definitions[signature].inputs))
    except json.JSONDecodeError as error:
        raise HTTPException(400, f"JSON Parse error: {error}") from error
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, str(error)) from error
    except tf.errors.InvalidArgumentError as error:
        lines = [line for line in error.message.splitlines() if line.strip() and "[[" not in line]
        raise HTTPException(400, (lines or [error.message])[-1]) from error

    columns = {
        name: json_tensors.encode(tensor, binary=name.endswith("_bytes"))
        for name, tensor in outputs.items()
    }
    key = "outputs" if "inputs" in request else "predictions"
    if len(columns) == 1:
        return json.dumps({key: next(iter(columns.values()))})
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return json.dumps({key: columns if "inputs" in request else list(rows)})


def _inputs(request: Mapping[str, Any], wanted: Mapping[str, Any]) -> signatures.Tensors:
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
    # An early export tests this too, but meanwhile it already allocates for that many rows.
    if "num_rows" in inputs and inputs["num_rows"].max() > inputs["features"].shape[1]:
        raise ValueError("num_rows must be from 1 to the rows given.")
    return inputs


def _tensor(name: str, value: Any, info: Any) -> np.ndarray:
    try:
        tensor = json_tensors.decode(value, tf.as_dtype(info.dtype).as_numpy_dtype)
    except (ValueError, RuntimeError) as error:  # NumPy's, for lists nested too deep.
        raise ValueError(f"{name}: {error}.") from error
    shape = tf.TensorShape(info.tensor_shape)
    if not tensor.size or not shape.is_compatible_with(tensor.shape):
        raise ValueError(f"{name}: expected the shape {shape} and some values, not {tensor.shape}.")
    return tensor


def _signature_definitions(version: Path) -> Mapping[str, Any]:
    saved = saved_model_pb2.SavedModel.FromString((version / "saved_model.pb").read_bytes())
    return dict(saved.meta_graphs[0].signature_def)


def _as_dict(message: Any) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
