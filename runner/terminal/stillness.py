"""How long a screen has been still, once a rule has begun to wait for that."""

import time

from moorage.runner.terminal.console import Console
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.stance import computing
from moorage.runner.terminal.transcript import without_chrome

_LONGEST_THOUGHT = 3.0
_LOOK_AGAIN = 0.01


class Stillness:
    """Chrome may move, and output that changes no cell does not count."""

    def __init__(self, console: Console, profile: Profile) -> None:
        self._console, self._profile = console, profile
        self._seen: tuple[int, str] | None = None
        self._began = self._since = 0.0

    def lacking(self, needed: float | None, at_most: float | None, *, wary: bool) -> float | None:
        """The seconds that are left of those needed. After `at_most`, a screen that keeps moving has had its time.

        To be `wary` is to give a program that is computing a while longer, since a loaded machine delays its paint.
        """
        if not needed:
            self._seen = None
            return needed
        now = time.monotonic()
        seen = self._console.screen.top, without_chrome("\n".join(self._console.rows()), self._profile)
        if self._seen is None:
            self._began = now
        if seen != self._seen:
            self._seen, self._since = seen, now
        left = needed - (now - max(self._since, self._console.typed_at))
        if wary and left <= 0 and now - self._since < _LONGEST_THOUGHT and computing(self._console.pty):
            left = _LOOK_AGAIN
        return max(left if at_most is None else min(left, max(at_most, needed) - (now - self._began)), 0)
