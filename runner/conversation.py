"""One context with one agent, one turn at a time."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from moorage.runner import events
from moorage.runner.berths import Berths
from moorage.runner.errors import Busy, NotFound, NotReady, Refused, RunnerError, TurnFailed
from moorage.runner.events import Decision, Option
from moorage.runner.history import Context
from moorage.runner.log import Answered, Log, Message, Outcome, Status, StatusChanged
from moorage.runner.mooring import Mooring
from moorage.runner.prompts import Prompt
from moorage.runner.questions import Approval
from moorage.runner.record import Record
from moorage.runner.transport import Agent, Launch
from moorage.runner.turn import LONGEST_REPLY, Turn

DEFAULT = "default"
INTERRUPT_PATIENCE = 10.0


class Home(Protocol):
    """What a conversation needs of the pool."""

    agent: Agent
    berths: Berths
    on_turn: Callable[[Turn], None]
    on_exit: Callable[[str, events.Exit], None]

    def save(self, conversation: "Conversation", new: Sequence[Message]) -> None: ...

    def changed(self, conversation: "Conversation") -> None: ...


class Conversation:
    def __init__(self, id: str, home: Home, context: Context, log: Log) -> None:
        self.id, self.context, self.log = id, context, log
        self.named = self.closed = self.first_launch = False
        self.record = Record(context, log, functools.partial(home.save, self))
        self.mooring = Mooring(home.agent, home.berths, self._receive)
        self.turn: Turn | None = None
        """The newest, under way or not."""
        self.approval: Approval | None = None
        self.opening: Prompt | None = None
        """A prompt to send as soon as the agent is idle."""
        self.status: Status = "stable"
        self._home = home
        self._callers = 0

    @property
    def working(self) -> Turn | None:
        return self.turn if self.turn and not self.turn.outcome else None

    @property
    def idle(self) -> bool:
        return not (self.working or self.approval or self._callers)

    async def start(self, *, evict: bool = True) -> None:
        """Launch the agent, unless it runs."""
        if self.mooring.transport:
            return
        with self._calling():
            await self._home.berths.take(self.id, evict=evict)
            if self.mooring.transport or self.closed:
                self._home.berths.release()
            else:
                self.launch()

    def launch(self) -> None:
        """Launch the agent in a berth that is already taken."""
        first, self.first_launch = self.first_launch, False
        self.mooring.launch(Launch(self.context.model, first, self.context.session))
        self.settle()

    async def say(self, text: str) -> None:
        """Start a turn, or answer the open question."""
        if self.approval:
            self._answer(self.approval.meant_by(text), text)
        else:
            await self.run(Turn(Prompt(text)))

    async def run(self, turn: Turn) -> None:
        """Return once the turn has begun."""
        mooring = self.mooring
        self.refuse_if_busy(turn)
        with self._calling():
            for _ in range(2):
                resuming = self.context.session and self._home.agent.resumes
                await self.start(evict=not turn.side_job)
                await mooring.until(lambda: mooring.ready or self.approval or not mooring.transport)
                if mooring.transport or not resuming:  # A session that cannot be resumed is forgotten by now.
                    break
            if self.closed:
                raise NotReady(f"The conversation {self.id!r} was ended while its agent started.")
            self.refuse_if_busy(turn)
            self._begin(turn)

    def refuse_if_busy(self, turn: Turn) -> None:
        if self.approval and self.approval.question.kind == "setup" and turn.unattended:
            raise self._dialog(self.approval)
        if self.approval:
            raise Busy(f"The agent waits for an answer. Send an option's number or label:\n{self.approval}")
        if self.working:
            raise Busy("The agent is in a turn. Wait until its status is stable, or interrupt it.")

    async def press(self, keys: str) -> None:
        if self._home.agent.transport == "pty":
            await self.start()
        if not self.mooring.terminal:
            raise Refused("This agent has no terminal to take raw keys. Send a message of type user.")
        self.mooring.terminal.press(keys)

    def decide(self, id: str, decision: Decision | int) -> None:
        if not self.approval or self.approval.id != id:
            raise NotFound(f"No question with the id {id!r} is open in the conversation {self.id!r}.")
        answer = self.approval.decided(decision)
        self._answer(answer, answer.label if isinstance(answer, Option) else "No")

    def interrupt(self, error: RunnerError | None = None) -> None:
        """Stop the turn; with an error, it counts as failed."""
        if turn := self.working:
            turn.error = turn.error or error
            self._close_question()
            self.mooring.interrupt(INTERRUPT_PATIENCE, self._give_up)
            self.settle()

    def rest(self) -> None:
        """End the agent's process and keep the log."""
        self._lose_agent("The agent was ended.")
        self.settle()

    def close(self) -> None:
        self.closed = True
        self.rest()
        self.log.journal.bell.ring()

    def settle(self) -> None:
        """Make a change of state known."""
        if self.opening and self.mooring.ready and not (self.working or self.approval):
            prompt, self.opening = self.opening, None
            try:
                self._begin(Turn(prompt))
            except RunnerError as error:
                self.log.report(f"The initial prompt was not sent. {error}")
        starting = self.mooring.transport and not self.mooring.ready
        status: Status = "running" if not self.approval and (self.working or starting or self._callers) else "stable"
        if status != self.status:
            self.status = status
            self.log.journal.add(StatusChanged(status))
        self.mooring.changed.ring()
        self._home.changed(self)

    @contextlib.contextmanager
    def _calling(self) -> Iterator[None]:
        """Keep the conversation from being claimed or evicted while a caller waits for it."""
        self._callers += 1
        self._home.changed(self)
        try:
            yield
        finally:
            self._callers -= 1
            self.settle()

    def _begin(self, turn: Turn) -> None:
        mooring = self.mooring
        if not (mooring.transport and mooring.ready and turn.prompt):
            raise NotReady(mooring.last_words)
        prompt = self.record.briefed(turn.prompt, informed=mooring.informed or not self._home.agent.converses)
        mooring.transport.check(prompt)
        self.record.open_turn(prompt, turn.fingerprint)
        self.turn, mooring.informed, turn.began = turn, True, time.monotonic()
        mooring.transport.send(prompt)

    def _answer(self, answer: Option | str, words: str) -> None:
        assert self.mooring.transport, "a question closes with its agent"
        self.record.hear(words)
        self._close_question()
        self.mooring.transport.answer(answer)
        self.settle()

    def _close_question(self) -> None:
        if self.approval:
            self.log.journal.add(Answered(self.approval.id))
            self.log.seal()
            self.approval = None

    def _receive(self, event: events.Event) -> None:
        turn = self.working
        if turn:
            turn.stir()
        match event:
            case events.Painted():
                self.mooring.paint()
                return
            case events.Text() | events.View() | events.Thought() | events.ToolCall():
                self._output(event, turn)
                return
            case events.Ready():
                self._ready(event)
            case events.Session():
                self.context.session = event.id
                self.record.save()
            case events.Began() if not turn:
                self.log.seal()
                self.turn = Turn(None)
            case events.Question():
                self._ask(Approval(event), turn)
            case events.Withdrawn():
                self._close_question()
            case events.Usage() if turn:
                turn.count(event)
                self.log.journal.add(event)
            case events.End() if turn:
                self._finish(turn, event.reason)
            case events.Failure() if turn:
                self._finish(turn, "failed", event.message or "The agent gave no cause.")
            case events.Exit():
                self._exit(event)
        self.settle()

    def _output(self, event: events.Text | events.View | events.Thought | events.ToolCall, turn: Turn | None) -> None:
        if not (turn or self.log.blank or self.mooring.informed):
            return  # The greeting of a later launch.
        if turn and len(turn.text) + len(turn.reasoning) > LONGEST_REPLY:
            self.interrupt(TurnFailed(f"The reply passed the limit of {LONGEST_REPLY} characters."))
            return
        self.log.write(event)
        if turn and not isinstance(event, events.View):
            turn.take(event)
            if turn.stopped:
                self.interrupt()

    def _ready(self, event: events.Ready) -> None:
        self.mooring.ready = True
        self.mooring.informed = event.resumed
        if not self._home.agent.converses and (self.context.history or self.turn):
            self.record.forget()

    def _ask(self, approval: Approval, turn: Turn | None) -> None:
        if turn and turn.unattended and approval.question.kind == "setup":
            self.interrupt(self._dialog(approval))
            return
        decision = approval.standing(self._home.agent.standing_answer)
        if turn and turn.unattended and (turn.side_job or not decision):
            decision = "deny"
            turn.denied.append(approval.question.title)
        if decision and self.mooring.transport:
            if self.log.messages[-1].view is not None:
                self.log.seal()
            self.mooring.transport.answer(approval.decided(decision))
            return
        if not turn and not self.log.blank:
            self.log.seal()
        self.approval = approval
        self.log.note(str(approval))
        self.log.journal.add(approval)
        self.record.save()

    def _dialog(self, approval: Approval) -> NotReady:
        shown = self.mooring.screen() or f"\n{approval}"
        return NotReady(f"The agent shows a dialog for a person to answer, on the page or by `moorage attach`.{shown}")

    def _finish(self, turn: Turn, outcome: Outcome, failure: str | None = None) -> None:
        turn.error = turn.error or (TurnFailed(failure) if failure else None)
        self._close_question()
        self.mooring.reprieve()
        self.record.close_turn(turn, outcome)
        self._home.on_turn(turn)

    def _exit(self, event: events.Exit) -> None:
        unresumable = not self.mooring.ready and self.context.session and self._home.agent.resumes
        if unresumable:
            self.context.session = None
        elif not self.working:
            self.log.report(event.message)
        self._lose_agent(event.message)
        if not unresumable:
            self._home.on_exit(self.id, event)

    def _give_up(self) -> None:
        self._lose_agent(f"The agent did not stop within {INTERRUPT_PATIENCE:.0f} s, so it was ended.")
        self.settle()

    def _lose_agent(self, why: str) -> None:
        if turn := self.working:
            self._finish(turn, "failed", why)
        self._close_question()
        self.mooring.last_words = why
        self.mooring.cast_off(self.id)
