"""Once the signals allow a turn to end: whether its text is all there, and whether it failed."""

from moorage.runner.terminal.keys import ENTER
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.typist import is_command

_TAIL = 5000
_LATE_TEXT = 0.5
_SOURCE_LAG = 1.0
_STALE_FRAME = 10.0
_SLOW_START = 20.0
_MOST_ENTERS = 3


class Ending:
    """`text` is always the message as the screen shows it."""

    def __init__(self, rig: Rig, typed: str) -> None:
        self._rig, self._typed = rig, typed
        self._command = is_command(typed)
        self._enters = 0
        self.answered = False
        self.confirmed = False
        """A source has said that the turn is over, and its last words stand above the input box."""

    @property
    def plain(self) -> bool:
        return bool(self._typed) and not self._command and not self.answered

    def stillness(self, needed: float, text: str, *, hollow: bool) -> float:
        """How long the screen must be still, given what the signals ask for."""
        rig, record = self._rig, self._rig.record
        self.confirmed = rig.watch.boxed and record.ended and bool(text) and record.wording.is_painted(text)
        lags = rig.watch.boxed and rig.watch.activity.verdict is False and rig.watch.activity.footer_lags()
        if lags or (hollow and self.plain):
            return _STALE_FRAME
        if rig.watch.boxed and rig.watch.activity.verdict is None and not record.ended:
            if self.unsent():
                return _LATE_TEXT * (1 << self._enters)
            if self._command:
                return min(needed, _LATE_TEXT) if text else needed
            awaited = rig.watch.activity.known and self.plain and (record.expected or not text)
            return _SLOW_START if awaited else needed
        if rig.watch.boxed and record.ended and not rig.watch.activity.verdict:
            needed = min(needed, rig.watch.settle)
        if self.failure(text) or (self._command and text):
            return needed
        if record.expected and not record.ended and rig.console.signals.state != "idle":
            return max(needed, _SOURCE_LAG)
        return needed if text and record.wording.is_painted(text) else max(needed, _LATE_TEXT)

    def unsent(self) -> bool:
        """Whether the prompt still stands in the input box."""
        watch = self._rig.watch
        silent = self.plain and watch.boxed and watch.activity.verdict is None and not self._rig.record.ended
        return silent and self._rig.typist.left_in_box()

    def enter_again(self) -> bool:
        """An agent that was busy painting can take Enter for part of the paste."""
        if again := self._enters < _MOST_ENTERS and self.unsent():
            self._enters += 1
            self._rig.console.type(ENTER)
        return again

    def failure(self, text: str) -> str:
        """Why the turn failed, if it did. What the agent says outranks what its screen looks like."""
        record, error, pattern = self._rig.record, self._rig.console.signals.error, self._rig.profile.failure
        match = pattern.search(text[-_TAIL:]) if pattern else None
        shown = " ".join(match[match.lastindex or 0].replace("┃", "").split()) if match else ""
        if record.failure or error is not None:
            return record.failure or shown or error or text[-2000:].strip() or "The agent reported an error."
        said = record.ended and record.wording and record.wording.is_painted(text) and record.wording.is_painted(shown)
        return "" if said or self._rig.console.signals.state == "done" else shown

    def without_failure(self, text: str) -> str:
        pattern = self._rig.profile.failure
        return text[:-_TAIL] + pattern.sub("", text[-_TAIL:]).rstrip() if pattern else text
