"""An agent's exact words, from files that it appends to."""

import contextlib
import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import psutil

from moorage.runner.terminal.command import Invocation
from moorage.runner.terminal.profile import Table

_READ_SIZE = 1 << 20
_LONGEST_RECORD = 64 << 20
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SESSION_ID = re.compile(r"\w[\w.-]{0,127}")


class Source:
    def __init__(self, rules: Table, invocation: Invocation, pid: int) -> None:
        self._rules, self._invocation, self._pid = rules, invocation, pid
        self._path: Path | None = None
        self._offset = 0
        self._rest = bytearray()
        self.session: str | None = None
        self.ended = False

    @property
    def found(self) -> bool:
        return self._path is not None

    def skip(self, session: str | None) -> None:
        """A turn begins: what the file holds so far is old."""
        if self._locate(session) and self._path:
            with contextlib.suppress(OSError):
                if self._path.stat().st_size - self._offset > _READ_SIZE:
                    self._offset, self._rest = self._path.stat().st_size, bytearray()
            self.read(session)
        self.ended = False

    def read(self, session: str | None) -> list[str]:
        """The messages that are new."""
        if not self._path and not self._locate(session):
            return []
        messages = []
        for record in self._records():
            if text := "".join(self._pick("text", record)):
                margin = self._rules.get("margin")
                messages.append(margin.sub("", text) if margin else text)
            self.session = next(filter(_SESSION_ID.fullmatch, self._pick("session", record)), self.session)
            self.ended |= "end" in self._rules and _fits(record, self._rules["end"])
        return messages

    def _locate(self, session: str | None) -> bool:
        environment = self._invocation.environment
        pattern = _VARIABLE.sub(lambda m: glob.escape(environment.get(m[1], "")) or m[2] or "", self._rules["file"])
        if pattern.startswith("~/"):
            pattern = glob.escape(environment.get("HOME", str(Path.home()))) + pattern[1:]
        if "{session}" in pattern and not session:
            return False
        pattern = pattern.replace("{private}", glob.escape(str(self._invocation.private)))
        pattern = pattern.replace("{session8}", (session or "")[:8]).replace("{session}", session or "")
        paths = self._held(pattern) if self._rules.get("held") else map(Path, glob.iglob(pattern))  # noqa: PTH207
        path = max(paths, default=self._path)
        if path != self._path:
            self._path, self._offset, self._rest = path, 0, bytearray()
        return path is not None

    def _held(self, pattern: str) -> list[Path]:
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self._pid)
            files = [Path(file.path) for member in (root, *root.children()) for file in member.open_files()]
            return [file for file in files if file.match(pattern)]
        return []

    def _records(self) -> Iterator[Any]:
        assert self._path
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                data = file.read(_LONGEST_RECORD)
        except OSError:
            return
        self._offset += len(data)
        self._rest += data
        if b"\n" not in data:
            del self._rest[: len(self._rest) if len(self._rest) > _LONGEST_RECORD else 0]
            return
        lines, _, self._rest = self._rest.rpartition(b"\n")
        if pattern := self._rules.get("pattern"):
            yield from (match.groupdict() for match in pattern.finditer(lines.decode(errors="replace") + "\n"))
            return
        for line in lines.split(b"\n"):
            with contextlib.suppress(orjson.JSONDecodeError):
                yield orjson.loads(line)

    def _pick(self, name: str, record: Any) -> list[str]:
        rule = self._rules.get(name)
        if rule is None or not _fits(record, rule):
            return []
        return [value for value in _follow(record, rule.get("value", "")) if isinstance(value, str)]


def _fits(record: Any, rule: Table) -> bool:
    return all(wanted in (_follow(record, path) or [None]) for path, wanted in rule.get("when", {}).items())


def _follow(record: Any, path: str) -> list[Any]:
    values = [record]
    for key in path.split("."):
        found = [value[key] for value in values if isinstance(value, dict) and key in value]
        values = [item for value in found for item in (value if isinstance(value, list) else [value])]
    return values
