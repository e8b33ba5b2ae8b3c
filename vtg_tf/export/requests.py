"""TF-Serving's request protos, for an export's warm-up and for the gRPC client."""

from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import model_pb2, predict_pb2

from vtg_tf.export.signatures import Tensors


def predict_request(name: str, version: int | None, signature: str, inputs: Tensors) -> Any:
    """A `PredictRequest`."""
    return predict_pb2.PredictRequest(
        model_spec=model_spec(name, version, signature),
        inputs={key: tf.make_tensor_proto(tensor) for key, tensor in inputs.items()},
    )


def model_spec(name: str, version: int | None, signature: str = "") -> Any:
    """A `ModelSpec`. With no version, it names the newest."""
    number = None if version is None else {"value": version}
    return model_pb2.ModelSpec(name=name, version=number, signature_name=signature)
