"""From what passed the proxy to a fixture's exchanges, with all that differs between runs made constant."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from moorage.conformance import replay
from moorage.conformance.documents import Json, Operation
from moorage.conformance.recording.proxy import Forward, Reply, Request
from moorage.conformance.target import Target
from moorage.conformance.wire import Event, parsed

_REQUEST_HEADERS = ("Authorization", "Content-Type", "Origin", "X-Conversation-Id", "X-Stainless-Retry-Count")
_RESPONSE_HEADERS = ("content-type", "retry-after", "www-authenticate", "x-should-retry")
_CONSTANTS = {
    r'"\d{4}-\d\d-\d\dT[^"]+"': '"2000-01-01T00:00:00Z"',
    r'"created": \d+': '"created": 946684800',
    r'"filePath": "[^"]*/(\w+/[^"/]+)"': r'"filePath": "/uploads/\1"',
    r"-{24}\w{16,}": "boundary",
    r"chatcmpl-\w+": "chatcmpl-0",
    r'"id": "\w+-(\d+)", "data"': r'"id": "0-\1", "data"',
}


@dataclass(slots=True)
class _Take:
    target: Target
    request: Request
    reply: Reply
    parts: list[bytes] = field(default_factory=list)


class Tape:
    def __init__(self) -> None:
        self._takes: list[_Take] = []

    def record(self, target: Target, request: Request, forward: Forward) -> Reply:
        self._takes.append(take := _Take(target, request, forward(request)))

        def parts() -> Iterator[bytes]:
            for part in take.reply.parts:
                take.parts.append(part)
                yield part

        return replace(take.reply, parts=parts())

    def exchanges(self, names: Mapping[str, str]) -> list[Json]:
        """`names` has the placeholder of each key, name or id. Of a run of polls, the last is kept."""
        runs = itertools.groupby(self._takes, lambda take: take.request)
        text = json.dumps([_exchange(list(run)[-1]) for _, run in runs])
        for real, placeholder in names.items():
            text = text.replace(real, placeholder)
        for pattern, constant in _CONSTANTS.items():
            text = re.sub(pattern, constant, text)
        return list(json.loads(text))


def _exchange(take: _Take) -> Json:
    request, reply = take.request, take.reply
    operation = _operation(take.target, request)
    headers = {name: request.headers[name.lower()] for name in _REQUEST_HEADERS if name.lower() in request.headers}
    asked = {"method": request.method, "path": request.path, "headers": headers} | _body(request.body)
    asked["valid"] = not take.target.judge.request(operation, request.path, headers, replay.body(asked))
    kept = {name: reply.headers[name] for name in _RESPONSE_HEADERS if name in reply.headers}
    answered: Json = {"status": reply.status, "headers": kept}
    if reply.streams:
        events = ({"event": each.name, "id": each.id, "data": each.data} for each in _events(take.parts))
        answered["events"] = [{key: value for key, value in each.items() if value is not None} for each in events]
    else:
        answered |= _abridged(_body(b"".join(take.parts)))
    return {"api": take.target.api, "operation": operation.id, "request": asked, "response": answered}


def _events(parts: list[bytes]) -> Iterator[Event]:
    return filter(None, map(Event.parse, parts))


def _operation(target: Target, request: Request) -> Operation:
    return next(
        operation
        for operation in target.operations.values()
        if operation.method == request.method and re.fullmatch(operation.path.replace("{id}", ".+"), request.path)
    )


def _body(data: bytes) -> Json:
    value = parsed(data.decode())
    return {"json": value} if isinstance(value, dict) else {"text": data.decode()} if data else {}


def _abridged(body: Json) -> Json:
    """A whole document would be a second copy of specs/, and metrics never repeat."""
    if "openapi" in body.get("json", ()):
        return {"json": {"openapi": body["json"]["openapi"], "info": {"title": body["json"]["info"]["title"]}}}
    if "text" in body:
        return {"text": "".join(line for line in body["text"].splitlines(keepends=True) if line.startswith("# TYPE"))}
    return body
