"""One turn: from the first key to the moment that the program wants input again."""

import time
from collections.abc import Sequence

from moorage.runner.errors import Refused
from moorage.runner.events import End, Failure
from moorage.runner.terminal.dialogs import ENTER, ESCAPE, Dialog
from moorage.runner.terminal.message import Message
from moorage.runner.terminal.reply import Reply
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.stance import stance
from moorage.runner.terminal.stillness import Stillness

_LOOK_AGAIN = 0.25
_DIALOG_SETTLES = 0.08
_LONGEST_PAINT = 20.0
_SOURCE_LAG = 1.0
_COMMAND_SETTLES = 0.5
_SLOW_START = 20.0
_KEY_AGAIN = 0.4


class Turn:
    def __init__(self, rig: Rig, message: Message) -> None:
        self._rig, self._message = rig, message
        self._reply = Reply(rig.profile, rig.emit)
        self._typed = self._text = ""
        self._enters = self._stops = 0
        self._answered = False
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted, self._stops = True, 0
        self._rig.console.stir()

    async def run(self, entries: Sequence[str]) -> End | Failure:
        """With no entries, follow a turn that the program has begun already."""
        rig = self._rig
        try:
            if not entries:
                await self._follow(more=False)
            for left, entry in zip(range(len(entries), 0, -1), entries, strict=True):
                if self._interrupted:
                    break
                await self._enter(entry)
                await self._follow(more=left > 1)
                if left > 1:
                    self._reply.keep(self._text)
                    self._text = ""
                    rig.watch.rest()
        except Refused as refusal:
            self._reply.close("")
            return Failure(str(refusal))
        return self._outcome()

    def abandon(self) -> None:
        """The program has gone: pass on what it wrote last."""
        self._reply.close(self._message.read(prompt=self._rig.watch.prompt, final=True))

    async def _enter(self, entry: str) -> None:
        rig = self._rig
        await rig.typist.clear()
        now = stance(rig.console.pty)
        self._typed, self._message = entry, rig.message("" if now.cooked and not now.echoes else entry)
        last_keys = await rig.typist.enter(entry)
        rig.watch.activity.begin(entry)
        rig.console.type(last_keys)
        await rig.console.change(0.002)

    async def _follow(self, *, more: bool) -> None:
        rig, console, watch = self._rig, self._rig.console, self._rig.watch
        stillness = Stillness(console, rig.profile)
        while True:
            dialog = watch.dialog(self._typed)
            needed = _DIALOG_SETTLES if dialog else self._needed(more=more)
            signalled = dialog or watch.activity.verdict is False
            left = stillness.lacking(needed, _LONGEST_PAINT if signalled else None)
            if left == 0 and dialog:
                await self._ask(dialog)
                continue
            if left == 0 and not self._enter_again():
                self._text = self._message.read(prompt=watch.prompt, final=True)
                return
            if self._interrupted and not dialog:
                self._stop()
            patience = min(max(console.quiet / 4, 0.001), left or _LOOK_AGAIN)
            if console.output_at > self._reply.shown_at and not dialog:
                if (wait := self._reply.due - time.monotonic()) <= 0:
                    self._show()
                else:
                    patience = min(patience, wait)
            await console.change(patience)

    def _needed(self, *, more: bool) -> float | None:
        """The stillness that the screen needs before the turn, or this line of it, is over."""
        rig, watch = self._rig, self._rig.watch
        needed = watch.end(more=more or self._stops > 0)
        if needed is None or self._interrupted:
            return needed
        self._quote()
        command = self._typed.startswith(("/", "!"))
        if not watch.boxed and not rig.record.expected:
            return needed
        self._text = self._message.read(prompt=watch.prompt)
        if watch.boxed and watch.activity.verdict is None and not rig.record.ended:
            if command:
                return min(needed, _COMMAND_SETTLES)
            waits = watch.activity.known and self._typed and not self._text and not self._answered
            return _SLOW_START if waits and not rig.typist.left_in_box() else needed
        if command or self._failure():
            return needed
        if rig.record.expected and not rig.record.ended:
            return max(needed, _SOURCE_LAG)
        return needed if self._text and rig.record.is_painted(self._text) else max(needed, _COMMAND_SETTLES)

    def _enter_again(self) -> bool:
        """An agent that was busy painting can take Enter for part of the paste."""
        rig = self._rig
        if self._enters == 2 or rig.watch.activity.verdict is not None or not self._unsent():
            return False
        self._enters += 1
        rig.console.type(ENTER)
        return True

    def _unsent(self) -> bool:
        watch = self._rig.watch
        plain = self._typed and not self._typed.startswith("/") and not self._interrupted and not self._text
        return bool(plain and watch.boxed and watch.activity.verdict is None and self._rig.typist.left_in_box())

    def _stop(self) -> None:
        """Escape is harmless while an agent works, and some want it twice. A second Ctrl-C would end the program."""
        console, watch = self._rig.console, self._rig.watch
        now = stance(console.pty)
        key = self._rig.profile.interrupt or (ESCAPE if now.raw and (watch.boxed or watch.activity.verdict) else "\x03")
        waited = time.monotonic() - console.typed_at >= _KEY_AGAIN
        if key != ESCAPE:
            press = not self._stops and (waited or console.pty.all_read())
        elif watch.activity.verdict:
            press = waited or not self._stops
        else:
            press = waited and not self._stops and watch.activity.verdict is None
        if press:
            self._stops += 1
            if not (now.blocked and now.cooked and watch.promptless):  # It is idle, and Ctrl-C would only kill it.
                console.type(key)

    async def _ask(self, dialog: Dialog) -> None:
        rig = self._rig
        self._quote()
        self._reply.close(self._message.read(foot=dialog.height, final=True), hold=rig.record.expected)
        self._message, self._text = rig.message("", dialog.height), ""
        await rig.asking.ask(dialog, lambda: rig.watch.dialog(self._typed), lambda: self._interrupted)
        self._answered = True
        rig.watch.activity.go_on()

    def _show(self) -> None:
        began, rig = time.monotonic(), self._rig
        self._quote()
        text = self._message.read(prompt=rig.watch.prompt)
        finished = None
        if rig.watch.streams and not rig.record.expected:
            # The cursor's own line may yet be rewritten, or turn out to be a prompt.
            open_line = (line := rig.console.prompt()) is None or (line.strip() and not rig.watch.prompt)
            finished = max(text.rfind("\n"), 0) if open_line else len(text)
        self._reply.show(text, began, finished=finished)

    def _quote(self) -> None:
        for message in self._rig.record.read():
            self._reply.quote(message)

    def _failure(self) -> str | None:
        """Why the turn failed, if it did. The agent's own signal outranks what its screen looks like."""
        signals, pattern = self._rig.console.signals, self._rig.profile.failure
        match = pattern.search(self._text[-5000:]) if pattern else None
        shown = match and " ".join(match[match.lastindex or 0].split())
        if signals.error is not None:
            return shown or signals.error or self._text[-2000:].strip() or "The agent reported an error."
        quoted = shown and any(shown[:40] in " ".join(said[-5000:].split()) for said in self._rig.record.messages[-1:])
        return None if quoted and self._rig.record.ended else shown

    def _outcome(self) -> End | Failure:
        rig, record = self._rig, self._rig.record
        failure = None if self._interrupted else self._failure()
        if self._unsent():
            failure = "The agent left the message in its input box, and did not take it."
        if not failure:
            self._quote()
        if not (failure or self._interrupted or self._answered or self._typed.startswith(("/", "!"))):
            record.expected = bool(record.messages) or (record.expected and not self._typed)
        text = "\n\n".join(record.messages) if self._message.lost and record.messages else self._text
        if failure and rig.profile.failure:
            text = text[:-5000] + rig.profile.failure.sub("", text[-5000:]).rstrip()
        self._reply.close(text, hold=bool(failure))
        record.finish()
        if failure:
            return Failure(failure)
        return End("interrupted" if self._interrupted else "length" if self._message.cut else "stop")
