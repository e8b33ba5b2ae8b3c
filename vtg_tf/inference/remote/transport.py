"""What the gRPC and the REST client have in common."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from vtg_tf.errors import ServerError
from vtg_tf.export.signatures import Tensors


class UnavailableError(ServerError):
    """The server is down or busy. Another try may work."""


class DeadlineError(ServerError):
    """The server took too long."""


class NotFoundError(ServerError):
    """The server has no such model or version."""


class TooLargeError(ServerError):
    """The request is over our limit, or the server's. A smaller one may work."""


class Target(NamedTuple):
    """A model on a server. With no version, it is the newest."""

    name: str
    version: int | None = None


class Metadata(NamedTuple):
    """The version that is being served, and the names of each signature's outputs."""

    version: int
    signatures: Mapping[str, Sequence[str]]


class Transport(Protocol):
    """Makes one attempt at a call, in `timeout` seconds at most. Raises `ServerError`."""

    def metadata(self, target: Target, timeout: float) -> Metadata: ...

    def predict(
        self,
        target: Target,
        signature: str,
        inputs: Tensors,
        outputs: Sequence[str],
        timeout: float,
    ) -> Tensors: ...


def check_size(size: int, limit: int) -> None:
    """Stops a request of `size` bytes from being sent, if it is over `limit`."""
    if size > limit:
        raise TooLargeError(f"a request of {size:,} bytes is over the limit of {limit:,}")
