"""What a conversation has shown. Each API is a view of it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from moorage.runner.events import Text, Thought, ToolCall, Usage, View
from moorage.runner.journal import Journal
from moorage.runner.questions import Approval, now
from moorage.runner.rope import Rope

Role: TypeAlias = Literal["agent", "user"]
Status: TypeAlias = Literal["running", "stable"]
Outcome: TypeAlias = Literal["stop", "length", "interrupted", "failed"]


@dataclass(slots=True, eq=False)
class Message:
    id: int
    role: Role
    text: Rope = field(default_factory=Rope)
    time: str = field(default_factory=now)
    exact: bool = True
    view: str | None = None
    note: str = ""
    """What we add at its end: a question, or a failure."""
    thought: Rope = field(default_factory=Rope)
    tools: dict[str, ToolCall] = field(default_factory=dict)
    outcome: Outcome | None = None
    """Set on the last message of a turn."""
    revision: int = 0

    def content(self, last: int | None = None) -> str:
        """What AgentAPI shows, or at least its `last` characters."""
        if self.view is not None:
            body = self.view if last is None else self.view[-last:]
        else:
            body = str(self.text) if last is None else self.text.tail(last)
        return f"{body}\n\n{self.note}" if body and self.note else body or self.note


@dataclass(frozen=True, slots=True)
class Opened:
    """A message began, with this text."""

    text: str


@dataclass(frozen=True, slots=True)
class Redrawn:
    """A message's view keeps its first lines, and goes on with this text."""

    keep: int
    text: str


@dataclass(frozen=True, slots=True)
class Noted:
    text: str


@dataclass(frozen=True, slots=True)
class Edit:
    message: Message
    change: Opened | Text | Redrawn | Noted | Thought | ToolCall


@dataclass(frozen=True, slots=True)
class Answered:
    id: str


@dataclass(frozen=True, slots=True)
class Ended:
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class StatusChanged:
    status: Status


@dataclass(frozen=True, slots=True)
class Error:
    message: str
    time: str = field(default_factory=now)


Entry: TypeAlias = Edit | Approval | Answered | Usage | Ended | StatusChanged | Error


class Log:
    """Only the last message ever changes."""

    def __init__(self) -> None:
        self.messages = [Message(0, "agent")]
        self.errors: deque[Error] = deque(maxlen=20)
        self.journal: Journal[Entry] = Journal()
        self._sealed = self._continued = False

    @property
    def blank(self) -> bool:
        """It holds at most a greeting that the agent may still write."""
        return len(self.messages) == 1 and not self._sealed

    def restore(self, messages: list[Message]) -> None:
        """Take over the messages of an earlier server, before anyone reads."""
        self.messages, self._sealed = messages, True

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._sealed = message.role == "user"
        self._continued &= not self._sealed
        self.journal.add(Edit(message, Opened(str(message.text))), len(message.text))

    def seal(self) -> None:
        """What the agent writes next is a new message."""
        self._sealed = self._continued = True

    def current(self) -> Message:
        if self._sealed:
            self.add(Message(len(self.messages), "agent"))
        return self.messages[-1]

    def write(self, event: Text | View | Thought | ToolCall) -> None:
        if isinstance(event, Text) and (self._sealed or not self.messages[-1].text) and self._continued:
            event = Text(event.text.lstrip("\n"), event.exact)  # The break between two parts of one reply.
        if self._sealed and not isinstance(event, ToolCall) and not event.text:
            return
        message = self.current()
        match event:
            case Text():
                message.text.add(event.text)
                message.exact = event.exact
                self._edit(message, event, len(event.text))
            case View() if event.text != message.view:
                change = _redraw(message.view or "", event.text)
                message.view = event.text
                self._edit(message, change, len(change.text))
            case Thought():
                message.thought.add(event.text)
                self._edit(message, event, len(event.text))
            case ToolCall():
                message.tools[event.id] = event
                self._edit(message, event, len(event.detail))

    def note(self, text: str) -> None:
        message = self.current()
        message.note = f"{message.note}\n\n{text}" if message.note else text
        self._edit(message, Noted(message.note), len(message.note))

    def conclude(self, outcome: Outcome) -> None:
        """A turn ends with a message of the agent's, even an empty one."""
        message = self.current()
        message.outcome = outcome
        message.revision += 1

    def report(self, text: str) -> None:
        self.errors.append(Error(text))
        self.journal.add(self.errors[-1], len(text))

    def _edit(self, message: Message, change: Text | Redrawn | Noted | Thought | ToolCall, characters: int) -> None:
        message.revision += 1
        self.journal.add(Edit(message, change), characters)


def _redraw(old: str, new: str) -> Redrawn:
    same = 0
    for step in (1 << 16, 1 << 8, 1):  # Strings compare at the speed of memory; characters in a loop do not.
        while same < len(old) and new.startswith(old[same : same + step], same):
            same += step
    cut = old.rfind("\n", 0, same) + 1
    return Redrawn(old.count("\n", 0, cut), new[cut:])
