"""One turn: from the first key to the moment that the program wants input again."""

import time

from moorage.runner.errors import Refused
from moorage.runner.events import End, Failure
from moorage.runner.prompts import Prompt
from moorage.runner.terminal.dialogs import CLOSE, Dialog
from moorage.runner.terminal.echo import CONTINUATION
from moorage.runner.terminal.ending import Ending
from moorage.runner.terminal.interruption import Interruption
from moorage.runner.terminal.message import Message
from moorage.runner.terminal.reply import Reply
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.stance import stance
from moorage.runner.terminal.stillness import Stillness
from moorage.runner.terminal.typist import is_command

_LOOK_AGAIN = 0.25
_DIALOG_SETTLES = 0.08
_INTERRUPT_SETTLES = 0.6
_LONGEST_PAINT = 20.0
_AFTERWORD = 1 << 20


class Turn:
    """With no `prompt`, the program has begun the turn already, and `message` has what it wrote."""

    def __init__(self, rig: Rig, message: Message, prompt: Prompt | None = None) -> None:
        self._rig, self._message, self._prompt = rig, message, prompt
        self._reply = Reply(rig.profile, rig.emit)
        self._ending = Ending(rig, "")
        self._interruption: Interruption | None = None
        self._typed = self._text = ""

    def interrupt(self) -> None:
        self._interruption = Interruption(self._rig)
        self._rig.console.stir()

    async def run(self) -> End | Failure:
        self._rig.record.begin(under_way=self._prompt is None)
        try:
            if self._prompt:
                await self._enter(self._rig.typist.entries(self._prompt))
            else:
                await self._follow(more=False)
        except Refused as refusal:
            self._reply.close("")
            return Failure(str(refusal))
        return self._outcome()

    def abandon(self) -> None:
        """The program has gone: pass on what it wrote last."""
        self._reply.close(self._read(final=True))

    async def _enter(self, entries: list[str]) -> None:
        rig, several = self._rig, "\n" in "\n".join(entries)
        for index, entry in enumerate(entries):
            if self._interruption:
                return
            if index:
                self._reply.keep(self._text)
                rig.watch.rest()
            if rig.watch.boxed:
                if dialog := rig.watch.dialog():
                    raise Refused(f"The message was not sent, as the agent has just asked: {dialog.question.title}")
                await rig.typist.clear()
            now = stance(rig.console.pty)
            self._message, self._text = rig.message("" if now.cooked and not now.echoes else entry), ""
            self._typed, self._ending = entry, Ending(rig, entry)
            last_keys = await rig.typist.enter(entry)
            rig.watch.activity.begin(entry)
            rig.console.type(last_keys)
            await rig.console.change(0.002)
            await self._follow(more=(more := index + 1 < len(entries)))
            if several and entry and not more and CONTINUATION.fullmatch(rig.watch.prompts.current):
                entries.append("")  # A block runs only after an empty line.

    async def _follow(self, *, more: bool) -> None:
        console, watch = self._rig.console, self._rig.watch
        stillness = Stillness(console, self._rig.profile)
        while True:
            dialog = watch.dialog(self._typed) if console.pty.all_read() else None
            needed = _DIALOG_SETTLES if dialog else self._needed(more=more)
            at_most = _LONGEST_PAINT if dialog or watch.activity.verdict is False else None
            left = stillness.lacking(needed, at_most, wary=not dialog and not self._ending.confirmed)
            # The program may have begun to wait only since the look above, and for an answer.
            if left == 0 and (dialog := dialog or watch.dialog(self._typed)):
                await self._ask(dialog)
                continue
            if left == 0 and (self._interruption or not self._ending.enter_again()):
                self._text = self._read(final=True)
                return
            if self._interruption and not dialog:
                self._interruption.press()
            # A program can begin to read without writing anything, so look again, ever less often.
            patience = min(_LOOK_AGAIN if watch.activity.verdict else console.quiet / 3, left or 60, _LOOK_AGAIN)
            if console.output_at > self._reply.shown_at and not dialog and console.whole:
                if (wait := self._reply.due - time.monotonic()) <= 0:
                    self._show()
                else:
                    patience = min(patience, wait)
            await console.change(patience)

    def _needed(self, *, more: bool) -> float | None:
        """The stillness that the screen needs before the turn, or this line of it, is over."""
        watch, record = self._rig.watch, self._rig.record
        needed = watch.end(more=more or bool(self._interruption and self._interruption.pressed))
        if needed is None or not (watch.boxed or record.expected):
            return needed
        if self._interruption:
            return max(needed, _INTERRUPT_SETTLES) if watch.boxed else needed
        record.read(at_rest=True)
        self._text = self._read(final=True)
        return self._ending.stillness(needed, self._text, hollow=self._message.hollow)

    async def _ask(self, dialog: Dialog) -> None:
        rig = self._rig
        rig.record.read(at_rest=True)
        self._reply.quote(rig.record.wording.text(final=False))
        self._reply.close(self._message.read(foot=dialog.height, final=True), hold=rig.record.expected)
        # A panel may cover the transcript, which would all seem new when it came back.
        if not (rig.watch.boxed and CLOSE in dialog.keys):
            self._message = rig.message("", dialog.height)
        await rig.asking.ask(dialog, lambda: rig.watch.dialog(self._typed), lambda: bool(self._interruption))
        self._ending.answered = True
        rig.watch.activity.go_on()

    def _read(self, *, final: bool) -> str:
        return self._message.read(prompt=self._rig.watch.prompts.current, final=final)

    def _show(self) -> None:
        began, rig = time.thread_time(), self._rig
        rig.record.read(at_rest=False)
        self._reply.quote(rig.record.wording.text(final=False))
        text, finished = self._read(final=False), None
        if rig.watch.streams and not rig.record.expected:
            # The cursor's own line may yet be rewritten, or turn out to be a prompt.
            open_line = (line := rig.console.prompt()) is None or (line.strip() and not rig.watch.prompts.current)
            finished = max(text.rfind("\n"), 0) if open_line else len(text)
        self._reply.show(text, began, finished=finished)

    def _outcome(self) -> End | Failure:
        rig, record, ending = self._rig, self._rig.record, self._ending
        record.read(at_rest=True)
        failure = "" if self._interruption else ending.failure(self._text)
        if not self._interruption and ending.unsent():
            failure = "The agent left the message in its input box, and did not take it."
        elif not self._interruption and rig.watch.activity.verdict is not None and not is_command(self._typed):
            rig.typist.taken()
        exact = record.wording.text(final=True)
        if not failure:
            self._reply.quote(exact)
        plain = ending.plain and not failure and not self._interruption
        # aider's own threads can draw over the end of its reply.
        spoilt = self._message.lost or (plain and not record.wording.is_painted(self._text, reach=_AFTERWORD))
        text = exact if spoilt and exact else self._text
        self._reply.close(ending.without_failure(text) if failure else text, hold=bool(failure))
        record.finish(plain=plain)
        if failure:
            return Failure(failure)
        return End("interrupted" if self._interruption else "length" if self._message.cut else "stop")
