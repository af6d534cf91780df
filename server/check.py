"""`moorage check`: what start-up would refuse, without serving."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from moorage.runner.errors import SetupError
from moorage.server import agents


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("moorage check", description="Name every fault by file and place.")
    parser.add_argument("team", nargs="?", type=Path, metavar="TEAM.yaml", help="a docker-agent team file")
    parser.add_argument("--specs", type=Path, metavar="DIR", help="a folder with agentapi.json or chat.json")
    parser.add_argument("--working-dir", type=Path, default=Path(), metavar="DIR", help="as for `moorage server`")
    parser.add_argument("--env-from-file", action="append", default=[], metavar="FILE", help="as for `moorage server`")
    flags = parser.parse_args(arguments)
    faults: list[str] = []
    for wanted, check in ((flags.team, _team), (flags.specs or not flags.team, _specs)):
        try:
            if wanted:
                print(*(f"{path}: ok" for path in check(flags)), sep="\n")
        except SetupError as error:
            faults += error.args
    if faults:
        raise SetupError(*faults)
    return 0


def _team(flags: argparse.Namespace) -> list[Path]:
    from moorage.runner.team.agent import TeamAgent

    with tempfile.TemporaryDirectory() as scratch:
        TeamAgent(flags.team, agents.workplace(Path(scratch), flags.working_dir, flags.env_from_file))
    return [flags.team]


def _specs(flags: argparse.Namespace) -> list[Path]:
    from moorage.server import spec

    return [loaded.path for loaded in spec.load(flags.specs).values()]
