"""What every tool is, whoever provides it."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jsonschema_rs
import yaml

from moorage.runner.prompts import Image

MAX_RESULT = 100_000
"""Characters of a tool's result that a model is given."""

_T = TypeVar("_T")
_THREADS = ThreadPoolExecutor(256, "tool")
"""Not asyncio's own few: a handful of long searches would hold up every other tool, and the ending of processes."""


class ToolError(Exception):
    """The call did not work. The message goes to the model, which may try something else."""


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, slots=True)
class Tool:
    """catalog.yaml explains `reads`, `like`, `kind` and `polls`."""

    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[[dict[str, Any]], Awaitable[str | Result]]
    reads: bool = False
    like: tuple[str, ...] = ()
    kind: str = ""
    polls: bool = False
    checks_itself: bool = False

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self.checks_itself:
            return arguments
        given = {name: value for name, value in arguments.items() if value is not None}  # Models send null for "none".
        errors = jsonschema_rs.iter_errors(self.parameters, given, offline=True)
        if faults := [": ".join([*map(str, error.instance_path), error.message[-300:]]) for error in errors]:
            raise ToolError(f"Wrong arguments: {'; '.join(faults[:5])}")
        return given


async def aside(work: Callable[..., _T], *arguments: object) -> _T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)


@functools.cache
def catalog() -> Mapping[str, Mapping[str, Any]]:
    entries: dict[str, Any] = yaml.load(Path(__file__).with_name("catalog.yaml").read_bytes(), yaml.CSafeLoader)
    return entries


def built_in(type: str, provider: object) -> list[Tool]:
    """The catalog's tools of one type, each run by the method of `provider` that has its name."""

    def tool(name: str, entry: Mapping[str, Any]) -> Tool:
        required = entry.get("required", {})
        return Tool(
            name,
            entry["description"],
            parameters(required | entry.get("optional", {}), list(required)),
            lambda arguments: getattr(provider, name)(**arguments),
            reads=entry.get("reads", False),
            like=tuple(entry.get("like", ())),
            kind=entry.get("kind", ""),
            polls=entry.get("polls", False),
        )

    return [tool(name, entry) for name, entry in catalog()[type].items()]


def parameters(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
