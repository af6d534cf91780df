"""When a program wants input again. Each rule gives the seconds of stillness that it needs, or None for "not yet"."""

from moorage.runner.terminal import dialogs, layout
from moorage.runner.terminal.activity import Activity
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.dialogs import Dialog, Kind
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.prompting import LIKE_A_PROMPT, Prompting
from moorage.runner.terminal.stance import Stance, polls, stance
from moorage.runner.terminal.typist import is_command

LAST_RESORT = 2.0
_SETTLE = 0.1
_UNKNOWN_SCREEN = 1.0


class Watch:
    def __init__(self, console: Console, profile: Profile) -> None:
        self._console, self._profile = console, profile
        self._had_box = self._has_worked = False
        self._resting: Stance | None = None
        self.activity = Activity(console, profile)
        self.prompts = Prompting(console)
        self.boxed = False
        """It takes input in a box or on a full screen, not at a prompt after its last output."""
        self.settle = _SETTLE if profile.settle is None else profile.settle

    @property
    def promptless(self) -> bool:
        return not self.boxed and not self.prompts.seen and not self.activity.known

    @property
    def streams(self) -> bool:
        """Its finished lines stay as they are."""
        rich = self._resting and self._resting.raw and self.prompts.pasting
        redraws = self.boxed or rich or self._console.screen.alternate
        return not redraws if self._profile.streams is None else self._profile.streams

    def rest(self) -> None:
        """The program is idle: learn how that looks."""
        self._resting = stance(self._console.pty)
        self.boxed = self._is_boxed(self._resting)
        self._had_box = self.boxed and self._has_box()
        self.prompts.learn(None if self.boxed else self._console.prompt())
        self.activity.rest(boxed=self.boxed)

    def stirs(self) -> bool:
        """Whether an idle program has gone to work by itself."""
        signals = self._console.signals
        if self.promptless and not signals.state:
            return signals.new_line
        if not self._console.typed_at:
            self.activity.accept_title()
        busy = signals.state in ("working", "blocked") if signals.state else self.activity.busy(boxed=self.boxed)
        return bool(busy or (self.boxed and self.dialog()))

    def dialog(self, typed: str = "") -> Dialog | None:
        """What it asks, if anything. Until it has taken what was `typed`, that may look like a question too."""
        console, signals, verdict = self._console, self._console.signals, self.activity.verdict
        self._has_worked |= signals.state == "working"
        if signals.state == "working" or not (now := stance(console.pty)).listening:
            return None
        said, title = signals.obstacle
        kind: Kind | None = "permission" if said == "permission" else None
        kind = "setup" if said == "auth" or not (self._resting or self._has_worked) else kind
        line = console.prompt() or ""
        if (signals.new_line or not typed) and (found := dialogs.yes_or_no(line, kind)):
            return found
        at_prompt = not self.boxed and (now.cooked or self.prompts.known(line, now))
        if at_prompt and not self._profile.dialogs and signals.state != "blocked":
            return None
        rows = console.rows()
        found = dialogs.find(rows, self._profile, kind)
        if found and not (verdict is None and found.keys and all(option.label in typed for option in found.keys)):
            return found
        if console.quiet < _UNKNOWN_SCREEN:
            return None
        if signals.state == "blocked":
            return dialogs.panel(rows, title, kind or "input")
        over = verdict is False or (verdict is None and is_command(typed))
        return dialogs.panel(rows, "", "input") if over and self._had_box and not self._has_box() else None

    def start(self) -> float | None:
        """Before the first prompt."""
        console, profile, self.prompts.current = self._console, self._profile, ""
        if not (now := self._fresh_stance()) or (state := console.signals.state) in ("working", "blocked"):
            return None
        rows, line, self.boxed = console.rows(), console.prompt() or "", self._is_boxed(now)
        if layout.described_box(rows, profile) is not None:
            self.prompts.current = line
            warm_up = min(profile.warm_up, _SETTLE) if state else profile.warm_up
            return None if self.activity.busy(boxed=self.boxed) else warm_up
        if self.boxed and layout.any_box(rows) is not None:
            return _SETTLE if state else _UNKNOWN_SCREEN
        likely = LIKE_A_PROMPT.search(line)
        if line and (now.stalled or (likely and now.listening)):
            self.prompts.current = line
            return _SETTLE if now.raw or profile.input else 0.0
        if profile.input and not state:
            return None
        if now.stalled and not self.boxed:
            return 0.0
        if now.editing and console.screen.pasting and not rows:  # A line editor with no prompt.
            return _UNKNOWN_SCREEN
        if not now.cooked:
            return LAST_RESORT if rows or now.stalled else None
        # The search for a poll is costly, so it waits for the quiet that must come anyway.
        needed = _SETTLE if likely else LAST_RESORT
        if console.quiet < needed:
            return needed
        seen = now.blocked or polls(console.pty)
        self.prompts.current = line if likely else ""
        return needed if seen or (seen is None and rows) else None

    def end(self, *, more: bool) -> float | None:
        """In a turn. With `more`, it is enough that the program would read: a line waits, or it was interrupted."""
        busy, self.prompts.current = self.activity.busy(boxed=self.boxed), ""
        if busy or not self._resting or not (now := self._fresh_stance()):
            return None
        if self.boxed:
            if self._had_box and not self._has_box():
                return LAST_RESORT if more or now.stalled else None
            if busy is None and self._resting.stalled and not self.activity.known:
                return self.settle if now.stalled else None
            return self.settle if busy is False else LAST_RESORT
        needed = self._line_end(now, self._resting, signalled=busy is False)
        if busy is False and needed is None and now.listening:
            return LAST_RESORT if self.prompts.seen else self.settle
        if more and needed != 0 and (now.blocked or self.promptless):
            return 0.0 if self.promptless else _SETTLE
        return LAST_RESORT if more and needed is None and now.listening else needed

    def _line_end(self, now: Stance, resting: Stance, *, signalled: bool) -> float | None:
        console, repasted = self._console, self.prompts.repasted
        if (line := console.prompt()) is None:  # It has started a full-screen program, or draws below its prompt.
            if now.stalled or (repasted and not console.screen.alternate):
                return _SETTLE
            return LAST_RESORT if now.listening and (console.screen.alternate or not resting.raw) else None
        needed = self.prompts.back(line, now, resting, doubt=0 if signalled else LAST_RESORT)
        unsignalled = self.promptless and (now.listening or not resting.listening)
        return LAST_RESORT if needed is None and (unsignalled or repasted) else needed

    def _fresh_stance(self) -> Stance | None:
        """None unless all input has been read, and the screen is no older than the stance."""
        pty = self._console.pty
        now = stance(pty) if pty.all_read() else None
        return None if now is None or pty.drain() else now

    def _has_box(self) -> bool:
        return layout.box(self._console.rows(), self._profile) is not None

    def _is_boxed(self, now: Stance) -> bool:
        line = self._console.prompt()
        if line is None or now.cooked or (line.strip() and self._console.screen.cursor_visible):
            return line is None
        return self._has_box()
