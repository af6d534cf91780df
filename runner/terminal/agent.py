"""A program that is run in a terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from moorage.runner.events import Decision
from moorage.runner.terminal import profile as profiles
from moorage.runner.terminal.command import Command
from moorage.runner.transport import STANDING_ANSWERS, Emit, Launch, Transport, Workplace

agent_type = profiles.recognise


class TerminalAgent:
    transport: Literal["pty"] = "pty"
    capacity = 8
    resumes = True

    def __init__(
        self,
        command: Sequence[str],
        workplace: Workplace,
        *,
        type: str | None = None,
        profile: Path | None = None,
        width: int = 80,
        height: int = 1000,
    ) -> None:
        self._profile = profiles.load(command, type, profile)
        self._command = Command(command, self._profile, workplace)
        self._workplace, self._size = workplace, (height, width)
        self.type = self._profile.type
        self.models: Sequence[str] = (self.type if self.type != profiles.CUSTOM else Path(command[0]).name,)
        self.converses = self._profile.converses
        self.standing_answer: Decision | None = STANDING_ANSWERS.get(workplace.safety)
        # The emulator is slow to import, and a server of another kind of agent never needs it.
        from moorage.runner.terminal.transport import TerminalTransport

        self._transport = TerminalTransport

    def launch(self, launch: Launch, emit: Emit) -> Transport:
        return self._transport(self._command, self._profile, self._workplace, self._size, launch, emit)

    async def close(self) -> None:
        """Its processes share nothing."""


def demo_agent(workplace: Workplace, *, width: int = 80, height: int = 1000) -> TerminalAgent:
    command = [sys.executable, "-IS", str(Path(__file__).with_name("demo.py"))]
    return TerminalAgent(command, workplace, type="demo", width=width, height=height)
