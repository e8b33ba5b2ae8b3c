"""Where the service listens, and how much it takes on."""

import dataclasses
import math

from vtg_tf.errors import UsageError
from vtg_tf.serving.server import check_token


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The flags of `vtg serve`, whose help explains them.

    Attributes:
        stall_seconds: An upload that sends nothing for this long loses its place.
    """

    host: str = "127.0.0.1"
    port: int = 8080
    token: str | None = dataclasses.field(default=None, repr=False)
    max_upload_mb: float = 1024
    max_minutes: float = 240
    workers: int = 2
    queue: int = 30
    stall_seconds: float = 30

    def __post_init__(self) -> None:
        check_token(self.token)
        for name in ("max_upload_mb", "max_minutes", "workers"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"--{name} must be above 0, not {getattr(self, name)}.")
        if self.queue < 0:
            raise UsageError(f"--queue must be 0 or more, not {self.queue}.")
        if not self.host:
            raise UsageError("--host is empty. 0.0.0.0 listens on every address.")
