"""The prompts of a program that prints from top to bottom, and whether one is back."""

import re

from moorage.runner.terminal.console import Console
from moorage.runner.terminal.echo import CONTINUATION
from moorage.runner.terminal.stance import Stance

LIKE_A_PROMPT = re.compile(r"[>$#%:?|)\]❯›»➜λ] $|\.\.\.:? +$|[>$#]$")
_SURELY_A_PROMPT = re.compile(r"\S{0,40}[>$#%❯›] |\s*\.{3,}[>:]? +|\| |\(\w+\) ")
_MOST_PROMPTS = 32
_UNSURE = 0.1
_PASTE_ECHO = 0.3


class Prompting:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._toggles_paste: bool | None = None
        self.pasting = False
        """Paste mode was on when it last waited."""
        self.seen: dict[str, None] = {}
        self.current = ""
        """The prompt at the cursor, if the last look found one."""

    @property
    def repasted(self) -> bool:
        """Paste mode has come on in this turn."""
        return self._console.screen.pasting and (self._console.signals.unpasted or not self.pasting)

    def learn(self, line: str | None) -> None:
        """The program is idle, with that line at its cursor."""
        if self.pasting:
            self._toggles_paste = self._console.signals.unpasted
        self.pasting = self._console.screen.pasting
        if line and (self.current or (not self.seen and LIKE_A_PROMPT.search(line))):
            self.seen[self.current if self.current and line.endswith(self.current) else line] = None
            if len(self.seen) > _MOST_PROMPTS:
                del self.seen[list(self.seen)[1]]

    def known(self, line: str, now: Stance) -> str:
        if line in self.seen:
            return line
        # Output with no line end runs into the prompt. A program that is always raw could be in mid-sentence.
        return next((known for known in self.seen if line.endswith(known)), "") if not now.raw else ""

    def back(self, line: str, now: Stance, resting: Stance, *, doubt: float) -> float | None:
        """The seconds of stillness after which this line is a prompt. `doubt` is for one that might be an echo."""
        signals, known = self._console.signals, self.known(line, now)
        likely = known or LIKE_A_PROMPT.search(line)
        answered = signals.new_line or (signals.wrote and now.cooked and not now.echoes)
        # A new prompt such as `Name: ` is part of the reply.
        prompt = known or ("" if re.search(r"\w[:?] ?$", line) else line)
        if now.stalled and (known or not now.raw):
            self.current = prompt if likely or self.repasted else ""
            return 0.0
        if self.repasted and answered and (line.strip() or now.editing):
            self.current = prompt
            return 0.0 if likely else _UNSURE
        fresh = _SURELY_A_PROMPT.fullmatch(line) if now.raw or now.cooked else likely
        if now.cooked and now.blocked and not resting.blocked:  # Code that it runs has asked for a line.
            fresh = likely
        if not answered or (resting.listening and not now.listening) or not (known or (fresh and now.listening)):
            return None
        self.current = prompt
        if self.pasting and not signals.unpasted and self._toggles_paste is not False and doubt:
            return doubt if self._toggles_paste and not CONTINUATION.fullmatch(line) else _PASTE_ECHO
        return 0.0 if known or now.editing else _UNSURE
