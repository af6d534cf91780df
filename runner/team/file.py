"""A whole team file, read into what is needed to serve it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from moorage.runner.documents import Document, suggestion
from moorage.runner.team.harnesses import read_harness
from moorage.runner.team.members import Member, read_member
from moorage.runner.team.models import Models
from moorage.runner.team.parts import Part
from moorage.runner.team.policy import Permissions, Policy
from moorage.runner.team.providers import Choice
from moorage.runner.team.rules import Rule
from moorage.runner.team.tools.tool import catalog
from moorage.runner.team.toolsets import Toolsets
from moorage.runner.transport import Agent, Safety, Workplace


@dataclass(frozen=True, slots=True)
class Entry:
    """A served agent. Those that it can reach work under its policy."""

    reach: tuple[Member, ...]
    """Itself first."""
    policy: Policy


@dataclass(frozen=True, slots=True)
class Team:
    workplace: Workplace
    entries: Mapping[str, Entry]
    """The default first."""
    members: Mapping[str, Member]
    choices: tuple[Choice, ...]
    harnesses: Mapping[tuple[str, Safety], Agent]
    tool_environment: Mapping[str, str]
    secrets: frozenset[str]


def read_team(path: Path, workplace: Workplace, only: str | None) -> Team:
    """Raises `SetupError` with every fault. Keys and programs are needed only for what a served agent can reach."""
    document = Document(path, yaml.load(Path(__file__).with_name("schema.yaml").read_bytes(), yaml.CSafeLoader))
    environment = workplace.environment
    root = Part(document, environment, (), document.data if isinstance(document.data, dict) else {})
    root.refuse("rag", "skills", "budget", "budgets", "flavors", "evaluators")
    agents = root.part("agents")
    if only is not None and only not in agents:
        agents.fault(f"--agent names {only!r}, which is not defined{suggestion(only, agents.data)}")
    permissions = _permissions(root.part("permissions"))
    models = Models(root)
    toolsets = Toolsets(root, models, workplace.directory)
    members: dict[str, Member] = {}

    def member(name: str) -> Member:
        if name not in members:
            members[name] = read_member(name, root, models, toolsets)
        return members[name]

    entries, harnesses = {}, {}
    usual = _safety(root.part("runtime")) or "balanced"
    for name in sorted((name for name in agents.data if only in (None, name)), key=lambda name: name != "root"):
        own = _safety(agents.part(name))
        mode = workplace.safety or own or usual
        entries[name] = Entry(_reach(name, member), Policy(permissions, mode, workplace))
        for reached in entries[name].reach:
            part = agents.part(reached.name)
            needed = "harness" in part and (reached.name, mode) not in harnesses
            if needed and (agent := read_harness(part.part("harness"), replace(workplace, safety=mode))):
                harnesses[reached.name, mode] = agent
    document.finish()

    hidden = models.key_variables()
    # A short key is a placeholder, such as `none`, and hiding it would garble what tools return.
    secrets = frozenset(key for name in hidden if len(key := environment.get(name, "").strip()) >= 16)
    for_tools = {name: value for name, value in environment.items() if name not in hidden}
    return Team(workplace, entries, members, tuple(models.used), harnesses, for_tools, secrets)


def _reach(name: str, member: Callable[[str], Member]) -> tuple[Member, ...]:
    reached, seen = [member(name)], {name}
    for one in reached:  # The list grows as it is read.
        for other in (*one.sub_agents, *one.handoffs):
            if other not in seen:
                seen.add(other)
                reached.append(member(other))
    return tuple(reached)


def _safety(part: Part) -> Safety | None:
    mode: Safety | None = part.get("safety")
    if mode == "autonomous":
        part.fault("a file cannot grant 'autonomous'; start the server with --safety autonomous", "safety")
    return mode


def _permissions(part: Part) -> Permissions:
    return Permissions(**{key: tuple(_rules(part, key)) for key in ("allow", "ask", "deny")})


def _rules(part: Part, key: str) -> Iterable[Rule]:
    built_in = {name: entry for tools in catalog().values() for name, entry in tools.items()}
    for index, text in enumerate(part.get(key, ())):
        try:
            rule = Rule.parse(text)
        except ValueError as error:
            part.fault(str(error), key, index)
            continue
        yield rule
        # A rule on an argument that the tool lacks would never match, and so guard nothing. An MCP server may have
        # a tool of the same name, though.
        if (entry := built_in.get(rule.tool)) and entry.get("kind") == "command":
            known = [*entry["required"], *entry["optional"]]
            for name in {name for name, _ in rule.conditions}.difference(known):
                part.fault(f"{rule.tool} has no argument {name!r}{suggestion(name, known)}", key, index)
