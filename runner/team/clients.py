"""The providers' clients, which all the conversations of a team share."""

import asyncio
import gc
import importlib
import shlex
from typing import Any

import httpx2
from pydantic_ai.models import Model

from moorage.runner.team import sdks
from moorage.runner.team.file import Team
from moorage.runner.team.providers import Choice

_RUNNER_OPTIONS = {
    "speculative_draft_model": "draft_model",
    "speculative_num_tokens": "num_tokens",
    "speculative_acceptance_rate": "min_acceptance_rate",
}


class Clients:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._models: dict[Choice, Model] = {}
        self._configured: set[Choice] = set()
        self._opening: asyncio.Future[None] | None = None
        self.http = httpx2.AsyncClient(timeout=sdks.PATIENCE, limits=httpx2.Limits(max_connections=None))
        self.resting: dict[Choice, float] = {}
        """Models that have failed, and until when their fallbacks go first."""
        self.catalog: dict[str, Any] = {}
        """Docker's MCP servers, once one was needed."""

    async def open(self) -> None:
        if not self._opening or (self._opening.done() and self._opening.exception()):
            self._opening = asyncio.ensure_future(asyncio.to_thread(self._build))
        await asyncio.shield(self._opening)

    async def model(self, choice: Choice) -> Model:
        if choice.provider == "dmr" and choice not in self._configured:
            await self._configure_runner(choice)
            self._configured.add(choice)
        return self._models[choice]

    async def close(self) -> None:
        await self.http.aclose()

    def _build(self) -> None:
        if any(toolset.server for member in self._team.members.values() for toolset in member.toolsets):
            importlib.import_module("moorage.runner.team.tools.mcp")  # Here, where it holds up no other conversation.
        for choice in self._team.choices:
            self._models[choice] = sdks.model_for(choice, self.http, self._team.workplace.environment)
        gc.freeze()  # Else each full collection walks all the SDKs, and stops the server for as long.

    async def _configure_runner(self, choice: Choice) -> None:
        """Docker Model Runner takes its engine's options apart from any request."""
        flags = choice.settings.get("runtime_flags", [])
        options = {
            "runtime-flags": shlex.split(flags) if isinstance(flags, str) else flags,
            "speculative": {to: choice.settings[key] for key, to in _RUNNER_OPTIONS.items() if key in choice.settings},
        }
        if options := {key: value for key, value in options.items() if value}:
            url = f"{choice.url.rstrip('/').removesuffix('/v1')}/_configure"
            (await self.http.post(url, json={"model": choice.model, **options})).raise_for_status()
