"""One operation of a spec: its key, its parameters, its body, and then its handler."""

import asyncio
import contextlib
import hmac
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import orjson
from connexion.operations.abstract import AbstractOperation
from starlette.datastructures import Headers, QueryParams
from starlette.requests import ClientDisconnect, cookie_parser
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from moorage.handlers.call import Call, Service
from moorage.handlers.problems import Problem
from moorage.server import bodies
from moorage.server.schemas import Json, filler, follow
from moorage.server.spec import Spec


@dataclass(frozen=True, slots=True)
class Terms:
    """What the command line adds to a spec."""

    key: str | None
    largest_body: int


class Operation:
    """Connexion's own validators read the 3.0 view, are built anew for each request, and leave the body to be
    parsed again. These are compiled once, from the 3.1 original.
    """

    def __init__(self, routed: AbstractOperation, spec: Spec, service: Service, terms: Terms) -> None:
        self._handler, self._spec, self._service, self._terms = routed.function, spec, service, terms
        document = spec.document
        item = document["paths"][routed.path]
        operation = item[routed.method]
        self._keys = _places_of_key(document, operation) if terms.key else None
        listed = (follow(document, each)[0] for each in (*item.get("parameters", ()), *operation.get("parameters", ())))
        self._parameters = [
            (parameter, follow(document, parameter.get("schema"))[0], spec.validator(parameter.get("schema", {})))
            for parameter in {(each["in"], each["name"]): each for each in listed}.values()
        ]
        self._body, _ = follow(document, operation.get("requestBody"))
        self._schemas = {
            kind: (spec.validator(media.get("schema", {})), filler(document, media.get("schema"), request=True))
            for kind, media in self._body.get("content", {}).items()
        }
        success, _ = follow(document, operation["responses"].get("200"))
        self._encode = spec.encoder_of(success.get("content", {}).get("application/json", {}).get("schema"))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        self._authenticate(headers)
        parameters = self._read_parameters(scope, headers)
        body = await self._read_body(headers, receive) if self._schemas else {}
        async with _until_hang_up(receive), contextlib.AsyncExitStack() as cleanup:
            response = await self._handler(Call(self._service, self._spec, scope, parameters, body, cleanup))
            if not isinstance(response, Response):
                response = Response(self._encode(response), media_type="application/json")
            await response(scope, receive, send)

    def _authenticate(self, headers: Headers) -> None:
        if self._keys is None or not self._terms.key:
            return
        for name in self._keys:
            offered = headers.get(name, "")
            if name == "Authorization":
                scheme, _, token = offered.partition(" ")
                offered = token.strip() if scheme.lower() == "bearer" else ""
            if hmac.compare_digest(offered.encode("latin-1"), self._terms.key.encode()):
                return
        form = "Authorization: Bearer KEY" if self._keys[0] == "Authorization" else f"{self._keys[0]}: KEY"
        raise Problem(401, f"The key is missing or wrong. Send `{form}`.", headers={"www-authenticate": "Bearer"})

    def _read_parameters(self, scope: Scope, headers: Headers) -> dict[str, Any]:
        values = {}
        for parameter, schema, validator in self._parameters:
            name, place = parameter["name"], parameter["in"]
            value: Any
            match place:
                case "header":
                    value = headers.get(name) or None
                case "path":
                    value = scope["path_params"].get(name.replace("-", "_"))
                case "query":
                    value = QueryParams(scope["query_string"]).get(name)
                case _:
                    value = cookie_parser(headers.get("cookie", "")).get(name)
            if value is not None:
                if schema.get("type") in ("integer", "number", "boolean"):
                    with contextlib.suppress(orjson.JSONDecodeError):
                        value = orjson.loads(value)
                bodies.validate(validator, value, f"{place}.{name}")
                values[name.lower()] = value
            elif parameter.get("required"):
                raise Problem.invalid((f"{place}.{name}", "is required"))
            elif "default" in schema:
                values[name.lower()] = schema["default"]
        return values

    async def _read_body(self, headers: Headers, receive: Receive) -> Any:
        content_type = headers.get("content-type", next(iter(self._schemas)))
        kind = content_type.partition(";")[0].strip().lower()
        if kind not in self._schemas:
            wanted = " or ".join(self._schemas)
            raise Problem(415, f"Send the body as Content-Type: {wanted}.", [("header.Content-Type", "is not taken")])
        validator, fill = self._schemas[kind]
        if not (data := await bodies.read(headers, receive, self._terms.largest_body)):
            if self._body.get("required"):
                raise Problem(400, "The request needs a body.", [("body", "is required")])
            body = {}
        elif kind == "application/json":
            body = bodies.parse_json(data)
            bodies.validate(validator, body, "body")
        else:
            body = await bodies.parse_form(content_type, data)
            texts = {
                name: part if isinstance(part, str) else part.data.decode("latin-1") for name, part in body.items()
            }
            bodies.validate(validator, texts, "body")
        if fill:
            fill(body)
        return body


def _places_of_key(document: Json, operation: Json) -> list[str] | None:
    """The headers that may hold the key, or None where the spec says that none is needed."""
    requirements = operation.get("security", document.get("security"))
    if requirements is None:
        return ["Authorization"]
    if not requirements or {} in requirements:
        return None
    schemes = document["components"]["securitySchemes"]
    return [schemes[name].get("name", "Authorization") for requirement in requirements for name in requirement]


@contextlib.asynccontextmanager
async def _until_hang_up(receive: Receive) -> AsyncIterator[None]:
    """Cancel the block when the client goes, which ASGI tells only those who listen."""

    async def listen() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        scope.reschedule(0)

    try:
        async with asyncio.timeout(None) as scope:
            listener = asyncio.create_task(listen())
            try:
                yield
            finally:
                listener.cancel()
    except TimeoutError:
        if scope.expired():
            raise ClientDisconnect from None
        raise
