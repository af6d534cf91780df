"""The tools that a `script` toolset defines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorage.runner.documents import suggestion
from moorage.runner.team import variables
from moorage.runner.team.parts import Part
from moorage.runner.team.tools.tool import parameters


@dataclass(frozen=True, slots=True)
class Script:
    command: str
    description: str
    parameters: dict[str, Any]
    env: Mapping[str, str]
    folder: Path


def read_script(name: str, part: Part, shared: Mapping[str, str], directory: Path) -> Script:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        part.fault("a tool's name is 1 to 64 letters, digits, _ and -")
    env = {**shared, **part.each_expanded("env", variables.required)}
    arguments = {name: {"type": "string", **arg.data} for name, arg in part.part("args").named().items()}
    command, required = part.get("cmd", ""), part.get("required", list(arguments))
    unquoted = re.sub(r"""("(?:[^"\\]|\\.)*+")|'[^']*+'|\\.""", lambda match: match[1] or "", command)
    for used in set(re.findall(r"\$\{?+([A-Za-z_]\w*+)(?!:?[-=+])", unquoted)):
        assigned = re.search(rf"\b{used}=|\b(for|read)\b[-\w ]* {used}\b", command)
        if not (assigned or used in arguments or used in env or used in part.environment or used == "PWD"):
            part.fault(f"${used} is neither in 'args' nor a variable{suggestion(used, arguments)}", "cmd")
    for missing in set(required) - arguments.keys():
        part.fault(f"{missing!r} is not in 'args'", "required")
    schema = parameters(arguments, required)
    part.check_schema("args", schema)
    return Script(command, part.get("description", f"Run: {command}"), schema, env, part.folder(directory))
