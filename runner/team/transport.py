"""One conversation with a team."""

import asyncio
import logging
from dataclasses import replace

from moorage.runner.errors import TurnFailed
from moorage.runner.events import End, Event, Exit, Failure, Option, Ready, Text
from moorage.runner.prompts import Prompt, Said
from moorage.runner.team import context
from moorage.runner.team.bench import Bench
from moorage.runner.team.clients import Clients
from moorage.runner.team.file import Entry, Team
from moorage.runner.team.kit import Kit
from moorage.runner.team.threads import Thread
from moorage.runner.team.tools.tool import ToolError
from moorage.runner.transport import Emit

_log = logging.getLogger(__name__)


class TeamTransport:
    terminal = None

    def __init__(self, team: Team, entry: Entry, clients: Clients, emit: Emit) -> None:
        self._listener: Emit | None = emit
        self._bench = Bench(team, entry.policy, clients, self._emit)
        self._kits: dict[str, Kit] = {}
        self._thread = Thread(entry.reach[0], self._kits, self._bench)
        self._task = asyncio.create_task(self._start(entry))
        self._task.add_done_callback(self._finish)

    def check(self, prompt: Prompt) -> None:
        """Any prompt reaches a model whole, and as text."""

    def send(self, prompt: Prompt) -> None:
        thread = self._thread
        thread.system = prompt.system or thread.system
        told = [said for said in prompt.history if said.text or said.images]
        if thread.messages and thread.messages[-1].kind == "request":
            told.insert(0, Said("assistant", "[No reply.]"))  # Some providers want one between a tool and the user.
        for said in (*told, Said("user", prompt.text, prompt.images)):
            if said.role == "user":
                said = replace(said, text=thread.member.expand(said.text, self._bench.team.workplace.environment))
            thread.messages.append(context.as_message(said))
        self._task = asyncio.create_task(self._turn(prompt))
        self._task.add_done_callback(self._finish)

    def answer(self, answer: Option | str) -> None:
        self._bench.questions.answer(answer)

    def interrupt(self) -> None:
        if not self._task.cancelling():  # A second cancellation would cut the cleaning up short.
            self._task.cancel()

    async def close(self) -> None:
        self._listener = None
        self.interrupt()
        if self._bench.closers or not self._task.done():
            await asyncio.gather(asyncio.wait([self._task]), self._bench.close())

    async def _start(self, entry: Entry) -> Event:
        try:
            await self._bench.clients.open()
            self._kits.update((member.name, Kit(member, self._bench)) for member in entry.reach)
            for _, connection in self._bench.connections:
                connection.open()  # They start side by side.
            if self._bench.connections:
                for kit in self._kits.values():
                    await kit.tools()
        except Exception as error:
            return Exit(self._bench.redact(str(error)))
        if welcome := self._thread.member.welcome:
            self._emit(Text(welcome))
        return Ready()

    async def _turn(self, prompt: Prompt) -> Event:
        thread = self._thread
        member, known = thread.member, len(thread.messages) - 1
        try:
            whole = await thread.answer(lambda text: self._emit(Text(text)), prompt.sampling)
        except Exception as error:
            thread.member = member
            del thread.messages[known:]
            if isinstance(error, TurnFailed | ToolError):
                return Failure(self._bench.redact(str(error)))
            _log.debug("A turn failed", exc_info=True)
            return Failure(self._bench.redact(f"{type(error).__name__}: {error}"))
        return End("stop" if whole else "length")

    def _finish(self, task: asyncio.Task[Event]) -> None:
        # A callback, since a task that is cancelled before its first step runs none of its code.
        self._emit(End("interrupted") if task.cancelled() else task.result())

    def _emit(self, event: Event) -> None:
        if self._listener:
            self._listener(event)
