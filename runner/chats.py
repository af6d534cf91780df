"""Callers that hold their own history: which conversation is theirs, and what a hang-up means."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from moorage.runner.conversation import Conversation
from moorage.runner.errors import Busy, Refused, Repeated, TurnFailed
from moorage.runner.history import digest, gist, marks
from moorage.runner.pool import RESTOCK_DELAY, Pool
from moorage.runner.prompts import Prompt
from moorage.runner.turn import Turn

SILENCE = 300.0
_REMEMBERED_CANCELS = 1000
_REPEATED = "This request was cut off after the agent may have run a tool, so a retry does not run it again."


@dataclass(frozen=True, slots=True)
class Chat:
    """One request. Its prompt holds the caller's whole history and instructions."""

    prompt: Prompt
    model: str
    name: str | None = None
    user: str = ""
    side_job: bool = False
    """A chat page's own errand, such as a title."""
    retry: bool = False
    """An SDK sent it again by itself."""


class Chats:
    def __init__(self, pool: Pool, timeout: float | None = None) -> None:
        """`timeout` limits a whole turn, with 0 for no limit. Without one, only silence is limited."""
        self._pool, self._timeout = pool, timeout
        self._heard: dict[bytes, list[Conversation]] = {}
        """Idle anonymous conversations, by all that they have heard."""
        self._keys: dict[Conversation, bytes] = {}
        self._cancelled: dict[bytes, None] = {}
        pool.on_drop = self._forget

    @contextlib.asynccontextmanager
    async def turn(self, chat: Chat) -> AsyncIterator[Turn]:
        """A turn that has begun. Leaving the block before `Turn.delivered` is set is a hang-up."""
        prompt = chat.prompt
        heard = marks(prompt.history)
        opening = (chat.model, chat.user, gist(prompt.system))
        key = digest(*opening, *heard)
        fingerprint = digest(key, prompt.text, repr(prompt.sampling), *(image.data for image in prompt.images))
        turn = Turn(replace(prompt, history=()), unattended=True, side_job=chat.side_job, fingerprint=fingerprint)
        if not self._pool.agent.converses and (chat.side_job or prompt.system):
            what = "a chat page's side job (a title or tags, say)" if chat.side_job else "a system message"
            raise _unspeakable(what, "Turn that off in the client")
        self._pool.restock(RESTOCK_DELAY)
        if chat.name and not chat.side_job:
            turn = await self._named(chat, turn, heard)
            with turn.listening():
                yield turn
            return
        if chat.retry and fingerprint in self._cancelled:
            raise Repeated(_REPEATED)
        conversation = self._claim(key) or self._tell(chat)
        try:
            await conversation.run(turn)
            self._limit(conversation, turn)
            yield turn
        finally:
            if turn.delivered and not turn.error and not chat.side_job:
                self._shelve(conversation, digest(*opening, *heard, *marks(conversation.context.history[-2:])))
            elif conversation.turn and conversation.turn is not turn:
                self._shelve(conversation, key)  # The agent never had this prompt.
            else:
                self._cancel(conversation, turn)
            self._pool.restock()

    async def _named(self, chat: Chat, turn: Turn, heard: list[bytes]) -> Turn:
        with self._pool.writing(chat.name or "", chat.model) as conversation:
            last = conversation.turn
            if last and last.fingerprint == turn.fingerprint:
                if not (last.delivered or last.listened):
                    return last
                if chat.retry and last.outcome == "failed" and not last.prompt:
                    raise Repeated(_REPEATED)
            conversation.refuse_if_busy(turn)
            if not conversation.idle:
                raise Busy("Another message waits for this conversation's agent to start.")
            context = conversation.context
            edited = bool(heard) and marks(context.history[-len(heard) :]) != heard
            if edited and not self._pool.agent.converses:
                raise _unspeakable("a history that it has not heard", "Send only the new message")
            if edited or context.model != chat.model or (context.spoiled and self._pool.agent.converses):
                mooring = conversation.mooring
                if mooring.informed or not mooring.transport or context.history or context.model != chat.model:
                    conversation.rest()
                    if edited or context.model != chat.model or self._pool.agent.resumes:
                        context.session = None
                context.model, context.spoiled = chat.model, False
                if edited:
                    context.history = list(chat.prompt.history)
            await conversation.run(turn)
        self._limit(conversation, turn)
        return turn

    def _tell(self, chat: Chat) -> Conversation:
        if chat.prompt.history and not self._pool.agent.converses:
            raise _unspeakable("a history that it has not heard", "Start a new chat, or send X-Conversation-Id")
        conversation = self._pool.anonymous(chat.model)
        conversation.context.history = list(chat.prompt.history)
        return conversation

    def _claim(self, key: bytes) -> Conversation | None:
        conversation = next((found for found in self._heard.get(key, ()) if found.idle), None)
        if conversation:
            self._forget(conversation)
        return conversation

    def _shelve(self, conversation: Conversation, key: bytes) -> None:
        if not conversation.closed:
            self._keys[conversation] = key
            self._heard.setdefault(key, []).append(conversation)

    def _forget(self, conversation: Conversation) -> None:
        if key := self._keys.pop(conversation, None):
            self._heard[key].remove(conversation)
            if not self._heard[key]:
                del self._heard[key]

    def _cancel(self, conversation: Conversation, turn: Turn) -> None:
        # A terminal does not tell us what it runs, so it may have run anything.
        if conversation.turn is turn and not turn.delivered and (turn.tools or self._pool.agent.transport == "pty"):
            self._cancelled[turn.fingerprint] = None
            if len(self._cancelled) > _REMEMBERED_CANCELS:
                del self._cancelled[next(iter(self._cancelled))]
        self._pool.drop(conversation)

    def _limit(self, conversation: Conversation, turn: Turn) -> None:
        if self._timeout == 0 or turn.outcome:
            return
        now = time.monotonic()
        if self._timeout:
            left, why = (
                turn.began + self._timeout - now,
                f"The turn passed the --request-timeout of {self._timeout:g} s.",
            )
        else:
            active = now if "running" in turn.tools.values() else turn.active
            left, why = active + SILENCE - now, f"The agent was silent for {SILENCE:g} s; see --request-timeout."
        if left > 0:
            turn.alarm = asyncio.get_running_loop().call_later(left, self._limit, conversation, turn)
        else:
            conversation.interrupt(TurnFailed(why))


def _unspeakable(what: str, way_out: str) -> Refused:
    return Refused(
        f"This program has no profile, so it might run {what} as commands. "
        f"{way_out}, or describe the program with --type or --profile."
    )
