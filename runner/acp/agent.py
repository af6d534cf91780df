"""An agent that speaks the Agent Client Protocol on its standard input and output."""

import asyncio
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from moorage.runner.acp.transport import AcpTransport
from moorage.runner.errors import SetupError
from moorage.runner.events import Decision
from moorage.runner.transport import STANDING_ANSWERS, Emit, Launch, Transport, Workplace


class AcpAgent:
    """Each conversation gets a process of its own.

    A second session in one process starts sooner, but nothing tells whose children are whose, so they could not be
    ended with their conversation. Spare agents hide the start instead.
    """

    transport: Literal["acp"] = "acp"
    converses = resumes = True
    capacity = 16

    def __init__(self, command: Sequence[str], workplace: Workplace, *, type: str) -> None:
        program = shutil.which(command[0], path=workplace.environment.get("PATH"))
        if not program and "/" in command[0]:
            program = shutil.which(workplace.directory / command[0])
        if not program:
            raise SetupError(f"The command {command[0]!r} was not found, or may not be run.")
        self._command = (str(Path(program).absolute()), *command[1:])  # It runs in another directory.
        self._workplace = workplace
        self._turnstile = asyncio.Lock()
        self.type = type
        self.models: Sequence[str] = (Path(program).name if type == "custom" else type,)
        self.standing_answer: Decision | None = STANDING_ANSWERS.get(workplace.safety)

    def launch(self, launch: Launch, emit: Emit) -> Transport:
        return AcpTransport(self._command, self._workplace, launch.session, emit, self._turnstile)

    async def close(self) -> None:
        """Its transports share nothing."""
