"""What a transport tells its conversation.

The order is `Ready`, then any number of turns, then `Exit` unless the transport was closed first. A turn opens
with `Transport.send` or with `Began`, and closes with exactly one `End`, `Failure` or `Exit`, after all its text.
Output and questions may also come between turns, from work that an agent left running.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Decision: TypeAlias = Literal["allow", "deny"]


@dataclass(frozen=True, slots=True)
class Ready:
    """The agent takes prompts. What it showed before is its greeting."""

    resumed: bool = False
    """It remembers the session that `Launch.session` named."""


@dataclass(frozen=True, slots=True)
class Session:
    """The id by which a later launch can resume what the agent has heard."""

    id: str


@dataclass(frozen=True, slots=True)
class Began:
    """The agent went to work with no prompt of ours: after raw keys, say."""


@dataclass(frozen=True, slots=True)
class Text:
    """More of the reply. The pieces of one turn, joined, are the chat API's answer."""

    text: str
    exact: bool = True
    """It is the agent's own markdown, not read off a screen."""


@dataclass(frozen=True, slots=True)
class View:
    """The message so far as a screen shows it, without chrome or dialogs. It replaces the last view.

    A message starts with each turn and after each answered question. One with no view shows its `Text`.
    """

    text: str


@dataclass(frozen=True, slots=True)
class Thought:
    """More of the agent's reasoning."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool that the agent runs itself. Later events with the same id replace this one."""

    id: str
    title: str
    status: Literal["running", "done", "failed"]
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    decision: Decision | None = None
    """Set on the option that allows this once, and on the one that denies. Never on an "always"."""


@dataclass(frozen=True, slots=True)
class Question:
    """The agent waits for an answer. A transport has one open question at a time."""

    title: str
    options: tuple[Option, ...] = ()
    detail: str = ""
    """The command or the diff."""
    kind: Literal["permission", "setup", "input"] = "permission"
    """`setup` is a login or trust dialog, which no policy answers. `input` also takes free text."""


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """The open question went away without `Transport.answer`: raw keys answered it, say."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens that the agent itself counted. The events of one turn add up."""

    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True, slots=True)
class End:
    reason: Literal["stop", "length", "interrupted"] = "stop"


@dataclass(frozen=True, slots=True)
class Failure:
    """The turn failed, and the agent takes further prompts."""

    message: str


@dataclass(frozen=True, slots=True)
class Exit:
    """The agent is gone, or never came up. The message has its exit code and its last output."""

    message: str
    code: int = 1


@dataclass(frozen=True, slots=True)
class Painted:
    """The terminal's screen has changed, and shows a whole frame."""


Event: TypeAlias = (
    Ready
    | Session
    | Began
    | Text
    | View
    | Thought
    | ToolCall
    | Question
    | Withdrawn
    | Usage
    | End
    | Failure
    | Exit
    | Painted
)
