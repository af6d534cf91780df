"""The records of a file that an agent appends to."""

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

_LONGEST_RECORD = 64 << 20
_WORTH_READING = 1 << 20
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class Source:
    def __init__(self, rules: Table, invocation: Invocation, pid: int) -> None:
        self.rules, self._invocation, self._pid = rules, invocation, pid
        self.path: Path | None = None
        self._offset = 0
        self._rest = bytearray()

    def locate(self, session: str | None) -> None:
        """Look for the file, or for a newer one."""
        environment = self._invocation.environment
        pattern = _VARIABLE.sub(lambda m: glob.escape(environment.get(m[1], "")) or m[2] or "", self.rules["file"])
        if pattern.startswith("~/"):
            pattern = glob.escape(environment.get("HOME", str(Path.home()))) + pattern[1:]
        if "{session" in pattern and not session:
            return
        pattern = pattern.replace("{private}", glob.escape(str(self._invocation.private)))
        pattern = pattern.replace("{session8}", (session or "")[:8]).replace("{session}", session or "")
        paths = self._held(pattern) if self.rules.get("held") else map(Path, glob.iglob(pattern))  # noqa: PTH207
        if (path := max(paths, default=self.path)) != self.path:
            self.path, self._offset, self._rest = path, 0, bytearray()

    def skip(self) -> list[Any]:
        """Pass over all that the file holds so far. Of a long history only the first records are given."""
        records = list(self.read(_WORTH_READING))
        with contextlib.suppress(OSError):
            if self.path and (size := self.path.stat().st_size) - self._offset > _WORTH_READING:
                self._offset, self._rest = size, bytearray()
        return records + list(self.read())

    def read(self, most: int = _LONGEST_RECORD) -> Iterator[Any]:
        if not self.path:
            return
        try:
            with self.path.open("rb") as file:
                size = file.seek(0, 2) - file.seek(self._offset)
                data = file.read(max(min(size, most), 0))
        except OSError:
            return
        self._offset += len(data)
        self._rest += data
        if b"\n" not in data:
            if len(self._rest) > _LONGEST_RECORD:
                self._rest.clear()
            return
        lines, _, self._rest = self._rest.rpartition(b"\n")
        if pattern := self.rules.get("pattern"):
            yield from (match.groupdict() for match in pattern.finditer(lines.decode(errors="replace") + "\n"))
            return
        for line in lines.split(b"\n"):
            with contextlib.suppress(orjson.JSONDecodeError):
                yield orjson.loads(line)

    def fits(self, name: str, record: Any) -> bool:
        """Whether the rule of that name picks the record."""
        rule = self.rules.get(name)
        conditions = rule.get("when", {}).items() if rule is not None else ()
        return rule is not None and all(wanted in (_follow(record, path) or [None]) for path, wanted in conditions)

    def pick(self, name: str, record: Any, field: str = "value") -> list[Any]:
        """What a path of that rule leads to, if the rule picks the record."""
        path = self.rules[name].get(field) if self.fits(name, record) else None
        return _follow(record, path) if path else []

    def text(self, name: str, record: Any) -> str:
        text = "".join(value for value in self.pick(name, record) if isinstance(value, str))
        return str(self.rules["margin"].sub("", text)) if "margin" in self.rules else text

    def _held(self, pattern: str) -> list[Path]:
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self._pid)
            family = (root, *root.children(recursive=True))
            for member in family:  # The nearest one is the agent; one further down could be an agent that it runs.
                if files := [path for file in member.open_files() if (path := Path(file.path)).match(pattern)]:
                    return files
        return []


def _follow(record: Any, path: str) -> list[Any]:
    values = [record]
    for key in path.split("."):
        found = [value[key] for value in values if isinstance(value, dict) and key in value]
        values = [item for value in found for item in (value if isinstance(value, list) else [value])]
    return values
