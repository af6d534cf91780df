"""What outlives an agent's process: the log that people read, and the context that a new process is told."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from moorage.runner.errors import StorageError, TurnFailed
from moorage.runner.history import Context
from moorage.runner.log import Ended, Log, Message, Outcome
from moorage.runner.prompts import Prompt, Said
from moorage.runner.rope import Rope
from moorage.runner.turn import Turn


class Record:
    """Nothing is acknowledged, or shown as finished, before it is stored."""

    def __init__(self, context: Context, log: Log, store: Callable[[Sequence[Message]], None]) -> None:
        """`store` writes what has changed, and the messages given, or raises `StorageError`."""
        self.context, self.log, self._store = context, log, store

    def briefed(self, prompt: Prompt, *, informed: bool) -> Prompt:
        """The prompt with all that the agent has not heard, and no more."""
        if not informed:
            return replace(prompt, system=prompt.system or self.context.system, history=tuple(self.context.history))
        return replace(prompt, system="") if prompt.system == self.context.system else prompt

    def open_turn(self, prompt: Prompt, fingerprint: bytes) -> None:
        context = self.context
        system, context.system, context.pending = context.system, prompt.system or context.system, fingerprint
        try:
            self.hear(prompt.text)
        except StorageError:
            context.system, context.pending = system, None
            raise

    def hear(self, text: str) -> None:
        message = Message(len(self.log.messages), "user", Rope(text))
        self._store([message])
        self.log.add(message)

    def close_turn(self, turn: Turn, outcome: Outcome) -> None:
        context = self.context
        turn.close_text()
        self.log.conclude(outcome)
        kept, context.pending = len(context.history), None
        if outcome == "interrupted" and turn.unattended and not (turn.stopped or turn.denied):
            turn.error = turn.error or TurnFailed("The turn was interrupted.")  # Half a reply must not look whole.
        if not turn.error:
            if turn.prompt:
                context.history += Said("user", turn.prompt.text, turn.prompt.images), Said("assistant", str(turn.text))
            try:
                self._store([])
            except StorageError as error:
                turn.error = TurnFailed(f"The reply is not stored. {error}")
                del context.history[kept:]
        if turn.error:
            context.spoiled |= turn.unattended
            self.log.conclude("failed")
            self.log.note(f"[The turn failed. {turn.error}]")
            self.log.report(str(turn.error))
            self.save()
        self.log.journal.add(Ended(turn.end(outcome)))

    def recover(self) -> Turn | None:
        """Fail the turn that a stored conversation was in."""
        if (fingerprint := self.context.pending) is None:
            return None
        turn = Turn(None, unattended=bool(fingerprint), fingerprint=fingerprint)
        turn.error, turn.delivered = TurnFailed("The server stopped during this turn, and did not run it again."), True
        self.close_turn(turn, "failed")
        return turn

    def forget(self) -> None:
        """A program that cannot be told its history has started again."""
        self.context.history = []
        self.log.seal()
        self.log.note("[The program was started again, and remembers nothing from before.]")

    def save(self) -> None:
        """Store what nobody waits on. The next save makes up for a failure."""
        with contextlib.suppress(StorageError):
            self._store([])
