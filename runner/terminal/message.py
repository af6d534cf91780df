"""What a program has shown since some moment, without echo, prompt, input box or chrome."""

import re
import time

from moorage.runner.terminal.console import Console
from moorage.runner.terminal.echo import Echo, squeeze
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.transcript import Transcript, above_box, without_chrome

MAX_REPLY = 16 << 20
LOST = "[The start of this reply is missing: the agent did not keep it on the screen.]"
CUT = f"[The rest of this reply is missing: it is longer than {MAX_REPLY:,} characters.]"
_FOLD_AT = 100_000


class Message:
    """Make it before the first key is typed. Text far above the screen is cleaned once, as it scrolls by.

    `prompt` is the line at the cursor of a program that prints from top to bottom, and None for one with an input box.
    `typed` is None if the keys are unknown, and empty if they leave no echo. The last `foot` rows are a dialog.
    """

    def __init__(
        self, console: Console, profile: Profile, prompt: str | None, typed: str | None, foot: int = 0
    ) -> None:
        self._console, self._profile, self._prompt, self._typed = console, profile, prompt, typed
        self._echo = Echo(typed, prompt or "") if typed else None
        self._folded: list[str] = []
        self._size = 0
        self._rest = ""
        self._began = time.monotonic()
        self.lost = self.hollow = self.cut = False
        screen = console.screen
        if prompt is None:
            console.tape.start(screen.top)
            lines = _lines(console.tape.read())
            before = lines[: -_count(console, foot)] if foot else above_box(lines, profile)
            self._transcript = Transcript(_lines(without_chrome("\n".join(before), profile)), self._echo, profile)
        else:
            row = screen.line_start(screen.top + (len(console.rows()) - foot if foot else screen.cursor[0]))
            console.tape.start(row)
            self._dialog = list(map(squeeze, _lines(console.tape.read()))) if foot else []
        console.on_scroll = self._fold

    def read(self, *, foot: int = 0, prompt: str = "", final: bool = False) -> str:
        """`foot` lines at the end are a dialog, and `prompt` ends the last line."""
        live = "" if self._size > MAX_REPLY else self._live(foot, prompt, final=final)
        text = "".join([*self._folded, live]).strip("\n")
        self.cut = self._size > MAX_REPLY or len(text) > MAX_REPLY
        return f"{text[:MAX_REPLY]}\n{CUT}" if self.cut else text

    def _live(self, foot: int, prompt: str, *, final: bool) -> str:
        lines = _lines(self._rest + self._console.tape.read())
        if foot:
            del lines[-_count(self._console, foot) :]
        elif self._prompt is None or self._console.screen.alternate:
            del lines[len(above_box(lines, self._profile)) :]
        elif lines and prompt.strip():
            _drop_prompt(lines, prompt, self._console.screen.width)
        return self._clean(lines, final=final).rstrip()

    def _fold(self) -> None:
        if self._console.tape.size < _FOLD_AT + (0 if self._folded else 3 * len(self._typed or "")):
            return
        text = self._rest + self._console.tape.take()
        if self._size <= MAX_REPLY:
            # Chrome can span lines, but seldom paragraphs.
            end = max(text.rfind("\n\n", -5000), 0) or max(text.rfind("\n"), 0) or len(text.rstrip(" ")) or len(text)
            text, self._rest = text[:end], text[end:]
            text = self._clean([line.rstrip() for line in text.split("\n")], final=False)
            self._folded.append(text)
            self._size += len(text)

    def _clean(self, lines: list[str], *, final: bool) -> str:
        if self._prompt is not None:
            text = "\n".join(lines if self._folded else self._past_echo(lines))
            return _closed_up(without_chrome(text, self._profile)) if self._profile.chrome else text
        text = without_chrome("\n".join(lines), self._profile)
        lines = text.split("\n")
        if not self._folded:
            screen = self._console.screen
            full = screen.alternate and len(lines) > screen.height - 20 and "\n" * 12 not in text
            lines = lines[self._transcript.start(lines, final=final, full=full) :]
            self.lost, self.hollow = self._transcript.lost, self._transcript.hollow and screen.alternate
            lines = [LOST, *lines] if self.lost else lines
        while lines and (not lines[-1] or (self._echo and lines[-1] in self._transcript.floating)):
            lines.pop()
        return _closed_up("\n".join(lines))

    def _past_echo(self, lines: list[str]) -> list[str]:
        assert self._prompt is not None
        if self._dialog:  # It may have been erased, or left standing with its answer.
            for index, (line, old) in enumerate(zip(map(squeeze, lines), self._dialog, strict=False)):
                if not line.startswith(old) or (line and not old):
                    return lines[index:]
            return lines[len(self._dialog) :]
        if self._typed is None:
            return lines[1:] if self._prompt or self._console.typed_at > self._began else lines
        if self._echo and (end := self._echo.skip(lines)):
            return lines[end:]
        # A line editor redraws its line in the wrong place if output has run into its prompt.
        count = self._typed.count("\n") + 1
        if self._echo and self._console.signals.unpasted and squeeze(self._typed) in squeeze("".join(lines[:count])):
            return lines[count:]
        if lines and lines[0].startswith(self._prompt.rstrip()):
            return [lines[0][len(self._prompt) :], *lines[1:]]
        return lines


def greeting(console: Console, profile: Profile, prompt: str | None, foot: int) -> str:
    """What a program shows before its first prompt."""
    screen = console.screen
    lines = _lines(screen.read(max(screen.top - screen.height, 0), screen.bottom))
    if foot:
        del lines[-_count(console, foot) :]
    elif prompt is None:
        lines = list(above_box(lines, profile))
    else:
        _drop_prompt(lines, prompt, screen.width)
    return _closed_up(without_chrome("\n".join(lines), profile)).strip("\n")


def _drop_prompt(lines: list[str], prompt: str, width: int) -> None:
    lines[-1] = lines[-1].removesuffix(prompt.rstrip())
    if prompt and not lines[-1] and len(lines) > 1 and lines[-2] == "─" * width:
        del lines[-2]


def _count(console: Console, rows: int) -> int:
    """How many lines the last rows with text are, once soft wraps are joined."""
    screen = console.screen
    return len(_lines(screen.read(screen.top + max(len(console.rows()) - rows, 0), screen.bottom)))


def _closed_up(text: str) -> str:
    """Without the gaps that chrome, or a box at the foot of a tall screen, leaves."""
    return re.sub(r"\n{4,}", "\n\n\n", text)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().split("\n")]
