"""openapi-core's verdict on a request, an answer or one event of a stream."""

import copy
import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any

from jsonschema.exceptions import best_match
from openapi_core import Config, OpenAPI
from openapi_core.deserializing.media_types.util import data_form_loads
from openapi_core.testing import MockRequest, MockResponse

from moorage.conformance.documents import Json, Operation, objects
from moorage.conformance.wire import Event

_HOST = "http://server"


class Judge:
    """Each method gives what is wrong, or None."""

    def __init__(self, document: Json) -> None:
        view = copy.deepcopy(document) | {"servers": [{"url": _HOST}]}
        # JSON Schema takes `contentSchema` as a mere note, so an event is judged with its data already parsed.
        for node in [node for node in objects(view) if "contentSchema" in node]:
            inner = node["contentSchema"]
            node.clear()
            node.update(inner)
        readers: Any = dict.fromkeys(("text/event-stream", "application/problem+json"), _json)
        readers["multipart/form-data"] = _form
        # `moorage check` validates a document. Doing it here again would take seconds.
        config = Config(spec_validator_cls=None, extra_media_type_deserializers=readers)  # type: ignore[arg-type]
        self._api = OpenAPI.from_dict(view, config)
        self._verdict = functools.lru_cache(maxsize=64)(self._answer)  # A poll brings the same answer many times.

    def request(self, operation: Operation, path: str, headers: Mapping[str, Any], body: bytes) -> str | None:
        kind = headers.get("Content-Type", "")
        request = MockRequest(_HOST, operation.method, path, headers=dict(headers), data=body, content_type=kind)
        return _first(self._api.iter_request_errors(request))

    def answer(self, operation: Operation, status: int, headers: Mapping[str, str], body: bytes) -> str | None:
        lasting = {
            name.lower(): value for name, value in headers.items() if name.lower() not in ("date", "x-request-id")
        }
        return self._verdict(operation, status, tuple(lasting.items()), body)

    def event(self, operation: Operation, event: Event) -> str | None:
        fields = {"event": event.name, "data": event.data, "id": event.id}
        body = json.dumps({name: value for name, value in fields.items() if value is not None}).encode()
        return self.answer(operation, 200, {"content-type": "text/event-stream"}, body)

    def _answer(
        self, operation: Operation, status: int, headers: tuple[tuple[str, str], ...], body: bytes
    ) -> str | None:
        request = MockRequest(_HOST, operation.method, operation.path.replace("{", "").replace("}", ""))
        response = MockResponse(body, status, dict(headers), dict(headers).get("content-type", "").lower())
        return _first(self._api.iter_response_errors(request, response))


def _json(data: bytes, **_: str) -> Any:
    return json.loads(data)


def _form(data: bytes, **parameters: str) -> Any:
    """openapi-core's own reader gives bytes, which its 3.1 validator does not take for a string."""
    return {name: part.decode("latin-1") for name, part in data_form_loads(data, **parameters).items()}


def _first(errors: Iterable[BaseException]) -> str | None:
    for error in errors:
        if violation := best_match(getattr(error.__cause__, "schema_errors", ())):
            return f"{violation.json_path}: {violation.message[:200]}"
        return str(error.__cause__ or error)[:200]
    return None
