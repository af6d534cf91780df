"""Connexion routes from a spec to the handlers."""

import copy
from typing import Any

from connexion.middleware.abstract import RoutedAPI, RoutedMiddleware
from connexion.middleware.routing import RoutingMiddleware
from connexion.operations.abstract import AbstractOperation
from connexion.resolver import Resolver
from connexion.spec import OpenAPISpecification
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from moorage.handlers.call import Service
from moorage.handlers.problems import Problem
from moorage.server.operation import Operation, Terms
from moorage.server.resolving import resolve
from moorage.server.spec import Spec

_RESPONSES = (
    "This server has chat completions, not the Responses API. Set the client to use those: `use_responses_api=False` "
    "in LangChain, `openai.chat(model)` in the Vercel AI SDK, `client.chat.completions` in OpenAI's."
)


class Api:
    """An ASGI application. It raises what it refuses; `Edge` answers that."""

    def __init__(self, spec: Spec, service: Service, terms: Terms) -> None:
        self._service, self._terms = service, terms
        self.serve(spec)

    def serve(self, spec: Spec) -> None:
        """Route new requests by this spec."""
        view = _CheckedSpecification(copy.deepcopy(spec.legacy))  # type: ignore[no-untyped-call]
        options = {"base_path": spec.base_path, "resolver": Resolver(resolve)}
        operations = _Operations(self._unknown)
        operations.add_api(view, spec=spec, service=self._service, terms=self._terms, **options)
        routing = RoutingMiddleware(operations)
        routing.add_api(view, **options)  # type: ignore[arg-type]
        self.spec, self._routing = spec, routing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self  # With this, Starlette's router raises a wrong method instead of answering in plain text.
        try:
            await self._routing(scope, receive, send)
        except HTTPException as error:
            detail = f"This path does not take {scope['method']}."
            raise Problem(error.status_code, detail, headers=error.headers) from error

    async def _unknown(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].endswith("/responses"):
            raise Problem(404, _RESPONSES)
        paths = ", ".join(self.spec.base_path + path for path in self.spec.document["paths"])
        raise Problem(404, f"There is no such path. This port has {paths}.")


class _CheckedSpecification(OpenAPISpecification):
    @classmethod
    def _validate_spec(cls, spec: Any) -> None:
        """`Spec` has held it against the same schema, many times quicker and with every fault named."""


class _OperationsOfSpec(RoutedAPI[Operation]):
    def __init__(self, *args: Any, spec: Spec, service: Service, terms: Terms, **options: Any) -> None:
        super().__init__(*args, **options)
        self._shared = spec, service, terms
        self.add_paths()

    def make_operation(self, operation: AbstractOperation) -> Operation:
        return Operation(operation, *self._shared)


class _Operations(RoutedMiddleware[_OperationsOfSpec]):
    api_cls = _OperationsOfSpec
