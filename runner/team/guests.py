"""A harness at work: another program, whose questions go to the person behind the team's conversation."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from pydantic_ai.messages import ModelMessage

from moorage.runner.errors import RunnerError, TurnFailed
from moorage.runner.events import (
    End,
    Event,
    Exit,
    Failure,
    Option,
    Question,
    Ready,
    Text,
    Thought,
    ToolCall,
    Usage,
    Withdrawn,
)
from moorage.runner.prompts import Prompt, Said
from moorage.runner.team import context
from moorage.runner.team.bench import Bench
from moorage.runner.team.members import Member
from moorage.runner.transport import Launch, Transport

START_PATIENCE = 120


class Guest:
    """The program is started for its first prompt. After a turn that went wrong it is ended, and the next turn
    starts another and tells it the history, so what it has heard is always what the team has."""

    def __init__(self, member: Member, bench: Bench) -> None:
        self._member, self._bench = member, bench
        self._agent = bench.team.harnesses[member.name, bench.policy.mode]
        self._transport: Transport | None = None
        self._gone = False
        self._heard, self._instructed = 0, ""
        self._say: Callable[[str], None] | None = None
        self._outcome: asyncio.Future[Event] | None = None
        self._asking: asyncio.Task[None] | None = None
        self._closing: asyncio.Future[None] | None = None
        self._tag = next(bench.numbers)
        self.denied: list[str] = []
        """The titles of its questions that were answered with a no."""

    async def answer(self, messages: list[ModelMessage], system: str, say: Callable[[str], None]) -> bool:
        pieces: list[str] = []

        def hear(text: str) -> None:
            pieces.append(text)
            say(text)

        try:
            if self._gone:
                await self.close()
            transport = self._transport or await self._start()
            unheard = list(context.as_said(messages[self._heard :]))
            last = max(index for index, said in enumerate(unheard) if said.role == "user")
            told = "\n\n".join(filter(None, [*context.instructions(self._member, self._bench.team), system]))
            instructions = "" if told == self._instructed else told
            prompt = Prompt(unheard[last].text, unheard[last].images, instructions, tuple(unheard[:last]), literal=True)
            transport.check(prompt)
            self._say = hear
            transport.send(prompt)
            end = await self._wait()
        except BaseException as error:
            await self.close()
            if isinstance(error, RunnerError):
                raise TurnFailed(str(error)) from None
            raise
        finally:
            self._say = None
            if pieces:
                messages.append(context.as_message(Said("assistant", "".join(pieces))))
        self._heard, self._instructed = len(messages), told
        return end != End("length")

    async def close(self) -> None:
        if self._transport:
            self._drop_question()
            self._closing, self._transport = asyncio.ensure_future(self._transport.close()), None
        if self._closing:
            await asyncio.shield(self._closing)
        self._bench.closers.discard(self.close)

    async def _start(self) -> Transport:
        self._gone, self._heard, self._instructed = False, 0, ""
        self._transport = transport = self._agent.launch(Launch(self._agent.models[0]), self._on)
        self._bench.closers.add(self.close)
        waiting = self._wait()
        while not (await asyncio.wait([waiting], timeout=START_PATIENCE))[0]:
            if not self._asking or self._asking.done():  # A person may take any time over a trust dialog.
                screen = f" It shows:\n{transport.terminal.text()}" if transport.terminal else ""
                raise TurnFailed(f"{self._member.name} did not start within {START_PATIENCE} s.{screen}")
        waiting.result()
        return transport

    def _wait(self) -> asyncio.Future[Event]:
        self._outcome = asyncio.get_running_loop().create_future()
        return self._outcome

    def _on(self, event: Event) -> None:
        self._gone |= isinstance(event, Exit)
        if not self._transport or not self._outcome or self._outcome.done():
            self._gone |= isinstance(event, Question)  # Nobody is there to answer it, so the next turn starts afresh.
            return
        match event:
            case Text(text) if self._say and text:
                self._say(text)
            case Thought() | Usage():
                self._bench.emit(event)
            case ToolCall():
                self._bench.emit(replace(event, id=f"harness-{self._tag}-{event.id}"))
            case Question():
                self._asking = asyncio.create_task(self._pass_on(event, self._transport))
            case Withdrawn():
                self._drop_question()
            case Ready() | End():
                self._drop_question()
                self._outcome.set_result(event)
            case Failure(message) | Exit(message):
                self._drop_question()
                self._outcome.set_exception(TurnFailed(message))

    async def _pass_on(self, question: Question, transport: Transport) -> None:
        decision = self._agent.standing_answer if question.kind == "permission" else None
        option = next((option for option in question.options if decision and option.decision == decision), None)
        named = replace(question, title=f"{self._member.name}: {question.title}")
        answer = option or ("deny" if decision == "deny" else await self._bench.questions.ask(named))
        if (answer.decision if isinstance(answer, Option) else answer) == "deny":
            self.denied.append(question.title)
        transport.answer(answer)

    def _drop_question(self) -> None:
        if self._asking and not self._asking.done():
            self._bench.questions.withdraw()
            self._asking.cancel()
