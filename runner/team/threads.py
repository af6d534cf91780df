"""A line of messages and the agent that answers in it: a whole conversation, or one task of a sub-agent."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from pydantic_ai.messages import ModelMessage

from moorage.runner.errors import TurnFailed
from moorage.runner.events import Thought
from moorage.runner.prompts import Said, Sampling
from moorage.runner.team import context
from moorage.runner.team.bench import Bench
from moorage.runner.team.guests import Guest
from moorage.runner.team.kit import Kit
from moorage.runner.team.members import Member
from moorage.runner.team.tools.tool import Tool, ToolError, built_in
from moorage.runner.team.work import Work

MAX_DEPTH = 8
"""Tasks within tasks."""
MAX_HANDOFFS = 20
"""In one turn."""


class Thread:
    def __init__(self, member: Member, kits: Mapping[str, Kit], bench: Bench, depth: int = 0) -> None:
        self.member = member
        self.messages: list[ModelMessage] = []
        self.system = ""
        self._kits, self._bench, self._depth = kits, bench, depth
        self._guests: dict[Member, Guest] = {}
        self._next: Member | None = None
        self._sampling = Sampling()

    async def answer(self, write: Callable[[str], None], sampling: Sampling) -> bool:
        """Answer the last message. The result is False if a limit cut the answer short."""
        self._sampling, self._next = sampling, None
        say = _paragraphs(write)
        for _ in range(MAX_HANDOFFS + 1):
            member = self.member
            if "harness" in member.options:
                if member not in self._guests:
                    self._guests[member] = Guest(member, self._bench)
                return await self._guests[member].answer(self.messages, self.system, say)
            work = Work(member, self._kits[member.name], self._bench, self.messages, say, sampling)
            whole = await work.run(self.system, self._team_tools(), lambda: self._next is not None)
            if not self._next:
                return whole
            self.member, self._next = self._next, None
        raise TurnFailed(f"The agents handed the conversation on more than {MAX_HANDOFFS} times in one turn.")

    async def transfer_task(self, agent: str, task: str, expected_output: str = "") -> str:
        if self._depth == MAX_DEPTH:
            raise ToolError(f"Tasks are already nested {MAX_DEPTH} deep. Do this one yourself.")
        thread = Thread(self._bench.team.members[agent], self._kits, self._bench, self._depth + 1)
        wanted = f"\n\nWhat is expected: {expected_output}" if expected_output else ""
        thread.messages.append(context.as_message(Said("user", task + wanted)))
        pieces: list[str] = []

        def write(text: str) -> None:
            pieces.append(text)
            self._bench.emit(Thought(text))

        try:
            # A request's stop texts and length are about the answer that its caller will read.
            whole = await thread.answer(write, replace(self._sampling, max_tokens=None, stop=()))
        except TurnFailed as error:
            raise ToolError(f"{agent} failed: {error}") from None
        finally:
            for guest in thread._guests.values():
                await guest.close()
        # Some programs stop without a word when they are refused.
        pieces += (f"\n[The user denied: {title}]" for guest in thread._guests.values() for title in guest.denied)
        return "".join(pieces) + ("" if whole else "\n[A limit cut this result short.]")

    async def handoff(self, agent: str) -> str:
        self._next = self._bench.team.members[agent]
        return f"The conversation is now with {agent}. As {agent}, go on with what the user asked."

    def _team_tools(self) -> list[Tool]:
        targets = {"transfer_task": self.member.sub_agents, "handoff": self.member.handoffs}
        if not any(targets.values()):
            return []
        tools = [tool for tool in built_in("team", self) if targets[tool.name]]
        for tool in tools:
            tool.parameters["properties"]["agent"] = {"type": "string", "enum": list(targets[tool.name])}
        return tools


def _paragraphs(write: Callable[[str], None]) -> Callable[[str], None]:
    """Keeps the replies of one turn apart by an empty line. An empty text marks the end of a reply."""
    gap, spoke = "", False

    def say(text: str) -> None:
        nonlocal gap, spoke
        if text:
            write(gap + text)
            gap, spoke = "", True
        elif spoke:
            gap = "\n\n"

    return say
