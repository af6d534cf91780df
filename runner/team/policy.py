"""Whether a call of a tool runs, needs a person's leave, or is denied."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from moorage.runner.team import command_lines
from moorage.runner.team.rules import Request, Rule, spelled
from moorage.runner.team.tools.tool import Tool
from moorage.runner.transport import Safety, Workplace


class Verdict(NamedTuple):
    action: Literal["run", "ask", "deny"]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Permissions:
    allow: Sequence[Rule] = ()
    ask: Sequence[Rule] = ()
    deny: Sequence[Rule] = ()


class Policy:
    def __init__(self, permissions: Permissions, mode: Safety, workplace: Workplace) -> None:
        self.mode = mode
        self._rules = permissions
        self.directory = workplace.directory.resolve()
        self._uploads = workplace.uploads.folder.resolve()
        self._home = Path(workplace.environment.get("HOME", "/")).resolve()

    def locate(self, name: str, folder: Path | None = None) -> Path:
        """The path that a name stands for, with every link resolved."""
        path = self._home / name[2:] if name == "~" or name.startswith("~/") else (folder or self.directory) / name
        return Path(os.path.realpath(path))

    def judge(self, tool: Tool, arguments: Mapping[str, Any]) -> Verdict:
        values = spelled(arguments)
        argument = {"files": "paths" if "paths" in values else "path", "command": "cwd"}.get(tool.kind, "")
        given = [name for (name,) in values.get(argument, ())]
        places = [self.locate(name) for name in given]
        true_names = [self._spellings(place) for place in places]
        aliases = ("path", "paths") if tool.kind == "files" else (argument,) if given else ()

        def request(spellings: Sequence[Sequence[str]]) -> Request:
            return Request((tool.name, *tool.like), values | dict.fromkeys(aliases, spellings), tool.kind == "command")

        outside = [place for place in places if not self._inside(place)]
        # A rule reaches outside only by naming the place: `read_*` or `path=*` does not.
        allowing = [
            rule
            for rule in self._rules.allow
            if not outside or any(name in aliases and glob.startswith(("/", "~")) for name, glob in rule.conditions)
        ]
        narrow, wide = request(true_names), request([*true_names, given])
        reads = not outside and (tool.reads or (tool.kind == "command" and self._only_reads(arguments, places)))
        reason = f"{outside[0]} is outside the working directory" if outside else ""
        return self._decide(wide, any(rule.permits(narrow) for rule in allowing), reads, reason)

    def judge_address(self, url: str, *, private: bool) -> Verdict:
        """For each request of a `fetch` that was let run. A rule reaches a private address only by naming its host."""
        request = Request(("fetch",), {"urls": [[url]]})
        origin = "{0.scheme}://{0.netloc}/".format(urlsplit(url.lower()))
        naming = (rule for rule in self._rules.allow if any(glob.startswith(origin) for _, glob in rule.conditions))
        allowed = not private or any(rule.permits(request) for rule in naming)
        return self._decide(request, allowed, False, f"{origin} is a loopback or private address" if private else "")

    def may_read(self, place: Path) -> bool:
        """For tools that come upon files by themselves: no rule guards this one."""
        if not self._rules.deny and not self._rules.ask:
            return True
        request = Request(("read_file",), {"path": [self._spellings(place)]})
        asking = () if self.mode == "autonomous" else self._rules.ask
        return not any(rule.conditions and rule.catches(request) for rule in (*self._rules.deny, *asking))

    def _decide(self, request: Request, allowed: bool, reads: bool, reason: str) -> Verdict:
        if any(rule.catches(request) for rule in self._rules.deny):
            return Verdict("deny", "the team file's permissions deny it")
        if allowed or self.mode == "autonomous":
            return Verdict("run")
        if self.mode == "strict" or any(rule.catches(request) for rule in self._rules.ask):
            return Verdict("ask", reason)
        if reads:
            return Verdict("run")
        if self.mode == "restricted":
            return Verdict("deny", f"{reason or 'it does more than read'}, and the safety mode is restricted")
        return Verdict("ask", reason)

    def _only_reads(self, arguments: Mapping[str, Any], cwd: Sequence[Path]) -> bool:
        names = command_lines.files_read(arguments["cmd"])
        places = (self.locate(name, *cwd) for name in names or ())
        return names is not None and all(self._inside(place) and self.may_read(place) for place in places)

    def _inside(self, place: Path) -> bool:
        return place.is_relative_to(self.directory) or place.is_relative_to(self._uploads)

    def _spellings(self, place: Path) -> list[str]:
        bases = {"": self.directory, "./": self.directory, "~/": self._home}
        relative = (f"{lead}{place.relative_to(base)}" for lead, base in bases.items() if place.is_relative_to(base))
        return [str(place), *relative]
