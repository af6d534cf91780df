"""A `harness`: a member that is another program, run by our own terminal or ACP transport."""

from collections.abc import Mapping
from dataclasses import replace

from moorage.runner.errors import SetupError
from moorage.runner.team import variables
from moorage.runner.team.parts import Part, as_text
from moorage.runner.team.providers import AWS_KEYS, PROVIDERS
from moorage.runner.transport import Agent, Workplace

_PROGRAMS = {
    "claude-code": ("claude", {"model": "--model", "effort": "--effort"}),
    "codex": ("codex", {"model": "--model"}),
    "opencode": ("opencode", {"model": "--model", "agent": "--agent"}),
}
"""For each type, its program, which is also its AgentAPI type, and the flag for each option."""


def read_harness(part: Part, workplace: Workplace) -> Agent | None:
    """`workplace` has no provider's key."""
    if not part.sound:
        return None
    type, acp = part.get("type"), part.get("acp", False)
    program, flags = _PROGRAMS.get(type, (None, {}))
    if "command" not in part and (acp or not program):
        lead = f"moorage does not support the type {type!r} by itself; " if type and not program else ""
        part.fault(f"{lead}give a 'type', or the 'command' to run (with 'acp: true' for an ACP agent)")
        return None
    command = [*map(as_text, part.get("command", [program]))]
    for option in ("model", "effort", "agent"):
        if option in part and (acp or option not in flags):
            part.fault("moorage has no flag to pass this to that program; put it in 'command'", option)
        elif option in part:
            command += [flags[option], part.get(option)]
    env = {**workplace.environment, **_own_keys(part), **part.each_expanded("env", variables.setting)}
    try:
        agent = _agent(command, replace(workplace, environment=env), program, acp=acp)
    except SetupError as error:
        for message in error.args:
            part.fault(message)
        return None
    if not agent.converses:
        part.fault(f"{command[0]} has no profile, so it might run a task as a command; set its 'type' or use ACP")
    return agent


def _own_keys(part: Part) -> Mapping[str, str]:
    """The program's commands see what it sees, so it gets only the keys of the providers that it calls."""
    type, named = part.get("type"), part.get("model", "").partition("/")[0]
    providers = {None: [], "claude-code": ["anthropic", "amazon-bedrock"], "codex": ["openai"]}.get(
        type, [named] if named in PROVIDERS else [*PROVIDERS]
    )
    keys = [key for name in providers for key in PROVIDERS[name].keys]
    keys += AWS_KEYS if "amazon-bedrock" in providers else ()
    return {key: part.environment[key] for key in keys if key in part.environment}


def _agent(command: list[str], workplace: Workplace, type: str | None, *, acp: bool) -> Agent:
    # Imported here, since most teams need neither.
    if acp:
        from moorage.runner.acp.agent import AcpAgent

        return AcpAgent(command, workplace, type=type or "custom")
    from moorage.runner.terminal.agent import TerminalAgent

    return TerminalAgent(command, workplace, type=type)
