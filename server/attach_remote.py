"""The server, as `moorage attach` uses it: a stream of frames, and raw messages."""

import contextlib
import os
from collections.abc import AsyncIterator
from typing import Any

import httpx
import orjson

from moorage.generated.agentapi import TerminalFrame
from moorage.runner.errors import SetupError
from moorage.server.attach_window import printable

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_WATCH, _PRESS = "subscribeTerminal", "post-message"


class Refusal(SetupError):
    """The server answered, with a no."""


class Remote:
    def __init__(self, client: httpx.AsyncClient, press_path: str, stream: httpx.Response) -> None:
        self._client, self._press_path, self._stream = client, press_path, stream

    async def frames(self) -> AsyncIterator[TerminalFrame]:
        rest = b""
        async for block in self._stream.aiter_bytes():  # `aiter_lines` would also split at U+2028 in a row.
            *lines, rest = (rest + block).split(b"\n")
            for line in lines:
                if line.startswith(b"data: "):
                    yield orjson.loads(line.removeprefix(b"data: "))

    async def press(self, keys: str) -> None:
        await _check(await self._client.post(self._press_path, json={"type": "raw", "content": keys}))


@contextlib.asynccontextmanager
async def connect(url: str, key: str, name: str) -> AsyncIterator[Remote]:
    """A connection that fails, now or later, raises `SetupError`."""
    headers = {"X-Conversation-Id": name} | ({"Authorization": f"Bearer {key}"} if key else {})
    if not (name + key).isprintable() or name != name.strip():
        raise SetupError("The key or the conversation's name holds characters that a header cannot.")
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
        if not (base.host and (base.port or 0) < 1 << 16):
            raise httpx.InvalidURL("it needs a host, and a port below 65536")
        async with httpx.AsyncClient(
            base_url=base,
            headers={field.encode(): os.fsencode(value) for field, value in headers.items()},
            timeout=httpx.Timeout(None, connect=10),
            # A proxy in the environment is not the way to this machine, and a transport of our own takes none.
            transport=httpx.AsyncHTTPTransport() if base.host in _LOOPBACK else None,
        ) as client:
            paths = _paths(await _check(await client.get("/openapi.json", timeout=10)))
            async with client.stream("GET", paths[_WATCH]) as stream:
                yield Remote(client, paths[_PRESS], await _check(stream))
    except httpx.InvalidURL as error:
        raise SetupError(f"{url!r} is not an address such as localhost:3284: {error}.") from error
    except httpx.HTTPError as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise SetupError(f"No connection to {url}: {cause}.") from error


def _paths(response: httpx.Response) -> dict[str, str]:
    """By operationId, since a spec's author may move them."""
    paths = {
        operation.get("operationId", ""): path
        for path, item in _body(response).get("paths", {}).items()
        for operation in item.values()
        if isinstance(operation, dict)
    }
    if not paths.keys() >= {_WATCH, _PRESS}:
        raise SetupError(f"{response.url} describes no terminal. Give the address of moorage's AgentAPI port.")
    return paths


async def _check(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    if response.status_code == 401:
        raise Refusal("The key is missing or wrong. Give --api-key or --api-key-env.")
    await response.aread()
    raise Refusal(printable(str(_body(response).get("detail") or f"{response.url} answered {response.status_code}.")))


def _body(response: httpx.Response) -> dict[str, Any]:
    with contextlib.suppress(orjson.JSONDecodeError):
        if isinstance(body := orjson.loads(response.content), dict):
            return body
    return {}
