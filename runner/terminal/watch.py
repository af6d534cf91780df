"""When a program wants input again. Each rule gives the seconds of stillness that it needs, or None for "not yet"."""

import re

from moorage.runner.terminal import dialogs, layout
from moorage.runner.terminal.activity import Activity
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.dialogs import Dialog, Kind
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.stance import Stance, polls, stance

LAST_RESORT = 2.0
_SETTLE = 0.1
_LIKE_A_PROMPT = re.compile(r"(?:[>$#%:?|)\]❯›»➜λ]|\.\.\.) $|[>$#]$")
_SURELY_A_PROMPT = re.compile(r"(?:\S{0,40}[>$#%❯›] |\s*\.{3,}>? |\| |\(\w+\) )")
_MOST_PROMPTS = 32


class Watch:
    def __init__(self, console: Console, profile: Profile) -> None:
        self._console, self._profile = console, profile
        self._prompts: dict[str, None] = {}
        self._toggles_paste: bool | None = None
        self._pasting = self._had_box = False
        self.activity = Activity(console, profile)
        self.resting: Stance | None = None
        """How it last waited for input; None until it has."""
        self.boxed = False
        """It takes input in a box or on a full screen, not at a prompt after its last output."""
        self.settle = _SETTLE if profile.settle is None else profile.settle
        self.prompt = ""
        """The prompt at the cursor, if the last look found one."""

    def rest(self) -> None:
        """The program is idle: learn how that looks."""
        console = self._console
        line = console.prompt()
        if self.resting and self._pasting:
            self._toggles_paste = console.signals.unpasted
        self.resting, self._pasting = stance(console.pty), console.screen.pasting
        self.boxed = self._is_boxed(line, self.resting)
        if line and not self.boxed and (self.prompt or (not self._prompts and _LIKE_A_PROMPT.search(line))):
            self._prompts[line] = None
            if len(self._prompts) > _MOST_PROMPTS:
                del self._prompts[list(self._prompts)[1]]
        self._had_box = self.boxed and layout.box(console.rows(), self._profile) is not None
        self.activity.rest(boxed=self.boxed)

    @property
    def promptless(self) -> bool:
        return not self.boxed and not self._prompts and not self.activity.known

    @property
    def streams(self) -> bool:
        """Its finished lines stay as they are."""
        redraws = self.boxed or (self.resting and self.resting.raw and self._pasting) or self._console.screen.alternate
        return not redraws if self._profile.streams is None else self._profile.streams

    def stirs(self) -> bool:
        """Whether an idle program has gone to work by itself."""
        signals = self._console.signals
        if signals.state:
            return signals.state in ("working", "blocked") or bool(self.boxed and self.dialog())
        if self.promptless:
            return signals.new_line
        return bool(self.activity.busy(boxed=self.boxed) or (self.boxed and self.dialog()))

    def dialog(self, typed: str = "") -> Dialog | None:
        console, signals = self._console, self._console.signals
        if signals.state == "working" or not (now := stance(console.pty)).listening:
            return None
        said, title = signals.obstacle
        kind: Kind | None = "permission" if said == "permission" else None
        kind = "setup" if self.resting is None or said == "auth" else kind
        line = console.prompt()
        if line and line not in typed and (found := dialogs.yes_or_no(line, kind)):
            return found
        at_prompt = now.cooked or self._known_prompt(line or "", now)
        if at_prompt and not self.boxed and not self._profile.dialogs and signals.state != "blocked":
            return None
        rows = console.rows()
        found = dialogs.find(rows, self._profile, kind)
        if found and not (found.keys and all(option.label in typed for option in found.keys)):
            return found
        if console.quiet < 1:
            return None
        if signals.state == "blocked":
            return dialogs.panel(rows, title, kind or "input")
        over = self.activity.verdict is False or (self.activity.verdict is None and typed.startswith("/"))
        if over and self._had_box and layout.box(rows, self._profile) is None:
            return dialogs.panel(rows, "", "input")
        return None

    def start(self) -> float | None:
        """Before the first prompt."""
        console, profile = self._console, self._profile
        rows, now, line = console.rows(), stance(console.pty), console.prompt()
        state, self.prompt = console.signals.state, ""
        self.boxed = self._is_boxed(line, now)
        if state in ("working", "blocked"):
            return None
        if layout.described_box(rows, profile) is not None:
            self.prompt = line or ""
            return None if self.activity.busy(boxed=self.boxed) else profile.warm_up
        if self.boxed and layout.any_box(rows) is not None:
            return _SETTLE if state else 1.0
        if line and (now.stalled or (now.listening and _LIKE_A_PROMPT.search(line))):
            self.prompt = line
            return _SETTLE if now.raw or profile.input else 0.0
        if profile.input and not state:
            return None
        if now.stalled and not self.boxed:
            return 0.0
        if not now.cooked:
            return LAST_RESORT if rows or now.stalled else None
        if line and _LIKE_A_PROMPT.search(line) and console.quiet >= _SETTLE and polls(console.pty) is not False:
            self.prompt = line
            return _SETTLE
        if console.quiet < LAST_RESORT:
            return LAST_RESORT
        seen = now.blocked or polls(console.pty)
        return LAST_RESORT if seen or (seen is None and rows) or (rows and not line and seen is not False) else None

    def end(self, *, more: bool) -> float | None:
        """In a turn. With `more`, it is enough that the program would read: a line waits, or it was interrupted."""
        busy, self.prompt = self.activity.busy(boxed=self.boxed), ""
        if busy or not self._console.pty.all_read():
            return None
        now = stance(self._console.pty)
        if self._console.pty.drain():  # The screen must be no older than the stance.
            return None
        settle = self.settle
        if self.boxed:
            if self._had_box and layout.box(self._console.rows(), self._profile) is None:
                return LAST_RESORT if more or now.stalled else None
            if busy is None and self.resting and self.resting.stalled and not self.activity.known:
                return settle if now.stalled else None
            return settle if busy is False else LAST_RESORT
        needed = self._line_end(now, signalled=busy is False)
        if busy is False and needed is None and now.listening:
            return LAST_RESORT if self._prompts else settle
        if more and needed != 0 and (now.blocked or self.promptless):
            return 0.0 if self.promptless else _SETTLE
        return LAST_RESORT if more and needed is None and now.listening else needed

    def _line_end(self, now: Stance, *, signalled: bool) -> float | None:
        console, signals, resting = self._console, self._console.signals, self.resting
        assert resting
        line = console.prompt()
        if line is None:  # It has started a full-screen program, or draws below its prompt.
            back = signals.unpasted and console.screen.pasting and not console.screen.alternate
            return _SETTLE if back or now.stalled else LAST_RESORT if now.listening else None
        answered = signals.new_line or (signals.wrote and now.cooked and not now.echoes)
        known = self._known_prompt(line, now)
        if now.stalled and (known or not now.raw):
            self.prompt = known or (_unless_asking(line) if _LIKE_A_PROMPT.search(line) else "")
            return 0.0
        if signals.unpasted and console.screen.pasting and answered:
            self.prompt = known or _unless_asking(line)
            return 0.0 if known or _LIKE_A_PROMPT.search(line) else _SETTLE if line else LAST_RESORT
        if resting.listening and not now.listening:
            return None
        fresh = _SURELY_A_PROMPT.fullmatch(line) if now.raw or now.cooked else _LIKE_A_PROMPT.search(line)
        if answered and (known or (fresh and now.listening)):
            self.prompt = known or _unless_asking(line)
            if self._pasting and not signals.unpasted and not signalled and self._toggles_paste is not False:
                return LAST_RESORT if self._toggles_paste else 0.3  # The echo of a paste can look like a prompt.
            return 0.0 if known or now.editing else _SETTLE
        return LAST_RESORT if self.promptless else None

    def _known_prompt(self, line: str, now: Stance) -> str:
        if line in self._prompts:
            return line
        # Output with no line end runs into the prompt. A program that is always raw could be in mid-sentence.
        return next((known for known in self._prompts if line.endswith(known)), "") if not now.raw else ""

    def _is_boxed(self, line: str | None, now: Stance) -> bool:
        if line is None or (line.strip() and self._console.screen.cursor_visible) or now.cooked:
            return line is None
        return layout.box(self._console.rows(), self._profile) is not None


def _unless_asking(line: str) -> str:
    """A new prompt such as `Name: ` is part of the reply."""
    return "" if re.search(r"\w[:?] ?$", line) else line
