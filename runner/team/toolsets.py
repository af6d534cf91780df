"""The `toolsets` of a team file, checked and with their variables filled in."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from moorage.runner.documents import suggestion
from moorage.runner.team import variables
from moorage.runner.team.models import Models
from moorage.runner.team.parts import Part, as_text
from moorage.runner.team.providers import Choice, web_address
from moorage.runner.team.scripts import Script, read_script
from moorage.runner.team.tools.tool import catalog

_SHARED_KEYS = {"type", "tools", "instruction", "defer", "model", "toon"}
_OWN_KEYS = {
    "filesystem": {"ignore_vcs", "post_edit"},
    "shell": {"env"},
    "background_jobs": {"env"},
    "script": {"env", "shell"},
    "think": set(),
    "todo": {"shared"},
    "user_prompt": set(),
    "memory": {"path"},
    "fetch": {"timeout"},
    "mcp": {"name", "command", "args", "version", "env", "working_dir", "remote", "ref", "config"},
}
_LACKING = {"a2a", "api", "background_agents", "lsp", "model_picker", "openapi", "rag", "tasks"}


@dataclass(frozen=True, slots=True)
class Server:
    """An MCP server: a program, an address, or a name in Docker's catalogue."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    command: tuple[str, ...] = ()
    url: str = field(default="", repr=False)
    sse: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    docker: str = ""
    config: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Toolset:
    type: str
    options: Mapping[str, Any]
    """As the file has them."""
    models: tuple[Choice, ...] = ()
    toon: re.Pattern[str] | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    scripts: Mapping[str, Script] = field(default_factory=dict)
    server: Server | None = None
    database: Path | None = None


class Toolsets:
    def __init__(self, root: Part, models: Models, directory: Path) -> None:
        self._mcps, self._models, self._directory = root.part("mcps").named(), models, directory

    def read(self, part: Part, type: str | None = None) -> Toolset | None:
        type = type or part.get("type")
        if type not in _OWN_KEYS:
            if type in _LACKING:
                part.fault(f"moorage does not support toolsets of type {type!r}", "type")
            elif type is not None:
                part.fault(f"unknown type {type!r}{suggestion(type, _OWN_KEYS)}", "type")
            elif "type" not in part:
                part.fault("'type' is missing")
            return None
        for key in part.data.keys() - _SHARED_KEYS - _OWN_KEYS[type]:
            part.fault(f"a toolset of type {type!r} has no such option", key)
        options = {key: value for key in part.data if (value := part.get(key)) is not None}
        models = self._models.pool(part.get("model", ""), part, "model")
        toolset = Toolset(type, options, models, _toon(part), part.each_expanded("env", variables.setting))
        if type == "mcp":
            return self._mcp(part, toolset)
        if type == "script":
            scripts = {
                name: read_script(name, tool, toolset.env, self._directory)
                for name, tool in part.part("shell").named().items()
            }
            toolset = replace(toolset, scripts=scripts)
            if "shell" not in part:
                part.fault("'shell' is missing")
        elif type == "memory":
            usual = Path(part.environment.get("HOME", self._directory), ".cagent/memory", part.document.path.stem)
            toolset = replace(
                toolset, database=part.path("path", self._directory) if "path" in part else usual / "memory.db"
            )
        known = part.part("shell").data if type == "script" else catalog()[type]
        for key in ("tools", "defer"):
            for index, name in enumerate(names if isinstance(names := part.get(key), list) else ()):
                if name not in known:
                    part.fault(f"unknown tool {name!r}{suggestion(name, known)}", key, index)
        return toolset

    def _mcp(self, part: Part, toolset: Toolset) -> Toolset | None:
        if sum(key in part for key in ("command", "remote", "ref")) != 1:
            part.fault("an MCP toolset needs exactly one of 'command', 'remote' and 'ref'")
            return None
        server = Server(part.folder(self._directory), toolset.env, config=part.get("config"))
        ref, remote = part.get("ref", ""), part.part("remote")
        if ref.startswith("docker:"):
            program = self._program(part, "docker", "ref", server)
            server = replace(server, command=(program,), docker=ref.removeprefix("docker:"))
        elif ref:
            return self._defined(part, ref, toolset)
        elif remote.get("url"):
            url = remote.expanded("url", lambda text, env: web_address(text, env, variables.required))
            headers = remote.each_expanded("headers", variables.required)
            server = replace(server, url=url, headers=headers, sse=remote.get("transport_type") == "sse")
        elif part.sound:
            program = self._program(part, part.get("command", ""), "command", server)
            server = replace(server, command=(program, *map(as_text, part.get("args", ()))))
        return replace(toolset, server=server)

    def _defined(self, part: Part, ref: str, own: Toolset) -> Toolset | None:
        known = () if part.place[0] == "mcps" else self._mcps
        if ref not in known:
            part.fault(f"{ref!r} is neither docker:NAME nor a key of 'mcps'{suggestion(ref, known)}", "ref")
            return None
        if not (base := self.read(self._mcps[ref], "mcp")) or not base.server:
            return None
        server = replace(base.server, env={**base.env, **own.env}, config=part.get("config", base.server.config))
        if "args" in part:
            server = replace(server, command=(*server.command[:1], *map(as_text, part.get("args", ()))))
        if "working_dir" in part:
            server = replace(server, folder=part.folder(self._directory))
        options = {**base.options, **own.options}
        return Toolset("mcp", options, own.models or base.models, own.toon or base.toon, server=server)

    def _program(self, part: Part, name: str, key: str, server: Server) -> str:
        search = server.env.get("PATH", part.environment.get("PATH"))
        if not (found := shutil.which(server.folder / name if "/" in name else name, path=search)):
            unlike = "; moorage does not install it from 'version'" if "version" in part else ""
            part.fault(f"the program {name!r} was not found{unlike}", key)
        return str(found or name)


def _toon(part: Part) -> re.Pattern[str] | None:
    try:
        return re.compile("|".join(map(str.strip, text.split(",")))) if (text := part.get("toon")) else None
    except re.error as error:
        part.fault(f"not a regular expression: {error}", "toon")
        return None
