"""Whether a program is at work, judged from every signal that it has been seen to give."""

import re
import time

from moorage.runner.terminal import layout
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.echo import Echo
from moorage.runner.terminal.profile import Profile

_HINT = re.compile(
    r"\b(?:esc|escape|ctrl[-+ ]?c)\b(?: (?:esc|again|twice|to))* (?:interrupt|cancel|stop|abort)\b", re.I
)
_ASIDE = re.compile(r"\(.*\)|^\W*\w+(…|\.\.\.)|^\s*[\u2800-\u28ff]")
_UNPROVEN_TITLE = 30.0


class Activity:
    """The signals that say "busy" and later take it back. The most trustworthy that rises in a turn decides it."""

    def __init__(self, console: Console, profile: Profile) -> None:
        self._console, self._profile = console, profile
        self._title_returns: bool | None = None
        self._idle_title = ""
        self._idle_hints: set[str] = set()
        self._echo = Echo("")
        self._hinted = False
        self._began = 0.0
        self._retitled = False
        self.verdict: bool | None = None
        """What `busy` last said."""
        self.known = bool(profile.busy or profile.busy_title)
        """It is known to signal its turns."""

    def rest(self, *, boxed: bool) -> None:
        """Take what shows now as how the program looks when idle."""
        self._idle_title = self._console.signals.title
        self._idle_hints = set()
        self._echo = Echo("")
        if boxed:
            self._idle_hints = self._hints()

    def begin(self, typed: str) -> None:
        self._console.signals.rearm()
        self._echo = Echo(typed)
        self._hinted = self._retitled = False
        self._began = time.monotonic() if typed else 0.0
        self.verdict = None

    def accept_title(self) -> None:
        """No key has been pressed yet, so the title is part of the program's start, not a sign of work."""
        self._idle_title = self._console.signals.title
        self._console.signals.titles.clear()

    def go_on(self) -> None:
        """A dialog hid the hint, so its absence says nothing until it has shown again."""
        self._hinted = False

    def busy(self, *, boxed: bool) -> bool | None:
        """None until a signal has risen in this turn."""
        signals, marked = self._console.signals, self._profile.busy_title
        verdict: bool | None = None
        if signals.worked or signals.state == "working":
            verdict = signals.state in ("working", "blocked")
        elif signals.progressed:
            verdict = signals.progress
        elif marked and any(map(marked.search, {signals.title, *signals.titles})):
            verdict = bool(marked.search(signals.title))
        elif not signals.state and any(map(self._has_new_sign, signals.titles)):
            verdict = self._has_new_sign(signals.title)
        elif (hints := self._hints() if boxed else self._line_hint()) or self._hinted:
            self._hinted, verdict = True, bool(hints)
        elif not signals.state and (boxed or self._title_returns):
            verdict = self._title_is_away()
        self.known |= verdict is False
        self.verdict = verdict
        return verdict

    def footer_lags(self) -> bool:
        """Whether the footer still offers to interrupt, so that the frame is older than the end signal."""
        return bool(self._hints(reach=0))

    def _has_new_sign(self, title: str) -> bool:
        """Agents put a spinner or a symbol for their state in front of the title."""
        sign = title[:1]
        return bool(self._idle_title) and sign > "\x7f" and not sign.isalnum() and sign != self._idle_title[:1]

    def _title_is_away(self) -> bool | None:
        """A title that changes at submit may be a state, or only the topic. One that has come back is a state."""
        signals = self._console.signals
        if self._title_returns is False or not self._idle_title:
            return None
        if time.monotonic() - self._began < 1 or self._title_returns:
            self._retitled |= any(title != self._idle_title for title in signals.titles)
        if self._retitled and signals.title == self._idle_title:
            self._title_returns = True
            return False
        if self._retitled and not self._title_returns and self._console.quiet > _UNPROVEN_TITLE:
            self._title_returns = False
            return None
        return self._retitled or None

    def _hints(self, reach: int = 3) -> set[str]:
        rows = self._console.rows()
        top = layout.box(rows, self._profile)
        above = [rows[index] for index in layout.filled(rows[:top], 6)[: reach * (2 if top is None else 1)]]
        below = [] if top is None else rows[top:]
        found = {row for row in below if _HINT.search(row)}
        # Above the box, the same words could be the end of a reply.
        found |= {row for row in above if _HINT.search(row) and _ASIDE.search(row)}
        if self._profile.busy:
            found |= set(filter(self._profile.busy.search, [*above, *below]))
        hints = {re.split(r"\s{3,}", row.strip())[0] if _HINT.search(row) is None else _core(row) for row in found}
        return {hint for hint in hints - self._idle_hints if not self._echo.holds(hint)}

    def _line_hint(self) -> set[str]:
        line = self._console.prompt() or ""
        found = _HINT.search(line) or (self._profile.busy and self._profile.busy.search(line))
        return {line} if found and not self._echo.holds(found[0]) else set()


def _core(row: str) -> str:
    """The part of a footer that holds the hint. Other parts, such as a path or a count, come and go."""
    return next(filter(_HINT.search, re.split(r"\s{3,}", row.strip())), row)
