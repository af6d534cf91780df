"""All the conversations of one server: which exist, which have an agent, and for how long."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from moorage.runner.berths import Berths
from moorage.runner.conversation import DEFAULT, Conversation
from moorage.runner.errors import NotFound, Refused, RunnerError
from moorage.runner.events import Exit
from moorage.runner.history import Context
from moorage.runner.log import Log, Message
from moorage.runner.store import Store, Summary
from moorage.runner.transport import Agent
from moorage.runner.turn import Turn

LONGEST_NAME = 256
RESTOCK_DELAY = 1.0
"""Seconds for which a turn has the machine to itself, before a spare starts beside it."""
_SPARE, _ANONYMOUS, _NAMED = range(3)


@dataclass(frozen=True, slots=True)
class Limits:
    agents: int
    spares: int = 4
    logs: int = 1000
    ttl: float = 1800
    """Seconds that an idle agent is kept; 0 for ever."""


class Pool:
    def __init__(self, agent: Agent, limits: Limits, store: Store | None = None) -> None:
        self.agent, self.limits, self.store = agent, limits, store
        self.berths = Berths(limits.agents)
        self.on_turn: Callable[[Turn], None] = lambda turn: None
        self.on_exit: Callable[[str, Exit], None] = lambda name, event: None
        self.on_drop: Callable[[Conversation], None] = lambda conversation: None
        self.proven = False
        """The command has worked at least once."""
        self._named: dict[str, Conversation] = {}
        """The least recently written comes first."""
        self._anonymous: dict[str, Conversation] = {}
        self._spares: dict[str, Conversation] = {}
        self._expiries: dict[Conversation, asyncio.TimerHandle] = {}
        self._restock: asyncio.TimerHandle | None = None
        self._stocking = False
        self._open_default()

    def __iter__(self) -> Iterator[Conversation]:
        return iter([*self._named.values(), *self._anonymous.values()])

    def shelved(self) -> list[Summary]:
        """The conversations that are only in the database."""
        return [summary for summary in self.store.summaries() if summary.name not in self._named] if self.store else []

    def find(self, name: str) -> Conversation:
        if found := self._named.get(name) or self._anonymous.get(name) or self._load(name):
            return found
        raise NotFound(f"There is no conversation {name!r}. The first message under a name starts one.")

    @contextlib.contextmanager
    def writing(self, name: str, model: str | None = None) -> Iterator[Conversation]:
        """The conversation of that name. If it is new, and the block fails before it says anything, it is dropped."""
        if name in self._anonymous:
            raise Refused("An anonymous conversation belongs to the chat client that began it, and takes no others.")
        if len(name) > LONGEST_NAME:
            raise Refused(f"X-Conversation-Id is limited to {LONGEST_NAME} characters.")
        known = self._named.pop(name, None) or self._load(name)
        conversation = self._register(known or self._fresh(model), name)
        try:
            yield conversation
        except BaseException:
            if not known and conversation.log.blank and conversation.idle and not conversation.mooring.transport:
                self.drop(conversation)
            raise
        self._trim(conversation)

    def anonymous(self, model: str) -> Conversation:
        conversation = self._fresh(model)
        self._anonymous[conversation.id] = conversation
        return conversation

    async def delete(self, name: str) -> None:
        """Return once its processes are gone."""
        conversation = self.find(name)
        if self.store and conversation.named:
            self.store.delete(name)
        self.drop(conversation)
        if name == DEFAULT:
            self._open_default().first_launch = False
        await self.berths.drain()

    def drop(self, conversation: Conversation) -> None:
        """Take a conversation out of memory."""
        for held in (self._named, self._anonymous, self._spares):
            if held.get(conversation.id) is conversation:
                del held[conversation.id]
        conversation.close()
        self.on_drop(conversation)
        if self.store and conversation.named:
            self.store.unload(conversation.id)

    def restock(self, delay: float = 0) -> None:
        """Start spare agents, one after another so that they slow no turn."""
        self._stocking = True
        if self._restock and delay:
            return
        if self._restock:
            self._restock.cancel()
        self._restock = asyncio.get_running_loop().call_later(delay, self._add_spare)

    def probe(self) -> None:
        """Start one agent for whoever comes first, so that a command that cannot start is noticed now."""
        if self.berths.take_spare():
            spare = self._blank(self.agent.models[0])
            self._spares[spare.id] = spare
            spare.launch()

    async def close(self) -> None:
        self.berths.closed = True
        for conversation in [*self, *self._spares.values()]:
            conversation.close()
        await self.berths.drain()
        await self.agent.close()

    def save(self, conversation: Conversation, new: Sequence[Message] = ()) -> None:
        if self.store and self._named.get(conversation.id) is conversation:
            self.store.save(conversation.id, conversation.context, conversation.log.messages, new)

    def changed(self, conversation: Conversation) -> None:
        self.proven = self.proven or conversation.mooring.ready
        rank = self._rank(conversation)
        self.berths.offer(conversation, rank)
        if rank in (None, _SPARE):
            if expiry := self._expiries.pop(conversation, None):
                expiry.cancel()
        elif self.limits.ttl and conversation not in self._expiries:
            self._expiries[conversation] = asyncio.get_running_loop().call_later(self.limits.ttl, conversation.rest)
        if conversation.named or conversation.closed or not conversation.idle:
            return
        if not conversation.mooring.transport or conversation.context.spoiled:
            self.drop(conversation)
        elif rank == _SPARE and conversation.mooring.ready and self._stocking:
            self.restock()

    def _rank(self, conversation: Conversation) -> int | None:
        if not conversation.mooring.transport:
            return None
        if conversation.id in self._spares:
            return _SPARE
        if not conversation.idle or self._precious(conversation):
            return None
        return _NAMED if conversation.named else _ANONYMOUS

    def _precious(self, conversation: Conversation) -> bool:
        """Its state could not be brought back."""
        unresumable = conversation.named and not self.agent.converses and conversation.mooring.transport
        return conversation.id == DEFAULT or bool(unresumable)

    def _fresh(self, model: str | None) -> Conversation:
        model = model or self.agent.models[0]
        for spare in list(self._spares.values()):
            if spare.approval:  # The dialog may have been settled for good since.
                self.drop(spare)
            elif spare.context.model == model:
                if self._stocking:
                    self.restock(RESTOCK_DELAY)
                return self._spares.pop(spare.id)
        return self._blank(model)

    def _blank(self, model: str) -> Conversation:
        return Conversation(f"anonymous-{secrets.token_hex(8)}", self, Context(model), Log())

    def _add_spare(self) -> None:
        self._restock = None
        wanted = len(self._spares) < self.limits.spares
        if wanted and all(spare.mooring.ready for spare in self._spares.values()):
            self.probe()

    def _register(self, conversation: Conversation, name: str) -> Conversation:
        conversation.id, conversation.named = name, True
        self._named[name] = conversation
        return conversation

    def _open_default(self) -> Conversation:
        default = self._load(DEFAULT) or self._register(self._blank(self.agent.models[0]), DEFAULT)
        default.first_launch = not default.context.history and not default.context.session
        return default

    def _load(self, name: str) -> Conversation | None:
        if not (stored := self.store and self.store.load(name)):
            return None
        context, messages = stored
        if context.model not in self.agent.models:
            context.model = self.agent.models[0]
        conversation = self._register(Conversation(name, self, context, Log()), name)
        conversation.log.restore(messages)
        conversation.turn = conversation.record.recover()
        self._trim(conversation)
        return conversation

    def _trim(self, newest: Conversation) -> None:
        if (excess := len(self._named) - 1 - self.limits.logs) <= 0:
            return
        for conversation in list(self._named.values()):
            if excess and conversation is not newest and conversation.idle and not self._precious(conversation):
                with contextlib.suppress(RunnerError):  # What cannot be stored now stays in memory.
                    self.save(conversation)
                    self.drop(conversation)
                    excess -= 1
