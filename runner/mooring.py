"""A conversation's agent process, which comes and goes while the conversation stays."""

import asyncio
import time
from collections.abc import Callable

from moorage.runner.berths import Berths
from moorage.runner.errors import NotReady
from moorage.runner.events import Event
from moorage.runner.journal import Bell
from moorage.runner.transport import Agent, Emit, Launch, Terminal, Transport

START_PATIENCE = 30.0


class Mooring:
    def __init__(self, agent: Agent, berths: Berths, emit: Emit) -> None:
        self._agent, self._berths, self._emit = agent, berths, emit
        self.transport: Transport | None = None
        self.ready = False
        self.informed = False
        """The running agent knows the conversation so far."""
        self.last_words = "The agent was ended before it was ready."
        self.changed = Bell()
        self.painted = Bell()
        self.frames = 0
        self._deadline: asyncio.TimerHandle | None = None

    @property
    def terminal(self) -> Terminal | None:
        return self.transport.terminal if self.transport else None

    def launch(self, launch: Launch) -> None:
        """Start the agent in a berth that the caller has taken."""

        def emit(event: Event) -> None:
            if self.transport is transport:  # It is let go of a moment before it closes.
                self._emit(event)

        self.transport = transport = self._agent.launch(launch, emit)

    def cast_off(self, name: str) -> None:
        if self.transport:
            self._berths.clear(name, self.transport)
        self.transport, self.ready, self.informed = None, False, False
        self.reprieve()
        self.paint()

    def paint(self) -> None:
        self.frames += 1
        self.painted.ring()

    def interrupt(self, patience: float, give_up: Callable[[], None]) -> None:
        """Ask once for the turn to stop, and call `give_up` unless `reprieve` comes in time."""
        if self.transport and not self._deadline:
            self._deadline = asyncio.get_running_loop().call_later(patience, give_up)
            self.transport.interrupt()

    def reprieve(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None

    async def until(self, done: Callable[[], object]) -> None:
        """Wait for a starting agent."""
        deadline = time.monotonic() + START_PATIENCE
        while not done():
            if not await self.changed.wait(deadline - time.monotonic()):
                raise NotReady(f"The agent is not ready after {START_PATIENCE:.0f} s.{self.screen()}")

    def screen(self) -> str:
        text = self.terminal.text().strip() if self.terminal else ""
        return "\nIts screen shows:\n" + "\n".join(filter(str.strip, text.splitlines()))[-4000:] if text else ""
