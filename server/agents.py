"""From the flags to the agent. Each kind is imported only if it is served."""

import argparse
import io
import os
from collections.abc import Sequence
from pathlib import Path

from dotenv.parser import parse_stream

from moorage.runner.errors import SetupError
from moorage.runner.transport import Agent, Safety, Workplace
from moorage.runner.uploads import Uploads


def workplace(
    scratch: Path, directory: Path, env_files: Sequence[str], safety: Safety | None = None, key: str | None = None
) -> Workplace:
    if not directory.is_dir():
        raise SetupError(f"--working-dir: {directory} is not a folder.")
    environment = dict(os.environ)
    for name in env_files:
        environment |= _variables(Path(name))
    if key:  # A long key inside another value is no accident; a short one may be.
        environment = {n: v for n, v in environment.items() if not (key in v if len(key) > 11 else key == v.strip())}
    (scratch / "uploads").mkdir()
    return Workplace(directory.resolve(), environment, Uploads(scratch / "uploads"), scratch, safety)


def agent(flags: argparse.Namespace, place: Workplace) -> Agent:
    acp = flags.acp or flags.experimental_acp
    if flags.demo == bool(flags.command):
        raise SetupError("Name one agent: `-- COMMAND`, a team file or --demo. See `moorage server --help`.")
    if flags.agent and not flags.team:
        raise SetupError("--agent picks one agent of a team file.")
    if (acp or flags.profile) and (flags.team or flags.demo or (acp and flags.profile)):
        raise SetupError("--acp and --profile each describe a command, and do not go together.")
    if flags.team:
        from moorage.runner.team.agent import TeamAgent

        return TeamAgent(Path(flags.command[0]), place, only=flags.agent)
    from moorage.runner.terminal.agent import TerminalAgent, agent_type, demo_agent

    if acp:
        from moorage.runner.acp.agent import AcpAgent

        return AcpAgent(flags.command, place, type=flags.type or agent_type(flags.command))
    size = {"width": flags.term_width, "height": flags.term_height}
    if flags.demo:
        return demo_agent(place, **size)
    return TerminalAgent(flags.command, place, type=flags.type, profile=flags.profile, **size)


def _variables(path: Path) -> dict[str, str]:
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(f"{path}: {getattr(error, 'strerror', 'this is not UTF-8; save it as that')}.") from error
    bindings = list(parse_stream(io.StringIO(text)))
    for binding in bindings:
        source = binding.original.string
        if binding.error or "\0" in source or (binding.key and (binding.value is None or "=" in binding.key)):
            line = binding.original.line + source.count("\n", 0, len(source) - len(source.lstrip()))
            raise SetupError(f"{path}:{line}: this line is not NAME=VALUE.")
    return {binding.key: binding.value or "" for binding in bindings if binding.key}
