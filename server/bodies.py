"""Reading a request's body, and naming what is wrong with it."""

from collections.abc import AsyncGenerator
from typing import Any

import jsonschema_rs
import orjson
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from moorage.handlers.call import Upload
from moorage.handlers.problems import Problem

MEDIA_TYPES = ("application/json", "multipart/form-data")
MOST_VALUES = 500_000


async def read(headers: Headers, receive: Receive, limit: int) -> bytes:
    pieces: list[bytes] = []
    size, more = 0, True
    declared = int(headers.get("content-length", 0))
    while max(size, declared) <= limit:
        if not more:
            return b"".join(pieces)
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        pieces.append(message.get("body", b""))
        size, more = size + len(pieces[-1]), message.get("more_body", False)
    raise Problem(413, f"The body is larger than the {limit} bytes of --max-request-size.")


def parse_json(data: bytes) -> Any:
    if len(data) > MOST_VALUES and _values(data) > MOST_VALUES:
        raise Problem(413, f"The body has more than {MOST_VALUES} JSON values.")
    try:
        return orjson.loads(data)  # It also refuses bad UTF-8, lone surrogates and nesting past 1,024 levels.
    except orjson.JSONDecodeError as error:
        raise Problem(400, f"The body is not JSON: {error}.", [("body", error.msg)]) from error


def _values(data: bytes) -> int:
    """Counted without parsing, since a value of three bytes can take a hundred in memory."""
    pieces = data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * MOST_VALUES)
    return sum(map(b"".join(pieces[::2]).count, b",[{"))


async def parse_form(content_type: str, data: bytes) -> dict[str, Upload | str]:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield data

    try:
        form = await MultiPartParser(
            Headers({"content-type": content_type}), stream(), max_files=8, max_fields=64
        ).parse()
    except (MultiPartException, ValueError) as error:
        raise Problem(400, f"The body is not multipart form data: {error}", [("body", str(error))]) from error
    try:
        return {
            name: Upload(part.filename or "", await part.read()) if isinstance(part, UploadFile) else part
            for name, part in form.items()
        }
    finally:
        await form.close()


def validate(validator: jsonschema_rs.Draft202012Validator, value: Any, location: str) -> None:
    try:
        validator.validate(value)
    except jsonschema_rs.ValidationError as error:
        raise Problem.invalid(_field(deepest(error), location)) from error
    except ValueError as error:
        raise Problem.invalid((location, "is nested too deeply")) from error


def deepest(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """Of the alternatives that a value fits none of, the fault of the one that it came nearest to."""
    causes = [deepest(cause) for branch in getattr(error.kind, "context", ()) for cause in branch]
    here = [cause for cause in causes if cause.instance_path == error.instance_path]
    other_kinds = [
        cause for cause in here if hasattr(cause.kind, "types") or getattr(cause.kind, "property", "") == "$ref"
    ]
    causes = [cause for cause in causes if cause not in other_kinds]
    nearest = max(causes, key=lambda cause: len(cause.instance_path), default=error)
    return nearest if len(causes) == 1 or len(nearest.instance_path) > len(error.instance_path) else error


def _field(error: jsonschema_rs.ValidationError, location: str) -> tuple[str, str]:
    steps = [*error.instance_path, *getattr(error.kind, "unexpected", ())[:1]]
    if missing := getattr(error.kind, "property", None):
        steps.append(missing)
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in steps)
    return location + path, error.message[:300]
