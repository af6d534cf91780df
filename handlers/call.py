"""What a handler is given.

A handler is a public coroutine function in this package that takes one `call`, and is named like its operationId
in snake case. It returns a generated type, which is completed from the spec and sent as JSON, or a response.
"""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from starlette.types import Scope

from moorage.handlers.metrics import Metrics
from moorage.runner.chats import Chats
from moorage.runner.conversation import DEFAULT, Conversation
from moorage.runner.pool import Pool
from moorage.runner.uploads import Uploads

Body = TypeVar("Body")


class Spec(Protocol):
    document: dict[str, Any]
    legacy: dict[str, Any]
    base_path: str

    def encoder(self, name: str) -> Callable[[object], bytes]:
        """Gives the JSON of a value of the named schema, with the spec's constants filled in."""


@dataclass(frozen=True, slots=True)
class Service:
    """What lives as long as the server."""

    pool: Pool
    chats: Chats
    uploads: Uploads
    metrics: Metrics
    heartbeat: float
    started: int = field(default_factory=lambda: int(time.time()))


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Call(Generic[Body]):
    """A request that has passed its spec, with the spec's defaults filled in."""

    service: Service
    spec: Spec
    scope: Scope
    parameters: dict[str, Any]
    """By their names in lower case."""
    body: Body
    cleanup: AsyncExitStack
    """Closed when the response has been sent, or the client has hung up."""

    @property
    def name(self) -> str:
        return self.parameters.get("x-conversation-id") or DEFAULT

    @property
    def conversation(self) -> Conversation:
        return self.service.pool.find(self.name)
