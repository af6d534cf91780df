"""A team file, as the agent that the server serves."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from moorage.runner.team.file import read_team
from moorage.runner.transport import Emit, Launch, Transport, Workplace

if TYPE_CHECKING:
    from moorage.runner.team.clients import Clients


class TeamAgent:
    type = "custom"
    transport: Literal["acp"] = "acp"
    """The contract's only word for "not a terminal"."""
    converses = True
    resumes = False
    standing_answer = None
    """A team applies the safety mode itself, and asks only what a person must decide."""

    def __init__(self, path: Path, workplace: Workplace, *, only: str | None = None) -> None:
        self._team = team = read_team(path, workplace, only)
        self._clients: Clients | None = None
        self.models: Sequence[str] = tuple(team.entries)
        servers = (toolset.server for member in team.members.values() for toolset in member.toolsets)
        runs_programs = team.harnesses or any(server and not server.url for server in servers)
        self.capacity = 16 if runs_programs else 256

    def launch(self, launch: Launch, emit: Emit) -> Transport:
        # Imported here, so that `moorage check` does not wait for pydantic-ai.
        from moorage.runner.team.clients import Clients
        from moorage.runner.team.transport import TeamTransport

        self._clients = self._clients or Clients(self._team)
        return TeamTransport(self._team, launch, self._clients, emit)

    async def close(self) -> None:
        await asyncio.gather(*(harness.close() for harness in self._team.harnesses.values()))
        if self._clients:
            await self._clients.close()
