"""What a team must not forget when its conversation is evicted or the server restarts.

A conversation keeps the words of both sides, and a session's id. The rest is written into that id, so it is stored,
resumed and deleted with the conversation.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart

from moorage.runner.history import digest
from moorage.runner.team.context import text_of

MAX_KEPT = 200_000
"""Characters of the newest calls and their results. A session is written whole, so it must not grow with its turns."""


@dataclass(frozen=True, slots=True)
class _Call:
    turn: str
    id: str
    name: str
    arguments: str
    result: str
    outcome: Literal["success", "failed"]


@dataclass(slots=True)
class Session:
    agent: str = ""
    """The one that has the conversation."""
    todos: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """By agent; the shared list has no name."""
    added: dict[str, list[str]] = field(default_factory=dict)
    """By agent, the deferred tools that it took up."""
    calls: list[_Call] = field(default_factory=list)

    @staticmethod
    def resume(id: str | None) -> "Session":
        with contextlib.suppress(ValidationError):  # The database may have served another kind of agent.
            return _FORMAT.validate_json(id or "{}")
        return Session()

    @property
    def id(self) -> str:
        return _FORMAT.dump_json(self).decode()

    def keep(self, position: int, prompt: str, messages: Sequence[ModelMessage]) -> None:
        """Note the calls of the turn whose prompt has that position in the conversation's history."""
        parts = [part for message in messages for part in message.parts]
        calls = [part for part in parts if isinstance(part, ToolCallPart)]
        results = [part for part in parts if isinstance(part, ToolReturnPart)]
        for call, result in zip(calls, results, strict=True):
            asked = (call.tool_call_id, call.tool_name, call.args_as_json_str())
            outcome: Literal["success", "failed"] = "success" if result.outcome == "success" else "failed"
            self.calls.append(_Call(_turn(position, prompt), *asked, text_of(result), outcome))
        kept, room = [], MAX_KEPT
        for one in reversed(self.calls):
            if (size := len(one.arguments) + len(one.result) + 200) <= room:
                kept.append(one)
                room -= size
        self.calls = kept[::-1]

    def recall(self, position: int, prompt: str) -> Iterator[ModelMessage]:
        turn = self.calls and _turn(position, prompt)
        for call in (call for call in self.calls if call.turn == turn):
            yield ModelResponse([ToolCallPart(call.name, call.arguments, call.id)])
            yield ModelRequest([ToolReturnPart(call.name, call.result, call.id, outcome=call.outcome)])


_FORMAT = TypeAdapter(Session)


def _turn(position: int, prompt: str) -> str:
    return digest(str(position), prompt)[:8].hex()
