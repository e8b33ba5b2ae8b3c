"""A server's address, with its secrets kept apart from what may be shown and stored."""

import base64
import ipaddress
import os
import re
import urllib.parse

from vtg_tf.errors import UsageError

KEY_VARIABLE = "VTG_WRITER_KEY"


class Endpoint:
    """Where requests go, and what they carry.

    Attributes:
        url: The API's root, with no credentials and no query. Only this may be shown.
        query: The parameters of the URL that was given.
        authorization: That header: the key, or else the URL's user and password.
        is_loopback: Whether it is this machine.
    """

    def __init__(self, url: str) -> None:
        try:
            parts = urllib.parse.urlsplit(url.strip())
            host, _ = parts.hostname, parts.port
            # A password with / ? or # in it would pass for the host and the path.
            if parts.scheme not in ("http", "https") or not host or url.count("@") > 1:
                raise ValueError
            if "@" in url and "@" not in parts.netloc:
                raise ValueError
        except ValueError:
            raise UsageError(
                "The writer's URL must be like http://localhost:11434 or https://HOST/v1, with "
                "the signs in any password percent-encoded."
            ) from None
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        path += "" if re.search(r"/v\d", path) else "/v1"
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self.query = dict(urllib.parse.parse_qsl(parts.query))
        self.is_loopback = _is_loopback(host)

        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", key):
            raise UsageError(f"${KEY_VARIABLE} must be one word of ASCII characters.")
        user, password = (urllib.parse.unquote(x or "") for x in (parts.username, parts.password))
        basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.authorization = f"Bearer {key}" if key else basic and f"Basic {basic}"
        secrets = {key, password or user, basic, *self.query.values()} - {""}
        secrets |= {urllib.parse.quote_plus(secret) for secret in secrets}
        self._secrets = sorted(secrets, key=len, reverse=True)

    def redacted(self, text: str, *, shortest: int = 1) -> str:
        """A server's `text`, without any secret of at least `shortest` characters."""
        for secret in self._secrets:
            text = text.replace(secret, "***") if len(secret) >= shortest else text
        return text


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
