"""All that one conversation's agents work with, and must put away at its end."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from moorage.runner.team.clients import Clients
from moorage.runner.team.file import Team
from moorage.runner.team.policy import Policy, Verdict
from moorage.runner.team.questions import Questions
from moorage.runner.team.sessions import Session
from moorage.runner.team.tools.tool import ToolError
from moorage.runner.team.toolsets import Server
from moorage.runner.transport import Emit

if TYPE_CHECKING:
    from moorage.runner.team.tools.mcp import Connection
    from moorage.runner.team.tools.processes import Command

REDACTED = "[redacted]"


class Bench:
    def __init__(self, team: Team, policy: Policy, clients: Clients, session: Session, emit: Emit) -> None:
        self.team, self.policy, self.clients, self.emit = team, policy, clients, emit
        self.session = session
        self.questions = Questions(emit)
        self.numbers = itertools.count(1)
        self.jobs: dict[str, Command] = {}
        self.connections: list[tuple[Server, Connection]] = []
        self.closers: set[Callable[[], Awaitable[None]]] = set()

    async def enforce(self, verdict: Verdict, title: str, detail: str = "") -> None:
        """Return only if the call may run."""
        if verdict.action == "deny":
            raise ToolError(f"Denied: {verdict.reason}. Do not try to reach the same end in another way.")
        if verdict.action == "ask":
            reasoned = f"{title} ({verdict.reason})" if verdict.reason else title
            if not await self.questions.permit(reasoned, detail):
                raise ToolError("Denied: the user did not allow this. Do not try to reach the same end in another way.")

    def redact(self, text: str) -> str:
        for secret in self.team.secrets:
            text = text.replace(secret, REDACTED)
        return text

    async def close(self) -> None:
        await asyncio.gather(*(close() for close in self.closers))
