"""The life of one ACP process, from its start to its end."""

import asyncio
import functools
import gc
import importlib
import logging
from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from moorage.runner.acp.process import Process
from moorage.runner.acp.quirks import environment
from moorage.runner.events import Decision, Event, Exit, Option, Ready
from moorage.runner.prompts import Prompt
from moorage.runner.transport import Emit, Workplace

if TYPE_CHECKING:
    from moorage.runner.acp.client import Client

START_PATIENCE = 120.0
_log = logging.getLogger(__name__)


class AcpTransport:
    terminal = None

    def __init__(
        self, command: Sequence[str], workplace: Workplace, old_session: str | None, emit: Emit, turnstile: asyncio.Lock
    ) -> None:
        self._command, self._workplace, self._listener = command, workplace, emit
        self._process = Process()
        self._client: Client
        self._over = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._spawning = asyncio.create_task(self._spawn(turnstile))
        self._own(self._live(old_session))

    def check(self, prompt: Prompt) -> None:
        self._client.check(prompt)

    def send(self, prompt: Prompt) -> None:
        self._client.send(prompt)

    def answer(self, answer: Option | Decision | str) -> None:
        self._client.permissions.answer(answer if isinstance(answer, Option) else None)

    def interrupt(self) -> None:
        self._client.interrupt()

    async def close(self) -> None:
        self._over = True
        await asyncio.wait([self._spawning])  # To cancel it could lose a process that has just started.
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self._spawning, *self._tasks, return_exceptions=True)
        await self._process.end()

    async def _spawn(self, turnstile: asyncio.Lock) -> None:
        async with turnstile:  # A fork holds up the event loop. One at a time, it can run in between.
            if not self._over:
                await self._process.start(self._command, self._workplace.directory, environment(self._workplace))

    async def _live(self, old_session: str | None) -> None:
        try:
            await asyncio.shield(self._spawning)
        except OSError as error:
            self._emit(Exit(f"The command {self._command[0]!r} could not be started: {error.strerror}."))
            return
        # The SDK is as slow to import as an agent is to start. This way neither the server nor the agent waits for it.
        await asyncio.to_thread(_load_sdk)
        from moorage.runner.acp.client import Client
        from moorage.runner.acp.session import Unusable

        self._client = Client(self._process, self._workplace, self._emit, self._own)
        async with self._client.connection:
            try:
                async with asyncio.timeout(START_PATIENCE):
                    resumed = await self._client.open(self._command, old_session)
                self._emit(Ready(resumed))
                await self._client.listen()
            except ConnectionError:
                pass
            except TimeoutError:
                self._exit(f"The command opened no ACP session in {START_PATIENCE:.0f} s. Is it in its ACP mode?")
            except Unusable as error:
                self._emit(Exit(str(error)))
            self._exit(self._process.fate)

    def _emit(self, event: Event) -> None:
        if not self._over:
            self._over = isinstance(event, Exit)
            self._listener(event)

    def _exit(self, why: str) -> None:
        said, code = self._process.last_words, self._process.code or 1
        self._emit(Exit(f"{why} Its last output:\n{said}" if said else why, code if code > 0 else 128 - code))

    def _own(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _log.error("The ACP transport failed.", exc_info=error)
            self._exit(f"moorage could not follow the agent ({type(error).__name__}).")


@functools.cache
def _load_sdk() -> None:
    importlib.import_module("moorage.runner.acp.client")
    gc.freeze()  # Else each full collection walks its schema, and stops the server for as long.
