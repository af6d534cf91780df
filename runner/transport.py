"""The seam between a conversation and each kind of agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from moorage.runner.events import Decision, Event, Option
from moorage.runner.prompts import Prompt
from moorage.runner.uploads import Uploads

Emit: TypeAlias = Callable[[Event], None]
Safety: TypeAlias = Literal["balanced", "strict", "restricted", "autonomous"]

STANDING_ANSWERS: Mapping[Safety | None, Decision] = {"restricted": "deny", "autonomous": "allow"}
"""How a mode answers the permission questions of an agent that decides for itself what to ask."""


@dataclass(frozen=True, slots=True)
class Workplace:
    """What all the agents of one server share."""

    directory: Path
    environment: Mapping[str, str]
    """Without the server's own key."""
    uploads: Uploads
    scratch: Path
    """A private folder that goes when the server does."""
    safety: Safety | None = None
    """None when no flag was given."""


@dataclass(frozen=True, slots=True)
class Launch:
    model: str
    """One of `Agent.models`."""
    first: bool = False
    """The first launch of `default`: only it gets the user's `--continue`, first task and the like."""
    session: str | None = None
    """The session to resume. If that fails, a transport starts afresh or exits, and is then told the history."""


class Terminal(Protocol):
    def press(self, keys: str) -> None:
        """Send raw keys, at any time. Raises `Busy` when too many wait unread."""

    def text(self) -> str:
        """The last whole frame as plain text, with no blank rows at the end."""

    def styled(self) -> str:
        """The same frame with SGR sequences for its colours: one row a line, and no other control."""

    def cursor(self) -> tuple[int, int] | None:
        """The row and column, from 0, unless the cursor is hidden."""

    def modes(self) -> tuple[bool, bool]:
        """Whether the program has asked for paste markers, and for application cursor keys."""


class Transport(Protocol):
    """One running agent with one context.

    Only `close` waits. The other methods return at once and never emit before they have returned, so a
    conversation changes its state in single steps. Whatever goes wrong later is a `Failure` or an `Exit`.
    """

    @property
    def terminal(self) -> Terminal | None: ...

    def check(self, prompt: Prompt) -> None:
        """Raise `Refused` if the prompt could not arrive whole and as text. Called just before `send`."""

    def send(self, prompt: Prompt) -> None:
        """Start a turn. Called only when the agent is ready, idle and asks nothing."""

    def answer(self, answer: Option | Decision | str) -> None:
        """Close the open question: by one of its options, by "deny" if none denies, or by text if it is `input`."""

    def interrupt(self) -> None:
        """Stop the turn, with its open question, and keep the agent. `End("interrupted")` follows."""

    async def close(self) -> None:
        """End the agent and all that it started, within 2 s, and emit nothing more. Also called after `Exit`."""


class Agent(Protocol):
    """What the server was asked to serve. Its constructor raises `SetupError` for what it can already see."""

    @property
    def type(self) -> str:
        """AgentAPI's `agent_type`."""

    @property
    def transport(self) -> Literal["pty", "acp"]: ...

    @property
    def models(self) -> Sequence[str]:
        """The names that a chat request can pick. The first is the default."""

    @property
    def converses(self) -> bool:
        """It reads prose. If not, it might run a history or an instruction, so it is told none."""

    @property
    def resumes(self) -> bool:
        """A session holds all that it has heard. If not, it only adds to a history, and no failure spoils it."""

    @property
    def standing_answer(self) -> Decision | None:
        """The answer to every permission question, if the safety mode gives one."""

    @property
    def capacity(self) -> int:
        """The default of `--max-agents`."""

    def launch(self, launch: Launch, emit: Emit) -> Transport:
        """Begin to start one. Like a transport's methods, this neither waits, raises nor emits before it returns."""

    async def close(self) -> None:
        """Release what the transports shared. Called last."""
