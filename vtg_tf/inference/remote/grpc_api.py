"""TF-Serving's gRPC API. Its protos import TensorFlow."""

from collections.abc import Sequence
from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    prediction_service_pb2_grpc,
)

from vtg_tf.errors import ServerError
from vtg_tf.export.requests import model_spec, predict_request
from vtg_tf.export.signatures import Tensors
from vtg_tf.inference.remote import transport
from vtg_tf.inference.remote.transport import Metadata, Target

_ERRORS = {
    grpc.StatusCode.UNAVAILABLE: transport.UnavailableError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: transport.UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: transport.DeadlineError,
    grpc.StatusCode.NOT_FOUND: transport.NotFoundError,
}
_OPTIONS = [
    ("grpc.max_receive_message_length", 2**28),
    # By default, a channel waits up to two minutes to notice that a server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
]


class GrpcTransport:
    """See `Transport`. `place` is HOST:PORT."""

    def __init__(self, place: str, *, secure: bool, token: str | None, limit: int) -> None:
        place = f"dns:///{place}"  # Or a host named "unix" would be a scheme.
        if secure:
            channel = grpc.secure_channel(place, grpc.ssl_channel_credentials(), _OPTIONS)
        else:
            channel = grpc.insecure_channel(place, _OPTIONS)
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self._headers = [("authorization", f"Bearer {token}")] if token else []
        self._limit = limit

    def metadata(self, target: Target, timeout: float) -> Metadata:
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=model_spec(*target), metadata_field=["signature_def"]
        )
        response = self._call(self._stub.GetModelMetadata, request, timeout)
        found = get_model_metadata_pb2.SignatureDefMap()
        response.metadata["signature_def"].Unpack(found)
        signatures = {name: list(each.outputs) for name, each in found.signature_def.items()}
        return Metadata(response.model_spec.version.value, signatures)

    def predict(
        self,
        target: Target,
        signature: str,
        inputs: Tensors,
        outputs: Sequence[str],
        timeout: float,
    ) -> Tensors:
        request = predict_request(*target, signature, inputs)
        transport.check_size(request.ByteSize(), self._limit)
        response = self._call(self._stub.Predict, request, timeout)
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def _call(self, method: Any, request: Any, timeout: float) -> Any:
        try:
            return method(request, timeout=timeout, metadata=self._headers)
        except grpc.RpcError as error:
            code, details = error.code(), error.details() or ""
            too_large = code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than" in details
            kind = transport.TooLargeError if too_large else _ERRORS.get(code, ServerError)
            raise kind(f"{code.name}: {details}") from error
