"""A whole team file, read into what is needed to serve it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from moorage.runner.documents import Document, suggestion
from moorage.runner.team.harnesses import read_harness
from moorage.runner.team.members import Member, read_member
from moorage.runner.team.models import Models
from moorage.runner.team.parts import Part
from moorage.runner.team.permissions import check_guards, read_permissions
from moorage.runner.team.policy import Policy
from moorage.runner.team.providers import Choice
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
    permissions = read_permissions(root.part("permissions"))
    models = Models(root)
    toolsets = Toolsets(root, models, workplace.directory)
    members: dict[str, Member] = {}

    def member(name: str) -> Member:
        if name not in members:
            members[name] = read_member(name, root, models, toolsets)
        return members[name]

    entries = {}
    usual = _safety(root.part("runtime")) or "balanced"
    for name in sorted((name for name in agents.data if only in (None, name)), key=lambda name: name != "root"):
        own = _safety(agents.part(name))
        mode = workplace.safety or own or usual
        entries[name] = Entry(_reach(name, member), Policy(permissions, mode, workplace))

    hidden = models.key_variables()
    # A short key is a placeholder, such as `none`, and hiding it would garble what tools return.
    secrets = frozenset(key for name in hidden if len(key := environment.get(name, "").strip()) >= 16)
    for_tools = {name: value for name, value in environment.items() if name not in hidden}
    harnesses = {}
    for name, mode in {(one.name, entry.policy.mode) for entry in entries.values() for one in entry.reach}:
        part, keyless = agents.part(name), replace(workplace, safety=mode, environment=for_tools)
        if "harness" in part and (agent := read_harness(part.part("harness"), keyless)):
            harnesses[name, mode] = agent
    check_guards(root.part("permissions"), [toolset for one in members.values() for toolset in one.toolsets])
    document.finish()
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
