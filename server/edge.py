"""What every request meets first and last: the guard, a request id, the error's shape and a log line."""

import logging
import re
import secrets
import time

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moorage.handlers.problems import Problem
from moorage.runner.errors import RunnerError
from moorage.runner.turn import request_id
from moorage.server.api import Api
from moorage.server.guard import Guard, cors_headers

_HUNG_UP = 499
_PLAIN_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"vary", b"Origin")]

logger = logging.getLogger("moorage.request")


class Edge:
    def __init__(self, app: ASGIApp, api: Api, guard: Guard) -> None:
        """`app` is `api`, perhaps behind the pages."""
        self._app, self._api, self._guard = app, api, guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, headers = time.monotonic(), Headers(scope=scope)
        scope.setdefault("extensions", {})  # Connexion copies the scope, and notes the operation in here.
        id = given if _PLAIN_ID.fullmatch(given := headers.get("x-request-id", "")) else secrets.token_hex(8)
        request_id.set(id)
        added, status = [(b"x-request-id", id.encode()), *_ALWAYS], 0

        async def marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message.get("headers", ()), *added]
            await send(message)

        try:
            app = self._app
            if origin := self._guard.admit(headers):
                preflight = scope["method"] == "OPTIONS" and "access-control-request-method" in headers
                added += cors_headers(origin, headers, preflight=preflight)
                app = Response(status_code=204) if preflight else app
            await app(scope, receive, marked)
        except ClientDisconnect:
            status = status or _HUNG_UP
        except Exception as error:
            if status:
                raise  # All that is left is to cut the connection, which uvicorn does.
            await self._refusal(error, scope)(scope, receive, marked)
        finally:
            # The operation stands in for the path, which may hold a conversation's name.
            operation = scope["extensions"].get("connexion_routing", {}).get("operation_id") or "-"
            line = {"request": id, "method": scope["method"], "operation": operation, "status": status}
            logger.info("request", line | {"ms": round((time.monotonic() - began) * 1000, 1)})

    def _refusal(self, error: Exception, scope: Scope) -> Response:
        if isinstance(error, RunnerError):
            problem = Problem.of(error)
        elif isinstance(error, Problem):
            problem = error
        else:
            logger.error("A request failed.", exc_info=error)
            detail = f"The server failed. Its log has the cause, under the request {request_id.get()}."
            problem = Problem(500, detail, headers={"x-should-retry": "false"})
        spec = self._api.spec
        if spec.name == "chat":
            status, refusal = problem.for_chat(scope)
            return Response(spec.encoder("ErrorResponse")(refusal), status, problem.headers, "application/json")
        body = spec.encoder("ErrorModel")(problem.for_agentapi())
        return Response(body, problem.status, problem.headers, "application/problem+json")
