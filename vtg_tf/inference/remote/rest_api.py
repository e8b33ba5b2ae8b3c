"""TF-Serving's REST API, as a client. It needs no TensorFlow."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import urllib3

from vtg_tf.errors import ServerError
from vtg_tf.export.signatures import Tensors
from vtg_tf.inference.remote import json_tensors, transport
from vtg_tf.inference.remote.transport import Metadata, Target

_ERRORS = {
    404: transport.NotFoundError,
    413: transport.TooLargeError,
    429: transport.UnavailableError,
    502: transport.UnavailableError,
    503: transport.UnavailableError,
    504: transport.DeadlineError,
}


class RestTransport:
    """See `Transport`. `place` is HOST[:PORT]."""

    def __init__(self, place: str, *, secure: bool, token: str | None, limit: int) -> None:
        self._root = f"{'https' if secure else 'http'}://{place}/v1/models"
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._pool = urllib3.PoolManager(maxsize=16, headers=headers, retries=False)
        self._limit = limit

    def metadata(self, target: Target, timeout: float) -> Metadata:
        with _understanding():
            answer = self._call(target, "/metadata", None, timeout)
            found = answer["metadata"]["signature_def"]["signature_def"]
            signatures = {name: list(each["outputs"]) for name, each in found.items()}
            return Metadata(int(answer["model_spec"]["version"]), signatures)

    def predict(
        self,
        target: Target,
        signature: str,
        inputs: Tensors,
        outputs: Sequence[str],
        timeout: float,
    ) -> Tensors:
        columns = {name: json_tensors.encode(x, binary=True) for name, x in inputs.items()}
        body = json.dumps({"signature_name": signature, "inputs": columns}).encode()
        transport.check_size(len(body), self._limit)
        with _understanding():
            answer = self._call(target, ":predict", body, timeout)["outputs"]
            if not isinstance(answer, dict):  # A lone output comes without its name.
                answer = {outputs[0]: answer}
            return {name: json_tensors.decode(value) for name, value in answer.items()}

    def _call(self, target: Target, ending: str, body: bytes | None, timeout: float) -> Any:
        version = "" if target.version is None else f"/versions/{target.version}"
        try:
            response = self._pool.request(
                "POST" if body else "GET",
                f"{self._root}/{target.name}{version}{ending}",
                body=body,
                timeout=urllib3.Timeout(total=timeout),
                redirect=False,
            )
        except urllib3.exceptions.NewConnectionError as error:
            raise transport.UnavailableError(f"cannot connect: {error.__cause__}") from error
        except urllib3.exceptions.TimeoutError as error:
            raise transport.DeadlineError(str(error)) from error
        except urllib3.exceptions.HTTPError as error:
            raise transport.UnavailableError(f"the connection failed: {error}") from error
        if response.status == 200:
            return response.json()
        try:
            cause = response.json()["error"]
        except (ValueError, KeyError, TypeError):  # A proxy's page.
            cause = response.reason
        raise _ERRORS.get(response.status, ServerError)(f"HTTP {response.status}: {cause}")


@contextlib.contextmanager
def _understanding() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ServerError(f"its answer is not one of TF-Serving's ({error!r})") from error
