"""One entry of `agents`, checked and with its variables filled in."""

import contextlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorage.runner import durations
from moorage.runner.documents import MAX_BYTES, suggestion
from moorage.runner.team import variables
from moorage.runner.team.models import Models
from moorage.runner.team.parts import Part
from moorage.runner.team.providers import Choice
from moorage.runner.team.toolsets import Toolset, Toolsets


@dataclass(frozen=True, slots=True)
class Fallback:
    models: tuple[Choice, ...]
    retries: int
    cooldown: float


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    name: str
    description: str
    instruction: str
    welcome: str
    models: tuple[Choice, ...]
    """One is picked at random for each turn."""
    fallback: Fallback
    toolsets: tuple[Toolset, ...]
    sub_agents: tuple[str, ...]
    handoffs: tuple[str, ...]
    commands: Mapping[str, str]
    options: Mapping[str, Any]
    """As the file has them."""

    def expand(self, text: str, environment: Mapping[str, str]) -> str:
        """The prompt that a `/command` stands for. Any other text is its own prompt."""
        call = re.match(r"/(\S+)\s*", text)
        if not call or call[1] not in self.commands:
            return text
        template, rest = self.commands[call[1]], text[call.end() :].rstrip()
        arguments = ["".join(word) for word in re.findall(r""""([^"]*)"|'([^']*)'(?!\S)|(\S+)""", rest)]
        prompt = variables.command(template, environment, arguments)
        return f"{prompt} {rest}" if rest and not re.search(r"\$\{[^}]*\bargs\b", template) else prompt


def read_member(name: str, root: Part, models: Models, toolsets: Toolsets) -> Member:
    agents = root.part("agents")
    part = agents.part(name)
    part.refuse("rag", "skills", "hooks", "code_mode_tools", "add_description_parameter", "force_handoff")
    pool: tuple[Choice, ...] = ()
    declared: list[Part] = []
    if "harness" in part:
        for key in ("toolsets", "use_toolsets", "sub_agents", "handoffs", "structured_output", "readonly"):
            if part.get(key):
                part.fault("a harness runs with its own tools and output, so this cannot apply to it", key)
    else:
        pool = models.pool(part.get("model", ""), part, "model")
        if "model" not in part or not part.get("model", "?").strip(" ,"):
            part.fault("'model' is missing")
        declared = [*part.listed("toolsets"), *_shared(part, root, "toolsets", "use_toolsets")]
    if output := part.get("structured_output"):
        part.part("structured_output").check_schema("schema", output["schema"])
    return Member(
        name,
        part.expanded("description"),
        "\n\n".join(filter(None, [part.expanded("instruction"), *_instruction_files(part)])),
        part.expanded("welcome_message"),
        pool,
        _fallback(part.part("fallback"), models),
        tuple(filter(None, map(toolsets.read, declared))),
        _names(part, "sub_agents", agents.data),
        _names(part, "handoffs", agents.data),
        _commands([*_shared(part, root, "commands", "use_commands"), *part.listed("commands")]),
        {key: value for key in part.data if (value := part.get(key)) is not None},
    )


def read_prose(path: Path) -> str:
    """A file of instructions. Raises `ValueError`, since a model would follow a garbled or cut one without a word."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
        with contextlib.suppress(UnicodeError):
            if "\0" not in (text := path.read_text("utf-8-sig")):
                return text
    except OSError as error:
        raise ValueError(error.strerror) from None
    raise ValueError("it is not UTF-8 text; save it as UTF-8")


def _names(part: Part, key: str, known: Collection[str]) -> tuple[str, ...]:
    names = part.get(key, ())
    for index, name in enumerate(names):
        if name not in known and "/" in name:
            part.fault(f"moorage does not support agents from a registry or URL, such as {name!r}", key, index)
        elif name not in known:
            part.fault(f"{name!r} is not defined{suggestion(name, known)}", key, index)
    return tuple(dict.fromkeys(name for name in names if name in known))


def _shared(part: Part, root: Part, section: str, key: str) -> list[Part]:
    defined = root.part(section)
    return [found for name in _names(part, key, defined.data) for found in defined.listed(name)]


def _instruction_files(part: Part) -> list[str]:
    names, texts = part.get("instruction_file", []), []
    folder = part.document.path.resolve().parent
    for name in [names] if isinstance(names, str) else names:
        try:
            if not (path := (folder / name).resolve()).is_relative_to(folder):
                raise ValueError("it lies outside the team file's folder")
            if not (text := read_prose(path).strip()):
                raise ValueError("it is empty")
            texts.append(text)
        except ValueError as error:
            part.fault(f"{name} cannot be read: {error}", "instruction_file")
    return texts


def _fallback(part: Part, models: Models) -> Fallback:
    pools = (models.pool(name, part, "models", index) for index, name in enumerate(part.get("models", ())))
    cooldown = part.get("cooldown", "1m")
    try:
        seconds = durations.seconds(cooldown if isinstance(cooldown, str) else f"{cooldown}s")
    except ValueError as error:
        part.fault(str(error), "cooldown")
        seconds = 0
    return Fallback(tuple(choice for pool in pools for choice in pool), max(part.get("retries") or 2, 0), seconds)


def _commands(groups: list[Part]) -> dict[str, str]:
    commands = {}
    for group in groups:
        for name, value in group.data.items():
            part, key = (group.part(name), "instruction") if isinstance(value, dict) else (group, name)
            part.expanded(key, variables.command)  # Only to find its faults: the arguments come with each use.
            commands[name.removeprefix("/")] = part.get(key, "")
    return commands
