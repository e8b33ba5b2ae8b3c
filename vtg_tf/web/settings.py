"""Where the service listens, and how much it takes on."""

import dataclasses
import math

from vtg_tf.errors import UsageError
from vtg_tf.inference.remote.server import MAX_REQUEST_MB, check_token


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The flags of `vtg serve`, whose help explains them.

    Attributes:
        stall_seconds: A client that sends or reads nothing for this long loses its place.
    """

    host: str = "127.0.0.1"
    port: int = 8080
    token: str | None = dataclasses.field(default=None, repr=False)
    sheet: str | None = None
    max_upload_mb: float = 1024
    max_minutes: float = 240
    workers: int = 2
    queue: int = 30
    stall_seconds: float = 30
    min_upload_kb_per_second: float = 16
    grace_seconds: float = 20  # Docker and Kubernetes are told to wait 30.

    def __post_init__(self) -> None:
        check_token(self.token)
        for name in ("max_upload_mb", "max_minutes", "workers"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"--{name} must be above 0, not {getattr(self, name)}.")
        for name in ("queue", "grace_seconds", "min_upload_kb_per_second"):
            if not 0 <= getattr(self, name) < math.inf:
                raise UsageError(f"--{name} must be 0 or more, not {getattr(self, name)}.")
        if not self.host:
            raise UsageError("--host is empty. 0.0.0.0 listens on every address.")

    @property
    def max_json_mb(self) -> float:
        """The largest body of JSON, which takes many times its size once it is parsed."""
        return min(self.max_upload_mb, MAX_REQUEST_MB)

    @property
    def max_made_mb(self) -> float:
        """The largest clip or reel. A small video can give a larger one."""
        return max(self.max_upload_mb, MAX_REQUEST_MB)
