"""How each API says no."""

import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.types import Scope

from moorage.generated import agentapi, chat
from moorage.runner import errors

_STATUSES: dict[type[errors.RunnerError], tuple[int, dict[str, str]]] = {
    errors.Refused: (400, {}),
    errors.NotFound: (404, {}),
    errors.Busy: (409, {}),
    errors.Repeated: (409, {"x-should-retry": "false"}),
    errors.Full: (429, {"retry-after": "2"}),
    errors.TurnFailed: (500, {}),
    errors.NotReady: (503, {}),
    errors.StorageError: (503, {}),
}
# These clients ignore x-should-retry, and would run a failed turn again. Only an invalid request stops them.
_RETRY_REGARDLESS = re.compile("langchainjs|ai-sdk")


class Problem(Exception):
    def __init__(
        self,
        status: int,
        detail: str,
        fields: Sequence[tuple[str, str]] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Each of `fields` is a location, such as `body.type`, and what is wrong there."""
        self.status, self.detail, self.fields, self.headers = status, detail, fields, dict(headers or {})

    @classmethod
    def invalid(cls, *fields: tuple[str, str]) -> "Problem":
        return cls(422, "; ".join(f"{location}: {message}" for location, message in fields), fields)

    @classmethod
    def of(cls, error: errors.RunnerError) -> "Problem":
        status, headers = _STATUSES[type(error)]
        return cls(status, str(error), headers=headers)

    def for_agentapi(self) -> agentapi.ErrorModel:
        body = agentapi.ErrorModel(title=HTTPStatus(self.status).phrase, status=self.status, detail=self.detail)
        if self.fields:
            body["errors"] = [{"location": location, "message": message} for location, message in self.fields]
        return body

    def for_chat(self, scope: Scope) -> tuple[int, chat.ErrorResponse]:
        final = self.headers.get("x-should-retry") == "false"
        deaf = final and _RETRY_REGARDLESS.search(Headers(scope=scope).get("user-agent", ""))
        status = 400 if deaf or self.status in (415, 422) else self.status
        error = chat.ChatError(
            message=self.detail,
            type="invalid_request_error" if status < 500 else "internal_error",
            code=re.sub(r"\W", "_", HTTPStatus(status).phrase.lower()),
        )
        if self.fields:
            error["param"] = self.fields[0][0].removeprefix("body.")
        return status, {"error": error}
