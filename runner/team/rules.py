"""A team file's permission rules: `TOOL` or `TOOL:argument=GLOB:…`.

A rule that allows is read narrowly, and one that denies or asks is read widely, so that a doubt never runs a tool.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from moorage.runner.team import command_lines

_CONDITION = re.compile(r":([A-Za-z_][\w-]*)=")
_WILD = re.compile(r"[*?\[]")


@dataclass(frozen=True, slots=True)
class Request:
    """A call of a tool, as rules see it."""

    names: Sequence[str]
    """The tool's name, then those of tools whose deny and ask rules also cover it."""
    arguments: Mapping[str, Sequence[Sequence[str]]]
    """For each argument, its values; for each value, its spellings."""
    command: bool = False
    """`cmd` is a shell command."""


@dataclass(frozen=True, slots=True)
class Rule:
    tool: str
    conditions: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, text: str) -> "Rule":
        tool, *rest = _CONDITION.split(re.sub(r"[^\S\t\n]", " ", text).strip())  # Pasted text has no-break spaces.
        tool = tool.lower()
        if tool.startswith("mcp:"):  # The older spelling of an MCP server's prefix.
            tool = tool.removeprefix("mcp:").replace(":", "_")
        if not re.fullmatch(r"[\w*?\[\]!.-]+", tool):
            raise ValueError(f"{text[:80]!r} is not a rule; write TOOL or TOOL:argument=GLOB, as in shell:cmd=ls *")
        return cls(tool, tuple(zip(map(str.lower, rest[::2]), map(str.lower, rest[1::2]), strict=True)))

    def permits(self, request: Request) -> bool:
        def fits(name: str, glob: str) -> bool:
            matches = _permits_command if request.command and name == "cmd" else _narrowly
            values = request.arguments.get(name, ())
            return bool(values) and all(any(matches(glob, text.lower()) for text in value) for value in values)

        return fnmatchcase(request.names[0].lower(), self.tool) and all(fits(*pair) for pair in self.conditions)

    def catches(self, request: Request) -> bool:
        def fits(name: str, glob: str) -> bool:
            texts = [text.lower() for value in request.arguments.get(name, ()) for text in value]
            if request.command and name == "cmd":
                texts += [piece for text in texts for piece in command_lines.pieces(text)]
            return any(text == glob or fnmatchcase(text, glob) for text in texts)

        named = any(fnmatchcase(name.lower(), self.tool) for name in request.names)
        return named and all(fits(*pair) for pair in self.conditions)


def spelled(arguments: Mapping[str, Any]) -> dict[str, list[list[str]]]:
    """Arguments as text, with each item of a list as a value of its own."""
    values: dict[str, list[list[str]]] = {}
    for name, value in arguments.items():
        items = value if isinstance(value, list) else [value]
        values.setdefault(name.lower(), []).extend([v if isinstance(v, str) else json.dumps(v)] for v in items)
    return values


def _prefix(glob: str) -> str | None:
    return glob[:-1] if glob.endswith("*") and not _WILD.search(glob[:-1]) else None


def _narrowly(glob: str, text: str) -> bool:
    if (prefix := _prefix(glob)) is not None:
        return text.startswith(prefix)
    globs, texts = glob.split("/"), text.split("/")
    return len(globs) == len(texts) and all(map(fnmatchcase, texts, globs))


def _permits_command(glob: str, line: str) -> bool:
    line = line.strip()
    if line == glob:
        return True
    if not command_lines.is_single(line) or not _narrowly(glob, line):
        return False
    prefix = _prefix(glob)
    return not (prefix and prefix[-1].isalnum() and line[len(prefix) :][:1].strip())  # `ls*` is not `lsof`.
