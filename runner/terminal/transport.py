"""One program in one terminal, from launch to exit."""

import asyncio
import contextlib
import logging
import shutil
import signal
from typing import NoReturn

from moorage.runner.events import Began, Decision, End, Exit, Failure, Option, Painted, Ready
from moorage.runner.prompts import Prompt
from moorage.runner.terminal.command import Command, Invocation
from moorage.runner.terminal.console import Console, Gone
from moorage.runner.terminal.display import Display
from moorage.runner.terminal.greeting import greet
from moorage.runner.terminal.message import Message
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.turn import Turn
from moorage.runner.transport import Emit, Launch, Workplace

_LAST_LINES = 20


class TerminalTransport:
    def __init__(
        self,
        command: Command,
        profile: Profile,
        workplace: Workplace,
        size: tuple[int, int],
        launch: Launch,
        emit: Emit,
    ) -> None:
        self._profile, self._workplace, self._emit = profile, workplace, emit
        self._invocation: Invocation | None = None
        self._console: Console | None = None
        self._rig: Rig
        self._standing: Message | None = None
        """Catches what an idle program writes, in case that turns out to be a turn."""
        self._turn: Turn | None = None
        self._entered = False
        self.terminal = Display(self._note_keys)
        self._life = asyncio.create_task(self._live(command, launch, size))
        self._closing: asyncio.Task[None] | None = None

    def check(self, prompt: Prompt) -> None:
        self._rig.typist.entries(prompt)

    def send(self, prompt: Prompt) -> None:
        assert self._standing
        self._turn = Turn(self._rig, self._standing, prompt)
        self._rig.console.stir()

    def answer(self, answer: Option | Decision | str) -> None:
        self._rig.asking.answer(answer)

    def interrupt(self) -> None:
        if self._turn:
            self._turn.interrupt()

    async def close(self) -> None:
        self._life.cancel()
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _close(self) -> None:
        with contextlib.suppress(asyncio.CancelledError):
            await self._life
        self.terminal.disconnect()
        if self._console:
            await self._console.close()
        if self._invocation:
            shutil.rmtree(self._invocation.private, ignore_errors=True)

    async def _live(self, command: Command, launch: Launch, size: tuple[int, int]) -> None:
        place = self._workplace
        try:
            self._invocation = run = command.invoke(launch)
            self._console = Console(run.command, place.directory, run.environment, size, lambda: self._emit(Painted()))
            self._rig = Rig(self._console, self._profile, run, place.uploads, self._emit)
            self.terminal.connect(self._console)
            await greet(self._rig)
            await self._serve(Ready(run.resumed))
        except Gone as gone:
            if self._turn:
                self._turn.abandon()
            self._emit(_exit(gone.code, self.terminal.text()))
        except Exception as error:
            if self._console:
                logging.getLogger(__name__).exception("The terminal failed")
            self._emit(Exit(f"The agent could not be run: {error}"))

    async def _serve(self, outcome: Ready | End | Failure) -> NoReturn:
        rig = self._rig
        while True:
            rig.watch.rest()
            rig.watch.activity.begin("")
            self._turn, self._entered, self._standing = None, False, rig.message(None)
            self._emit(outcome)
            while not (self._turn or self._entered or rig.watch.stirs()):
                await rig.console.change()
            if self._turn is None:
                self._turn = Turn(rig, self._standing)
                self._emit(Began())
            outcome = await self._turn.run()

    def _note_keys(self, keys: str) -> None:
        """Raw keys are about to be pressed. Enter starts a turn, unless the agent says for itself when it works."""
        if self._standing and not self._turn and not self._entered:
            watch = self._rig.watch
            if not watch.boxed:
                self._standing = self._rig.message(None)
            if ("\r" in keys or "\n" in keys) and not (watch.boxed and watch.activity.known):
                watch.activity.begin("")
                self._entered = True


def _exit(code: int, screen: str) -> Exit:
    how = f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
    last = "\n".join([line for line in screen.split("\n") if line][-_LAST_LINES:])
    return Exit(f"The agent {how}." + (f" Its last output:\n{last}" if last else ""), code if code >= 0 else 128 - code)
