"""Our side of the protocol: turns, and what the agent sends during them.

It stands on the SDK's `Connection`. Its `ClientSideConnection` would drop the usage from a turn's result.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeAlias

from acp import RequestError
from acp.connection import Connection
from acp.meta import AGENT_METHODS, CLIENT_METHODS
from acp.utils import serialize_params

from moorage.runner.acp import prompting
from moorage.runner.acp.permissions import Permissions
from moorage.runner.acp.process import Process
from moorage.runner.acp.reply import Reply
from moorage.runner.acp.session import OpenSession, open_session
from moorage.runner.acp.tools import Tools
from moorage.runner.acp.usage import Meter
from moorage.runner.acp.wording import explain
from moorage.runner.errors import RunnerError
from moorage.runner.events import End, Exit, Failure, Session
from moorage.runner.prompts import Prompt
from moorage.runner.transport import Emit, Workplace

Owner: TypeAlias = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]

_CANCEL_AFTER, _CANCEL_AGAIN = 0.2, 0.5
_SESSION_LOST = RequestError.resource_not_found().code


class Client:
    def __init__(self, process: Process, workplace: Workplace, emit: Emit, own: Owner) -> None:
        self._workplace, self._emit, self._own = workplace, emit, own
        self.connection = Connection(self._serve, process)
        self.permissions = Permissions(emit)
        self._session: OpenSession
        self._meter: Meter
        self._reply: Reply | None = None
        """None until the first prompt, so that a replayed history is not taken for news."""
        self._turn: asyncio.Task[None] | None = None
        self._interrupted = self._resumable = False
        self._cancellable_at = 0.0

    async def open(self, command: Sequence[str], old_session: str | None) -> bool:
        """Whether the old session was resumed."""
        self._session = await open_session(self.connection, command, self._workplace, old_session)
        self._meter = Meter(cumulative=self._session.quirks.cumulative_usage)
        return self._session.resumed

    async def listen(self) -> None:
        """Until the agent is gone."""
        await self.connection.main_loop()
        if self._turn:
            await asyncio.wait([self._turn])  # Its result may have been the last thing that the agent said.

    def check(self, prompt: Prompt) -> None:
        prompt.flatten(self._workplace.uploads, images_sent_apart=self._session.takes_images)  # Its files may not fit.

    def send(self, prompt: Prompt) -> None:
        self._cancellable_at = time.monotonic() + _CANCEL_AFTER
        self._turn = self._own(self._take_turn(prompt))

    def interrupt(self) -> None:
        if self._turn and not self._interrupted:
            self._interrupted = True
            self._own(self._cancel(self._turn))
            self.permissions.dismiss()

    async def _take_turn(self, prompt: Prompt) -> None:
        try:
            request, command = prompting.request(prompt, self._session, self._workplace.uploads)
        except RunnerError as error:
            self._end_turn(Failure(str(error)))
            return
        self._reply = reply = Reply(self._session.quirks, self._emit, to_command=command)
        try:
            result = await self.connection.send_request(AGENT_METHODS["session_prompt"], serialize_params(request))
        except ConnectionError:
            return
        except RequestError as error:
            reply.finish(failed=True, counted=False)
            if error.code == _SESSION_LOST:  # An adapter can outlive the program that held its session.
                self._emit(Exit(f"The agent has lost its session: {explain(error)}."))
            else:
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
                return Failure("The agent refused to go on with this prompt.")
            case "cancelled" if not self.permissions.denied:  # Some agents end a turn so when they are told no.
                return End("interrupted")
        return End()

    def _end_turn(self, ending: End | Failure) -> None:
        if self._interrupted:
            ending = End("interrupted")
        self._turn, self._interrupted = None, False
        self.permissions.dismiss()
        if ending in (End(), End("length")) and not self._resumable:
            # Any earlier, and a session that never heard the history might be resumed as one that knows it.
            self._resumable = True
            self._emit(Session(self._session.id))
        self._emit(ending)

    async def _cancel(self, turn: asyncio.Task[None]) -> None:
        """An agent that is still setting the turn up can miss a cancel, so it is repeated.

        One in the turn's first moments can leave Copilot deaf to all later ones, so it waits for those to pass.
        """
        await asyncio.wait([turn], timeout=max(self._cancellable_at - time.monotonic(), 0))
        params = {"sessionId": self._session.id}
        with contextlib.suppress(ConnectionError):
            while not turn.done():
                await self.connection.send_notification(AGENT_METHODS["session_cancel"], params)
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
                id = None if self._interrupted else await self.permissions.ask(title, detail, options)
                return {"outcome": {"outcome": "cancelled"} if id is None else {"outcome": "selected", "optionId": id}}
        raise RequestError.invalid_params()


def _is_option(option: object) -> bool:
    return isinstance(option, dict) and isinstance(option.get("optionId"), str)
