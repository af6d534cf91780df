"""The loop of an agent at work: ask its model, run the tools that it calls, and pass work to other agents."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jsonschema_rs
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from moorage.runner.errors import TurnFailed
from moorage.runner.events import Thought
from moorage.runner.prompts import Sampling
from moorage.runner.team import context, replies
from moorage.runner.team.bench import Bench
from moorage.runner.team.calls import run_call
from moorage.runner.team.kit import Kit
from moorage.runner.team.members import Member
from moorage.runner.team.providers import Choice
from moorage.runner.team.tools.tool import Tool


class Work:
    """One agent's part of a turn. `messages` grows as it goes, and stays valid for a model even if it is cancelled."""

    def __init__(
        self,
        member: Member,
        kit: Kit,
        bench: Bench,
        messages: list[ModelMessage],
        say: Callable[[str], None],
        sampling: Sampling,
    ) -> None:
        self._member, self._kit, self._bench = member, kit, bench
        self._messages, self._say, self._sampling = messages, say, sampling
        self._output: dict[str, Any] | None = member.options.get("structured_output")
        self._repeats: tuple[list[tuple[str, str]], int] = ([], 0)

    async def run(self, system: str, team_tools: list[Tool], handed_off: Callable[[], bool]) -> bool:
        """Work until the model answers or hands off. The result is False if a limit cut it short."""
        member = self._member
        choice = usual = random.choice(member.models)
        sections = [*context.instructions(member, self._bench.team), *self._kit.instructions(), system]
        instructions = "\n\n".join(filter(None, map(str.strip, sections)))
        limit, rounds = member.options.get("max_iterations"), 0
        while not handed_off():
            if limit and rounds == limit:
                self._say(f"Stopped after {limit} rounds of tool calls, the limit that max_iterations sets.")
                return False
            rounds += 1
            tools = await self._kit.tools() | {tool.name: tool for tool in team_tools}
            response = await self._ask(choice, instructions, tools)
            calls = response.tool_calls
            if response.finish_reason == "length" or not calls:
                return self._conclude(response)
            self._refuse_loop(calls, tools)
            if self._output and response.text:
                self._bench.emit(Thought(response.text))
            await self._call(response, tools)
            routed = (origin.models for call in calls if (origin := self._kit.origins.get(call.tool_name)))
            choice = random.choice(next(filter(None, routed), (usual,)))
        return True

    async def _ask(self, choice: Choice, instructions: str, tools: dict[str, Tool]) -> ModelResponse:
        parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(name=name, description=t.description, parameters_json_schema=t.parameters, strict=False)
                for name, t in tools.items()
            ],
            instruction_parts=[InstructionPart(instructions)] if instructions else None,
        )
        if output := self._output:
            shape = (output["schema"], output["name"], output.get("description"), output.get("strict") or None)
            parameters.output_object = OutputObjectDefinition(*shape)
        recent = context.recent(self._messages, self._member.options.get("num_history_items", 0))
        request = replies.Request(choice, self._member.fallback, recent, parameters, self._sampling)
        said: list[str] = []

        def say(text: str) -> None:
            if not self._output:  # Structured output is held back until it has been checked.
                said.append(text)
                self._say(text)

        try:
            return await self._reply(request, say)
        except BaseException:
            if "".join(said).strip():
                self._messages.append(ModelResponse([TextPart("".join(said))]))
            raise
        finally:
            self._say("")

    async def _reply(self, request: replies.Request, say: Callable[[str], None]) -> ModelResponse:
        """Only the provider knows what fits its model, so results are cut once it says that they do not."""
        messages = request.messages
        while True:
            try:
                response = await replies.reply(replace(request, messages=messages), self._bench, say)
                break
            except replies.TooLong as error:
                if not (shorter := context.shortened(messages)):
                    raise TurnFailed(f"{error} Start a new conversation, or set num_history_items.") from None
                messages = shorter
        if messages is not request.messages:
            self._messages[-len(messages) :] = messages
            self._bench.emit(Thought("\n[Results of tools were cut to fit the model's context.]\n"))
        return response

    def _conclude(self, response: ModelResponse) -> bool:
        whole = response.finish_reason != "length"
        if self._output:
            text = re.sub(r"\A```(?:json)?\s*|```\Z", "", (response.text or "").strip()).strip()
            try:
                if whole:
                    jsonschema_rs.validate(self._output["schema"], json.loads(text), offline=True)
            except ValueError as error:
                fault = str(error).partition("\n")[0][-300:]
                raise TurnFailed(f"The model's answer does not fit structured_output: {fault}") from None
            self._say(text)
        if response.text:  # A call in a reply that was cut short may be cut too, so it is neither run nor kept.
            self._messages.append(replace(response, parts=[p for p in response.parts if type(p) is not ToolCallPart]))
        return whole

    def _refuse_loop(self, calls: list[ToolCallPart], tools: dict[str, Tool]) -> None:
        batch = [(call.tool_name, call.args_as_json_str()) for call in calls]
        if all(name in tools and tools[name].polls for name, _ in batch):
            return
        count = self._repeats[1] + 1 if batch == self._repeats[0] else 1
        self._repeats = (batch, count)
        if count > (self._member.options.get("max_consecutive_tool_calls") or 5):
            raise TurnFailed(f"The model is in a loop: it made the same call of {batch[0][0]} {count} times in a row.")

    async def _call(self, response: ModelResponse, tools: dict[str, Tool]) -> None:
        calls = response.tool_calls
        results: list[ModelRequestPart] = []
        try:
            for call in calls:
                origin = self._kit.origins.get(call.tool_name)
                results.append(await run_call(call, tools, origin, self._member, self._bench))
        finally:
            for call in calls[len(results) :]:
                stopped = "The user interrupted the turn before this call had finished."
                results.append(ToolReturnPart(call.tool_name, stopped, call.tool_call_id, outcome="interrupted"))
            self._messages += [response, ModelRequest(results)]
