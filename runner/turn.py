"""One prompt and its reply, as the caller who waits for it sees them."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from moorage.runner.errors import RunnerError
from moorage.runner.events import Text, Thought, ToolCall, Usage
from moorage.runner.journal import Bell
from moorage.runner.log import Outcome
from moorage.runner.prompts import Prompt
from moorage.runner.rope import Rope

Output: TypeAlias = Text | Thought | ToolCall

LONGEST_REPLY = 64 << 20

request_id: contextvars.ContextVar[str] = contextvars.ContextVar("request_id", default="-")
"""Ties a turn's log line to that of the request that began it."""


@dataclass(eq=False)
class Turn:
    prompt: Prompt | None
    """None when the agent began it by itself."""
    unattended: bool = False
    """It came through the chat API, where nobody can be asked."""
    side_job: bool = False
    fingerprint: bytes = b""
    request: str = field(default_factory=request_id.get)

    def __post_init__(self) -> None:
        self.text = Rope()
        self.reasoning = Rope()
        """Thoughts, and the progress of tools."""
        self.usage: Usage | None = None
        self.outcome: Outcome | None = None
        self.error: RunnerError | None = None
        self.denied: list[str] = []
        self.tools: dict[str, str] = {}
        self.stopped = False
        """The reply reached a stop sequence."""
        self.listened = self.delivered = False
        self.began = self.active = time.monotonic()
        self.first_text: float | None = None
        self.bell = Bell()
        self.alarm: asyncio.TimerHandle | None = None
        self._stops = [stop for stop in (self.prompt.sampling.stop if self.prompt else ()) if stop]
        self._held = ""

    def stir(self) -> None:
        self.active = time.monotonic()

    def take(self, output: Output) -> None:
        match output:
            case Text() if not self.stopped:
                self.first_text = self.first_text or time.monotonic()
                self.text.add(self._before_stop(output.text) if self._stops else output.text)
            case Thought():
                self.reasoning.add(output.text)
            case ToolCall() if self.tools.get(output.id) != output.status:
                self.tools[output.id] = output.status
                self.reasoning.add(f"\n[{output.status}] {output.title}\n")
        self.bell.ring()

    def count(self, usage: Usage) -> None:
        before = self.usage or Usage(0, 0)
        self.usage = Usage(
            before.prompt_tokens + usage.prompt_tokens, before.completion_tokens + usage.completion_tokens
        )

    def close_text(self) -> None:
        self.text.add(self._held)
        self._held = ""
        if self.denied and not self.stopped and not self.side_job:
            self.text.add(
                ("\n\n" if self.text else "")
                + f"[Denied, since nobody can be asked on the chat API: {'; '.join(dict.fromkeys(self.denied))}. "
                "To allow it, send the message through AgentAPI and answer there, permit it in the agent's own "
                "settings, or start the server with --safety autonomous.]"
            )

    def end(self, outcome: Outcome) -> Outcome:
        self.outcome = "failed" if self.error else "stop" if self.stopped else outcome
        if self.alarm:
            self.alarm.cancel()
        self.bell.ring()
        return self.outcome

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self.listened = True
        try:
            yield
        finally:
            self.listened = False

    def _before_stop(self, text: str) -> str:
        """What can be released, holding back an end that may be the start of a stop sequence."""
        text, self._held = self._held + text, ""
        if found := [(at + len(stop), at) for stop in self._stops if (at := text.find(stop)) >= 0]:
            self.stopped = True
            return text[: min(found)[1]]  # The first to end, as if the text had come letter by letter.
        for start in range(max(0, len(text) - max(map(len, self._stops)) + 1), len(text)):
            if any(stop.startswith(text[start:]) for stop in self._stops):
                text, self._held = text[:start], text[start:]
                break
        return text
