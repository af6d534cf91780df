"""One turn's text as events: `View`s that replace each other, and `Text` that only grows."""

import time
from bisect import bisect_left

from moorage.runner.events import Text, View
from moorage.runner.terminal.profile import Profile
from moorage.runner.transport import Emit

_SHORTEST_GAP = 0.01
_GAP_BY_COST = 10


class Reply:
    def __init__(self, profile: Profile, emit: Emit) -> None:
        self._profile, self._emit = profile, emit
        self._earlier = ""
        """What the earlier lines of the prompt gave."""
        self._view: str | None = None
        self._said = ""
        self._gap = ""
        self._held: list[str] = []
        self.shown_at = time.monotonic()
        self.due = self.shown_at + _SHORTEST_GAP / 2
        """When the next view is worth its cost."""
        self._quoted = 0
        """How much has come from the agent's sources. Once any has, the screen gives only views."""
        self._from_screen = False

    def show(self, text: str, began: float, *, finished: int | None = None) -> None:
        """Work on it `began` at that CPU time of the thread. Its first `finished` characters will stay as they are."""
        joined = self._joined(text)
        if joined != (self._view or ""):
            self._view = joined
            self._emit(View(joined))
        if finished is not None and not self._quoted:
            said = self._plain(joined[: len(joined) - len(text) + finished].rstrip())
            if said.startswith(self._said):
                self._say(said[len(self._said) :])
                self._said = said
        self.shown_at = time.monotonic()
        self.due = self.shown_at + max(_SHORTEST_GAP, (time.thread_time() - began) * _GAP_BY_COST)

    def keep(self, text: str) -> None:
        """One line of the prompt has been answered, and another follows."""
        self._earlier = self._joined(text)

    def quote(self, text: str) -> None:
        """The turn's exact text so far."""
        if len(text) > self._quoted and not self._from_screen:
            self._emit(Text(text[self._quoted :]))
            self._quoted = len(text)

    def close(self, text: str, *, hold: bool = False) -> None:
        """The message is complete; another may follow an answer. With `hold`, its text waits for the next call."""
        joined = self._joined(text)
        if joined != self._view and (joined or self._view or not self._quoted):
            self._emit(View(joined))
        if hold:
            self._held.append(joined)
        elif not self._quoted:
            said, self._held = self._plain("\n\n".join(filter(None, [*self._held, joined]))), []
            same = len(self._said)
            if not said.startswith(self._said):  # Lines that were sent have been redrawn: go on from the first.
                same = bisect_left(range(same), True, key=lambda size: not said.startswith(self._said[: size + 1]))
                same, self._gap = said.rfind("\n", 0, same) + 1, "\n"
            self._say(said[same:])
            self._gap = "\n\n" if said else self._gap
        self._earlier, self._view, self._said = "", None, ""

    def _joined(self, text: str) -> str:
        return f"{self._earlier}\n{text}" if self._earlier and text else self._earlier or text

    def _plain(self, text: str) -> str:
        return self._profile.margin.sub("", text) if self._profile.margin else text

    def _say(self, text: str) -> None:
        if text:
            self._emit(Text(self._gap + text, exact=False))
            self._gap, self._from_screen = "", True
