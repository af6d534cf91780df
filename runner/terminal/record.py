"""What an agent's sources say: its exact words, the end of its turn, and the id of its session."""

import re
from typing import Any

from moorage.runner.events import Session
from moorage.runner.terminal.command import Invocation
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.source import Source
from moorage.runner.terminal.wording import Wording
from moorage.runner.transport import Emit

# An id goes onto a later command line, so it must not pass for a flag.
_SESSION_ID = re.compile(r"\w[\w.-]{0,127}")


class Record:
    def __init__(self, profile: Profile, invocation: Invocation, pid: int, emit: Emit) -> None:
        self._sources = [Source(rules, invocation, pid) for rules in profile.sources]
        self._emit = emit
        self._session = invocation.session
        self._told: str | None = None
        self._marks_end = any("end" in rules for rules in profile.sources)
        self._ended = False
        self._silent = True
        self.wording = Wording()
        self.failure = ""
        self.expected = any("text" in rules or "closing" in rules for rules in profile.sources)
        """The sources have not failed to give a reply."""

    @property
    def ended(self) -> bool:
        return self._ended if self._marks_end else bool(self.wording)

    def begin(self, *, under_way: bool) -> None:
        """A turn begins. What the sources hold is old, unless the turn was `under_way` before we knew."""
        self.wording, self.failure, self._ended = Wording(), "", False
        for source in self._sources:
            if not source.path:
                source.locate(self._session)
            elif under_way:
                continue
            for record in source.skip():
                self._note_session(source, record)

    def read(self, *, at_rest: bool) -> None:
        """Searches cost time, and a file with no end to its records can be read only when the agent is `at_rest`."""
        for source in self._sources:
            searches = "*" in source.rules["file"]
            if (at_rest and self._silent and not self.wording) or (not source.path and (at_rest or not searches)):
                source.locate(self._session)
            if at_rest or "pattern" not in source.rules:
                for record in source.read():
                    self._note(source, record)

    def finish(self, *, plain: bool) -> None:
        """The turn is over. A `plain` one, with no command, question or mishap, should have left its reply."""
        self._silent = not self.wording
        self.expected = bool(self.wording) or (self.expected and not plain)
        # An agent can resume a session only once it has had a turn in it.
        if self._session and self._session != self._told and (self.wording or plain):
            self._told = self._session
            self._emit(Session(self._session))

    def _note(self, source: Source, record: Any) -> None:
        self._note_session(source, record)
        if source.fits("text", record):
            name = next(map(str, source.pick("text", record, "id")), object())
            index = next((value for value in source.pick("text", record, "index") if isinstance(value, int)), None)
            last = index is None or True in source.pick("text", record, "last")
            if (text := source.text("text", record)) or index is not None:
                self.wording.add(name, index or 0, text, last=last)
        self.wording.closing = source.text("closing", record) or self.wording.closing
        self.failure = source.text("failure", record) or self.failure
        self._ended |= source.fits("end", record) or bool(self.failure)

    def _note_session(self, source: Source, record: Any) -> None:
        if _SESSION_ID.fullmatch(session := source.text("session", record)):
            self._session = session
