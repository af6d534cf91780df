"""An open dialog: passing it on, and pressing the keys of its answer."""

import re
import time
from collections.abc import Callable

from moorage.runner.events import Decision, Option, Withdrawn
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.dialogs import Dialog
from moorage.runner.terminal.keys import ENTER, ESCAPE
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.stance import stance
from moorage.runner.terminal.typist import Typist
from moorage.runner.transport import Emit

_FLICKER = 0.1
_KEY_GAP = 0.05
_ANSWER_AFTER = 1.0
_TO_CLOSE = 1.5


class Asking:
    def __init__(self, console: Console, profile: Profile, typist: Typist, emit: Emit) -> None:
        self._console, self._profile, self._typist, self._emit = console, profile, typist, emit
        self._answer: Option | Decision | str | None = None

    def answer(self, answer: Option | Decision | str) -> None:
        self._answer = answer
        self._console.stir()

    async def ask(self, dialog: Dialog, look: Callable[[], Dialog | None], interrupted: Callable[[], bool]) -> None:
        """Return when the dialog has been answered or has gone. `look` finds the one on the screen."""

        def current() -> Dialog | None:
            found = look()
            return found if found and _same(found, dialog) else None

        console, self._answer = self._console, None
        self._emit(dialog.question)
        while self._answer is None and not interrupted():
            await console.change()
            if not current():
                await console.pause(_FLICKER)
                if not current() and self._answer is None and not interrupted():
                    self._emit(Withdrawn())
                    return
        # Agents ignore keys that come soon after typing, in case they were meant for the input box.
        guard = self._profile.answer_after
        if guard is None:
            guard = _ANSWER_AFTER if console.screen.pasting and dialog.height > 1 else 0
        await console.pause(console.typed_at + guard - time.monotonic())
        if shown := current():  # Never let an answer land in anything but its own dialog.
            await self._press(shown, self._keys(shown), current)

    def _keys(self, dialog: Dialog) -> tuple[str, ...]:
        answer = "deny" if self._answer is None else self._answer
        for option, keys in dialog.keys.items():
            if answer in (option, option.decision):
                return keys
        if isinstance(answer, Option) or answer == "deny" or dialog.question.kind != "input":
            return (ESCAPE,)
        return self._typist.inert(answer), ENTER

    async def _press(self, dialog: Dialog, keys: tuple[str, ...], current: Callable[[], Dialog | None]) -> None:
        console = self._console
        before = _unpointed(console.rows())
        number = keys[0] if keys[0].isdigit() and len(keys) == 1 else ""
        if number and stance(console.pty).cooked:
            keys, number = (number + ENTER,), ""
        for index, key in enumerate(keys):
            await console.pause(_KEY_GAP if index else 0)
            console.type(key)
        await self._see_out(current)
        # Most menus take a number as the choice. Some only move their pointer to it.
        pointed = re.compile(rf"[❯›>●→▶]\s*{number}[.)] ")
        rows = console.rows()
        unmoved = number and current() and console.pty.all_read() and _unpointed(rows) == before
        if unmoved and any(map(pointed.search, rows[-dialog.height :])):
            console.type(ENTER)
            await self._see_out(current)

    async def _see_out(self, current: Callable[[], Dialog | None]) -> None:
        deadline = time.monotonic() + _TO_CLOSE
        while current() and (left := deadline - time.monotonic()) > 0:
            await self._console.change(left)


def _same(one: Dialog, other: Dialog) -> bool:
    """The same question, though a spinner or a clock in it may have moved on."""

    def words(dialog: Dialog) -> tuple[object, ...]:
        question = dialog.question
        return question.title, question.options, re.sub(r"\b\d+s\b|[^\x00-\x7f\w]|\s", "", question.detail)

    return words(one) == words(other)


def _unpointed(rows: list[str]) -> str:
    return re.sub(r"[❯›>●→▶\s]", "", "".join(rows))
