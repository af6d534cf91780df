"""Listing and searching a folder, in a thread, without following a link out of it."""

import codecs
import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import re2  # type: ignore[import-untyped]
from pathspec import GitIgnoreSpec

from moorage.runner.team.policy import Policy
from moorage.runner.team.tools.tool import MAX_RESULT, ToolError, aside

MAX_SEARCHED = 32 << 20

_Ignores = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each .gitignore in force with its folder, the nearest first."""


class Walk:
    def __init__(self, start: Path, policy: Policy, excluded: Sequence[str], *, ignore_vcs: bool) -> None:
        self._start, self._policy, self._ignore_vcs = start, policy, ignore_vcs
        self._excluded = GitIgnoreSpec.from_lines(excluded, backend="re2")
        self._lead = os.path.join(start, "")  # noqa: PTH118
        self._stopped = threading.Event()

    async def listing(self, *, deep: bool) -> str:
        names = (entry.path.removeprefix(self._lead) + "/" * entry.is_dir() for entry in self._entries(deep=deep))
        return await self._collect(names) or "The folder is empty."

    async def search(self, query: str, *, is_regex: bool) -> str:
        # RE2 bounds the time and memory of any pattern, and is the syntax that docker-agent's prompts assume.
        options = re2.Options()
        options.log_errors = False
        try:
            pattern = re2.compile(f"(?m){query if is_regex else re2.escape(query)}".encode(), options)
        except re2.error as error:
            raise ToolError(f"The query is not a regular expression of RE2: {os.fsdecode(error.args[0])}") from None
        return await self._collect(self._matches(pattern)) or "Nothing matches."

    async def _collect(self, lines: Iterator[str]) -> str:
        def collect() -> str:
            found, size = [], 0
            for line in lines:
                found.append(line)
                if (size := size + len(line) + 1) > MAX_RESULT:
                    break
            return "\n".join(found)

        try:
            return await aside(collect)
        finally:
            self._stopped.set()

    def _matches(self, pattern: Any) -> Iterator[str]:
        files = (Path(entry) for entry in self._entries(deep=True) if entry.is_file(follow_symlinks=False))
        for file in [self._start] if self._start.is_file() else files:
            if not self._policy.may_read(file):
                continue
            name = str(file).removeprefix(f"{self._policy.directory}/")
            try:
                with file.open("rb") as stream:
                    if b"\0" in stream.peek()[:8000]:
                        continue
                    if file.stat().st_size > MAX_SEARCHED:
                        raise OSError(0, f"larger than {MAX_SEARCHED >> 20} MiB")
                    data = stream.read().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            except OSError as error:
                yield f"{name}: not searched: {error.strerror}"
                continue
            number, start, end = 1, 0, 0
            while end < len(data) and (match := pattern.search(data, end)):
                number += data.count(b"\n", start, match.start())
                start = data.rfind(b"\n", 0, match.start()) + 1
                end = data.find(b"\n", match.start()) + 1 or len(data)
                shown = data[max(start, match.start() - 200) : end][:400]
                yield f"{name}:{number}: {shown.decode(errors='replace').rstrip()}"

    def _entries(self, *, deep: bool) -> Iterator[os.DirEntry[str]]:
        inherited: _Ignores = ()
        for folder in reversed(self._start.parents):
            if folder.is_relative_to(self._policy.directory):
                inherited = self._ignores(str(folder), inherited)
        if self._ignored(self._lead, inherited):  # Whoever names an ignored folder wants to see into it.
            inherited = ()
        pending = [(str(self._start), inherited)]
        while pending:
            path, ignores = pending.pop()
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name)
            except PermissionError:
                if path == str(self._start):
                    raise
                continue
            ignores, below = self._ignores(path, ignores), []
            for entry in entries:
                if self._stopped.is_set():
                    return
                is_folder = entry.is_dir(follow_symlinks=False)
                name = entry.path + "/" * is_folder
                hidden = (self._ignore_vcs and entry.name == ".git") or self._ignored(name, ignores)
                if not hidden and not self._excluded.match_file(name.removeprefix(self._lead)):
                    yield entry
                    below += [(entry.path, ignores)] if is_folder and deep else []
            pending += reversed(below)

    def _ignores(self, folder: str, inherited: _Ignores) -> _Ignores:
        if self._ignore_vcs and (file := Path(folder, ".gitignore")).is_file():
            with contextlib.suppress(OSError, ValueError):
                lines = file.read_text("utf-8-sig").splitlines()
                return ((f"{folder}/", GitIgnoreSpec.from_lines(lines, backend="simple")), *inherited)
        return inherited

    @staticmethod
    def _ignored(name: str, ignores: _Ignores) -> bool:
        verdicts = (spec.check_file(name.removeprefix(folder)).include for folder, spec in ignores)
        return next((verdict for verdict in verdicts if verdict is not None), False)
