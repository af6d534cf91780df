"""Which hosts and web pages may reach a port."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers

from moorage.handlers.problems import Problem

_HOST = re.compile(r"(\[[^\]]*\]|[^:]*)(:\d*)?")


@dataclass(frozen=True, slots=True)
class Guard:
    hosts: Sequence[str]
    """In lower case, without ports; `*` is any."""
    origins: Sequence[re.Pattern[str]]
    origin_flag: str

    def admit(self, headers: Headers) -> str | None:
        """Refuse a foreign request. Gives the origin that CORS headers must name, if one was granted."""
        host = headers.get("host", "").lower()
        parts = _HOST.fullmatch(host)
        if "*" not in self.hosts and not (parts and parts[1] in self.hosts):
            raise Problem(403, f"The host {host[:100]!r} is not among --allowed-hosts.")
        origin = headers.get("origin")
        if origin is None:
            return None
        if any(pattern.fullmatch(origin) for pattern in self.origins):
            return origin
        # A proxy may rewrite Host, but only the browser can write Sec-Fetch-Site.
        site = headers.get("sec-fetch-site")
        if site == "same-origin" or (site is None and origin.lower() in (f"http://{host}", f"https://{host}")):
            return None
        raise Problem(403, f"The origin {origin[:100]!r} is not among {self.origin_flag}.")


def cors_headers(origin: str, request: Headers, *, preflight: bool) -> list[tuple[bytes, bytes]]:
    granted = {"allow-origin": origin, "expose-headers": "x-request-id, x-should-retry, retry-after"}
    if preflight:
        granted["allow-methods"] = request["access-control-request-method"]
        granted["allow-headers"] = request.get("access-control-request-headers", "")
        granted["max-age"] = "600"
    return [(f"access-control-{name}".encode(), value.encode("latin-1")) for name, value in granted.items()]
