"""A stand-in for TF-Serving, on its real protos, over gRPC and HTTP on loopback.

Like the real one, it runs sessions. It batches every request with a longer one, so every answer
comes back padded. It shares no code with the client, or with `vtg serve`.
"""

import base64
import concurrent.futures
import http.server
import json
import re
import threading

import grpc
import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from tensorflow.core.protobuf import config_pb2
from tensorflow_serving.apis import get_model_metadata_pb2 as metadata_pb2
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

_HTTP = {
    "INVALID_ARGUMENT": 400,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
}
GRPC_LIMIT = 4 * 2**20  # gRPC's default, and a typical proxy's.


class RefusalError(Exception):
    """Its arguments are the name of a gRPC status, and a message."""


class Loaded:
    def __init__(self, version):
        self.version = int(version.name)
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with self.session.graph.as_default():
            graph = tf.compat.v1.saved_model.load(self.session, ["serve"], str(version))
        self.signatures = graph.signature_def
        self._calls = {}

    def run_batch(self, name, inputs):
        """Like TF-Serving, and unlike `Session.run`, it does not compare the inputs' shapes."""
        given, wanted = (
            dict(x) for x in (self.signatures[name].inputs, self.signatures[name].outputs)
        )
        if name not in self._calls:
            feed, fetch = ([each[key].name for key in sorted(each)] for each in (given, wanted))
            options = config_pb2.CallableOptions(feed=feed, fetch=fetch)
            self._calls[name] = self.session._make_callable_from_options(options)
        types = {key: tf.as_dtype(info.dtype).as_numpy_dtype for key, info in given.items()}
        outputs = self._calls[name](*(np.asarray(inputs[key], types[key]) for key in sorted(given)))
        return dict(zip(sorted(wanted), outputs, strict=True))

    def run(self, name, inputs):
        signature = self.signatures[name]
        if set(inputs) != set(signature.inputs):
            raise RefusalError("INVALID_ARGUMENT", "input size does not match signature")
        size = len(next(iter(inputs.values())))
        if "features_bytes" in inputs:
            [own] = inputs["features_bytes"]
            inputs = {"features_bytes": np.array([own, own * 2], object)}
        elif "features" in inputs:
            [own] = inputs["features"]
            padded = np.concatenate([own, np.full_like(own, own.flat[0])])
            rows = [inputs["num_rows"][0], len(padded)]
            inputs = {"features": [padded, np.concatenate([own, own])], "num_rows": rows}
        return {key: value[:size] for key, value in self.run_batch(name, inputs).items()}


class ModelServer(prediction_service_pb2_grpc.PredictionServiceServicer):
    """`models` are by name. `faults` befall the next calls: a status's name, or "hang"."""

    def __init__(self):
        self.reset({})
        self._grpc = grpc.server(concurrent.futures.ThreadPoolExecutor(8))
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(self, self._grpc)
        port = self._grpc.add_insecure_port("127.0.0.1:0")
        self._grpc.start()
        self._http = _Listener(("127.0.0.1", 0), _Rest)
        self._http.models = self
        threading.Thread(target=self._http.serve_forever, args=[0.05], daemon=True).start()
        ports = {"grpc": port, "http": self._http.server_port}
        self.addresses = {scheme: f"{scheme}://127.0.0.1:{ports[scheme]}" for scheme in ports}

    def reset(self, models):
        self.models, self.faults, self.calls, self.tokens = dict(models), [], [], set()
        self.released = threading.Event()

    def stop(self):
        self._grpc.stop(0)
        self._http.shutdown()
        self._http.server_close()

    def find(self, spec, size):
        self.calls.append((spec.name, spec.signature_name, size))
        fault = self.faults.pop(0) if self.faults else None
        if fault == "hang":
            self.released.wait(30)
        elif fault:
            raise RefusalError(fault, "on purpose")
        model = self.models.get(spec.name)
        if not model or (spec.HasField("version") and spec.version.value != model.version):
            raise RefusalError("NOT_FOUND", f"Servable not found for request: {spec.name}")
        return model

    def GetModelMetadata(self, request, context):
        assert list(request.metadata_field) == ["signature_def"]
        model = self._find_or_abort(request, context)
        response = metadata_pb2.GetModelMetadataResponse()
        response.model_spec.version.value = model.version
        found = metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        response.metadata["signature_def"].Pack(found)
        return response

    def Predict(self, request, context):
        model = self._find_or_abort(request, context)
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        outputs = model.run(request.model_spec.signature_name, inputs)
        tensors = {name: tf.make_tensor_proto(value) for name, value in outputs.items()}
        return predict_pb2.PredictResponse(outputs=tensors)

    def _find_or_abort(self, request, context):
        self.tokens.add(dict(context.invocation_metadata()).get("authorization"))
        try:
            return self.find(request.model_spec, request.ByteSize())
        except RefusalError as refusal:
            context.abort(grpc.StatusCode[refusal.args[0]], refusal.args[1])


class _Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        """A client that has timed out has closed its socket. Any other error fails its call."""


class _Rest(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.models
        server.tokens.add(self.headers["Authorization"])
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if len(body) > GRPC_LIMIT:
            return self._send(413, b"<html>A proxy's page</html>")
        if server.faults[:1] == ["nonsense"]:
            return self._send(200, b"<html>Some other service</html>")
        name, version = re.match(r"/v1/models/([^/:]+)(?:/versions/(\d+))?", self.path).groups()
        request = json.loads(body or "{}")
        spec = {"name": name, "version": version, "signature_name": request.get("signature_name")}
        spec = json_format.ParseDict(spec, predict_pb2.PredictRequest().model_spec)
        try:
            model = server.find(spec, len(body))
            answer = self._predict(model, request) if body else self._metadata(model)
        except RefusalError as refusal:
            code, message = refusal.args
            return self._send(_HTTP[code], json.dumps({"error": message}).encode())
        text = json.dumps(answer, default=bytes.decode)
        return self._send(200, text.encode())

    do_POST = do_GET

    def _metadata(self, model):
        found = metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        found = json_format.MessageToDict(found, preserving_proto_field_name=True)
        return {"model_spec": {"version": str(model.version)}, "metadata": {"signature_def": found}}

    def _predict(self, model, request):
        def read(value):
            if isinstance(value, list):
                return [read(item) for item in value]
            return base64.b64decode(value["b64"]) if isinstance(value, dict) else value

        name = request["signature_name"]
        types = {key: tf.as_dtype(x.dtype) for key, x in model.signatures[name].inputs.items()}
        inputs = {
            key: np.array(read(value), types[key].as_numpy_dtype)
            for key, value in request["inputs"].items()
        }
        outputs = {key: value.tolist() for key, value in model.run(name, inputs).items()}
        return {"outputs": outputs if len(outputs) > 1 else outputs.popitem()[1]}

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
