"""The `permissions` of a team file, checked."""

import difflib
from collections.abc import Iterator, Sequence

from moorage.runner.documents import suggestion
from moorage.runner.team.parts import Part
from moorage.runner.team.policy import Permissions
from moorage.runner.team.rules import Rule
from moorage.runner.team.tools.tool import catalog
from moorage.runner.team.toolsets import Toolset


def read_permissions(part: Part) -> Permissions:
    return Permissions(**{key: tuple(rule for _, rule in _rules(part, key)) for key in ("allow", "ask", "deny")})


def check_guards(part: Part, toolsets: Sequence[Toolset]) -> None:
    """A rule with a misspelt tool or argument never matches, so it guards nothing and nobody notices."""
    entries = {name: entry for tools in catalog().values() for name, entry in tools.items()}
    arguments = {name: [*entry.get("required", ()), *entry.get("optional", ())] for name, entry in entries.items()}
    for name in (name for name, entry in entries.items() if entry.get("kind") == "files"):
        arguments[name] += {"path", "paths"}.difference(arguments[name])
    for name, script in (item for toolset in toolsets for item in toolset.scripts.items()):
        arguments.setdefault(name.lower(), []).extend(script.parameters["properties"])
    if any(toolset.server for toolset in toolsets):  # Its tools are not known yet, and may have the names of ours.
        arguments = {name: arguments[name] for name, entry in entries.items() if entry.get("kind") == "command"}
    for key in ("allow", "ask", "deny"):
        for index, rule in _rules(part, key):
            if (known := arguments.get(rule.tool)) is not None:
                for name in {name for name, _ in rule.conditions}.difference(map(str.lower, known)):
                    part.fault(f"{rule.tool} has no argument {name!r}{suggestion(name, known)}", key, index)
            elif (
                key != "allow" and rule.tool.isidentifier() and difflib.get_close_matches(rule.tool, arguments, 1, 0.85)
            ):
                part.fault(f"there is no tool {rule.tool!r}{suggestion(rule.tool, arguments)}", key, index)


def _rules(part: Part, key: str) -> Iterator[tuple[int, Rule]]:
    for index, text in enumerate(part.get(key, ())):
        try:
            yield index, Rule.parse(text)
        except ValueError as error:
            part.fault(str(error), key, index)
