"""All of an agent's sources together: its exact messages, and the id of its session."""

import re

from moorage.runner.events import Session
from moorage.runner.terminal.command import Invocation
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.source import Source
from moorage.runner.transport import Emit


class Record:
    def __init__(self, profile: Profile, invocation: Invocation, pid: int, emit: Emit) -> None:
        self._sources = [Source(rules, invocation, pid) for rules in profile.sources]
        self._emit = emit
        self._session = invocation.session
        self._told: str | None = None
        self._heard: list[list[str]] = []
        self.messages: list[str] = []
        """Those of this turn."""
        self.expected = any("text" in rules for rules in profile.sources)
        """The sources have not failed to give a reply."""

    @property
    def ended(self) -> bool:
        return any(source.ended for source in self._sources)

    def begin(self, *, keep: bool) -> None:
        """A turn begins. If it began without us, `keep` what the sources hold already."""
        for source in self._sources:
            source.ended = False
            if keep:
                continue
            source.skip(self._session)
            self._session = source.session or self._session
        self.messages, self._heard = [], [[] for _ in self._sources]

    def read(self) -> list[str]:
        """The new messages. One that several sources hold comes once."""
        known = len(self.messages)
        for source, heard in zip(self._sources, self._heard, strict=True):
            for message in filter(str.strip, source.read(self._session)):
                heard.append(message.strip())
                if heard.count(heard[-1]) > sum(said.strip() == heard[-1] for said in self.messages):
                    self.messages.append(message)
            self._session = source.session or self._session
        return self.messages[known:]

    def finish(self) -> None:
        """An agent can resume a session only once it has had a turn in it."""
        if self._session and self._session != self._told:
            self._told = self._session
            self._emit(Session(self._session))

    def is_painted(self, view: str) -> bool:
        """Whether a view shows the last words of the last message."""
        words = _letters(self.messages[-1][-200:])[-16:] if self.messages else ""
        return words in _letters(view[-2000:])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
