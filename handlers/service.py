"""Operations about the server itself."""

from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.responses import Response

from moorage.generated.agentapi import Health
from moorage.handlers.call import Call


async def get_openapi(call: Call[None]) -> dict[str, Any]:
    return _as_reached(call, call.spec.document)


async def get_legacy_openapi(call: Call[None]) -> dict[str, Any]:
    return _as_reached(call, call.spec.legacy)


async def get_health(call: Call[None]) -> Health:
    return {}


async def get_metrics(call: Call[None]) -> Response:
    return Response(generate_latest(call.service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _as_reached(call: Call[None], document: dict[str, Any]) -> dict[str, Any]:
    """The document with the address that this client used, so that what it generates works as it is."""
    headers = Headers(scope=call.scope)
    scheme = "https" if headers.get("x-forwarded-proto") == "https" else "http"
    prefix = headers.get("x-forwarded-prefix", "").rstrip("/")
    first, *others = document.get("servers") or [{}]
    url = f"{scheme}://{headers.get('host', 'localhost')}{prefix}{call.spec.base_path}"
    return document | {"servers": [first | {"url": url}, *others]}
