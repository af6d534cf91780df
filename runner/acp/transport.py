"""One ACP process with one session."""

import asyncio
import contextlib
import logging
from collections.abc import Coroutine, Sequence
from typing import Any

from acp import RequestError
from acp.connection import Connection
from acp.meta import AGENT_METHODS, CLIENT_METHODS
from acp.utils import serialize_params
from pydantic import ValidationError

from moorage.runner.acp import prompting
from moorage.runner.acp.permissions import Permissions
from moorage.runner.acp.process import Process
from moorage.runner.acp.reply import Reply
from moorage.runner.acp.session import OpenSession, Unusable, environment, open_session
from moorage.runner.acp.tools import Tools
from moorage.runner.acp.usage import Meter
from moorage.runner.acp.wording import explain
from moorage.runner.errors import RunnerError
from moorage.runner.events import Decision, End, Event, Exit, Failure, Option, Ready, Session
from moorage.runner.prompts import Prompt
from moorage.runner.transport import Emit, Workplace

START_PATIENCE = 120.0
_CANCEL_AGAIN = 0.5
_SESSION_LOST = RequestError.resource_not_found().code
_log = logging.getLogger(__name__)


class AcpTransport:
    terminal = None

    def __init__(self, command: Sequence[str], workplace: Workplace, old_session: str | None, emit: Emit) -> None:
        self._uploads, self._listener = workplace.uploads, emit
        self._process = Process()
        self._agent = Connection(self._serve, self._process, listening=False)
        self._permissions = Permissions(self._emit)
        self._session: OpenSession
        self._meter: Meter
        self._reply: Reply | None = None
        """None until the first prompt, so that a replayed history is not taken for news."""
        self._turn: asyncio.Task[None] | None = None
        self._interrupted = self._resumable = self._over = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._spawning = asyncio.create_task(self._process.start(command, workplace.directory, environment(workplace)))
        self._own(self._live(command, workplace, old_session))

    def check(self, prompt: Prompt) -> None:
        prompt.flatten(self._uploads, images_sent_apart=self._session.takes_images)  # Its files may not fit.

    def send(self, prompt: Prompt) -> None:
        self._turn = self._own(self._take_turn(prompt))

    def answer(self, answer: Option | Decision | str) -> None:
        self._permissions.answer(answer if isinstance(answer, Option) else None)

    def interrupt(self) -> None:
        if self._turn and not self._interrupted:
            self._interrupted = True
            self._own(self._cancel(self._turn))
            self._permissions.dismiss()

    async def close(self) -> None:
        self._over = True
        await asyncio.wait([self._spawning])  # To cancel it could lose a process that has just started.
        await self._agent.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self._spawning, *self._tasks, return_exceptions=True)
        await self._process.end()

    def _emit(self, event: Event) -> None:
        if not self._over:
            self._over = isinstance(event, Exit)
            self._listener(event)

    def _own(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _log.error("The ACP transport failed", exc_info=error)
            self._exit(f"moorage could not follow the agent ({type(error).__name__}).")

    def _exit(self, why: str) -> None:
        said, code = self._process.last_words, self._process.code or 1
        self._emit(Exit(f"{why} Its last output:\n{said}" if said else why, code if code > 0 else 128 - code))

    async def _live(self, command: Sequence[str], workplace: Workplace, old_session: str | None) -> None:
        try:
            await self._spawning
            self._agent.start_listening()
            async with asyncio.timeout(START_PATIENCE):
                self._session = await open_session(self._agent, command, workplace, old_session)
            self._meter = Meter(cumulative=self._session.quirks.cumulative_usage)
            self._emit(Ready(self._session.resumed))
            await self._agent.main_loop()
        except ConnectionError:
            pass
        except TimeoutError:
            self._exit(f"The command opened no ACP session in {START_PATIENCE:.0f} s. Is it in its ACP mode?")
        except OSError as error:
            self._exit(f"The command {command[0]!r} could not be started: {error.strerror}.")
        except (RequestError, ValidationError) as error:
            detail = explain(error) if isinstance(error, RequestError) else "its answer has the wrong shape"
            self._exit(f"The command failed ACP's handshake: {detail}.")
        except Unusable as error:
            self._emit(Exit(str(error)))
        if self._turn:
            await asyncio.wait([self._turn])  # Its result may have been the last thing that the agent said.
        self._exit(self._process.fate)

    async def _take_turn(self, prompt: Prompt) -> None:
        try:
            request, command = prompting.request(prompt, self._session, self._uploads)
        except RunnerError as error:
            self._end_turn(Failure(str(error)))
            return
        self._reply = reply = Reply(self._session.quirks, self._emit, to_command=command)
        try:
            result = await self._agent.send_request(AGENT_METHODS["session_prompt"], serialize_params(request))
        except ConnectionError:
            reply.finish(failed=True, counted=False)
        except RequestError as error:
            reply.finish(failed=True, counted=False)
            if error.code == _SESSION_LOST:  # An adapter can outlive the program that held its session.
                self._exit(f"The agent has lost its session: {explain(error)}.")
            self._end_turn(Failure(explain(error, self._session.logins)))
        else:
            result = result if isinstance(result, dict) else {}
            if usage := self._meter.read(result.get("usage")):
                self._emit(usage)
            worded = reply.finish(failed=False, counted=bool(usage))
            self._end_turn(Failure(worded) if worded else self._ending(result.get("stopReason")))

    def _ending(self, reason: object) -> End | Failure:
        match reason:
            case "max_tokens" | "max_turn_requests":
                return End("length")
            case "refusal":
                return Failure("The agent refused to go on, and has dropped this prompt from its context.")
            case "cancelled" if not self._permissions.denied:  # Some agents end a turn so when they are told no.
                return End("interrupted")
        return End()

    def _end_turn(self, ending: End | Failure) -> None:
        if self._interrupted:
            ending = End("interrupted")
        self._turn, self._interrupted = None, False
        self._permissions.dismiss()
        if ending in (End(), End("length")) and not self._resumable:
            # Any earlier, and a session that never heard the history might be resumed as one that knows it.
            self._resumable = True
            self._emit(Session(self._session.id))
        self._emit(ending)

    async def _cancel(self, turn: asyncio.Task[None]) -> None:
        """An agent that is still setting the turn up can miss a cancel, so it is repeated."""
        with contextlib.suppress(ConnectionError):
            while not turn.done():
                await self._agent.send_notification(AGENT_METHODS["session_cancel"], {"sessionId": self._session.id})
                await asyncio.wait([turn], timeout=_CANCEL_AGAIN)

    async def _serve(self, method: str, params: Any, is_notification: bool) -> Any:
        """The SDK starts these in the order of the wire, and they emit before they wait, so events keep that order."""
        if is_notification:
            match params:
                case {"sessionId": id, "update": update} if method == CLIENT_METHODS["session_update"]:
                    if self._reply and id == self._session.id:
                        self._reply.take(update)
            return None
        if method != CLIENT_METHODS["session_request_permission"]:
            raise RequestError.method_not_found(method)
        match params:
            case {"toolCall": dict(call), "options": list(options)} if all(map(_is_option, options)):
                title, detail = (self._reply.tools if self._reply else Tools()).describe(call)
                id = None if self._interrupted else await self._permissions.ask(title, detail, options)
                return {"outcome": {"outcome": "cancelled"} if id is None else {"outcome": "selected", "optionId": id}}
        raise RequestError.invalid_params()


def _is_option(option: object) -> bool:
    return isinstance(option, dict) and isinstance(option.get("optionId"), str)
