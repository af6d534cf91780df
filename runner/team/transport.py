"""One conversation with a team."""

import asyncio
import functools
import logging

from moorage.runner import events
from moorage.runner.errors import TurnFailed
from moorage.runner.events import End, Event, Exit, Failure, Option, Ready, Text
from moorage.runner.prompts import Prompt, Said
from moorage.runner.team import context
from moorage.runner.team.bench import Bench
from moorage.runner.team.clients import Clients
from moorage.runner.team.file import Entry, Team
from moorage.runner.team.kit import Kit
from moorage.runner.team.sessions import Session
from moorage.runner.team.threads import Thread
from moorage.runner.team.tools.tool import ToolError
from moorage.runner.transport import Emit, Launch

_log = logging.getLogger(__name__)
_NO_REPLY = "[No reply.]"
"""Some providers want a reply between a tool's result and the user's next message."""


class TeamTransport:
    terminal = None

    def __init__(self, team: Team, launch: Launch, clients: Clients, emit: Emit) -> None:
        entry, session = team.entries[launch.model], Session.resume(launch.session)
        self._listener: Emit | None = emit
        self._bench = Bench(team, entry.policy, clients, session, self._emit)
        self._kits: dict[str, Kit] = {}
        member = next((member for member in entry.reach if member.name == session.agent), entry.reach[0])
        self._thread = Thread(member, self._kits, self._bench)
        session.agent, self._session_id = member.name, ""
        self._position = 0
        """The length of the history, as the conversation keeps it."""
        self._cancelled: asyncio.Task[Event] | None = None
        self._task = asyncio.create_task(self._start(entry))
        self._task.add_done_callback(lambda task: self._emit(_outcome(task)))

    def check(self, prompt: Prompt) -> None:
        """Any prompt reaches a model whole, and as text."""

    def send(self, prompt: Prompt) -> None:
        thread = self._thread
        thread.system = prompt.system or thread.system
        if thread.messages and thread.messages[-1].kind == "request":
            self._tell(Said("assistant", _NO_REPLY))
        for said in prompt.history:
            self._tell(said)
            thread.messages += self._bench.session.recall(self._position, said.text)
            self._position += 1
        known = len(thread.messages)
        self._tell(Said("user", prompt.text, prompt.images))
        self._task = asyncio.create_task(self._turn(prompt, known))
        # A callback, since a task that is cancelled before its first step runs none of its code.
        self._task.add_done_callback(functools.partial(self._finish, prompt, known))

    def answer(self, answer: Option | str) -> None:
        self._bench.questions.answer(answer)

    def interrupt(self) -> None:
        # A second cancellation would cut the cleaning up short. `Task.cancelling` would count anyio's own too.
        if self._cancelled is not self._task:
            self._cancelled = self._task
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
        self._session_id = self._bench.session.id
        if welcome := self._thread.member.welcome:
            self._emit(Text(welcome))
        return Ready()

    def _tell(self, said: Said) -> None:
        text = said.text if said.text.strip() else ""
        if said.role == "user":
            text = self._thread.member.expand(text, self._bench.team.workplace.environment)
        # Claude and Gemini refuse a blank message, and would go on refusing the history that holds it.
        blank = _NO_REPLY if said.role == "assistant" else "" if said.images else "[No text.]"
        self._thread.messages.append(context.as_message(Said(said.role, text or blank, said.images)))

    async def _turn(self, prompt: Prompt, known: int) -> Event:
        thread, member = self._thread, self._thread.member
        try:
            whole = await thread.answer(lambda text: self._emit(Text(text)), prompt.sampling)
        except Exception as error:
            thread.member = member
            thread.messages[known:] = context.after_failure(thread.messages[known:])
            if isinstance(error, TurnFailed | ToolError):
                return Failure(self._bench.redact(str(error)))
            _log.debug("A turn failed", exc_info=True)
            return Failure(self._bench.redact(f"{type(error).__name__}: {error}"))
        return End("stop" if whole else "length")

    def _finish(self, prompt: Prompt, known: int, task: asyncio.Task[Event]) -> None:
        session, messages, outcome = self._bench.session, self._thread.messages[known:], _outcome(task)
        session.agent = self._thread.member.name
        if isinstance(outcome, End):
            session.keep(self._position, prompt.text, messages)
            self._position += 2
        if (id := session.id) != self._session_id:
            self._session_id = id
            self._emit(events.Session(id))
        self._emit(outcome)

    def _emit(self, event: Event) -> None:
        if self._listener:
            self._listener(event)


def _outcome(task: asyncio.Task[Event]) -> Event:
    return End("interrupted") if task.cancelled() else task.result()
