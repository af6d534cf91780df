"""The `moorage` command. Each subcommand is imported only when it runs, so that all of them start quickly."""

import sys
from pathlib import Path

from moorage import __version__
from moorage.runner.errors import SetupError

AGENTAPI_VERSION = "0.12.2"
_HELP = """Any AI agent behind AgentAPI and an OpenAI-compatible chat API.

  moorage server [FLAGS] -- COMMAND...     serve a terminal agent; with --acp, an ACP agent
  moorage server [FLAGS] TEAM.yaml         serve a docker-agent team file
  moorage server [FLAGS] --demo            serve a harmless built-in agent
  moorage attach [-u URL]                  show the agent's terminal in yours
  moorage check [TEAM.yaml] [--specs DIR]  name what is wrong, without serving
  moorage conform [FLAGS]                  check any server against the two APIs
  moorage --version

Each command explains its flags with --help."""


def main() -> int:
    try:
        return _run(sys.argv[1:])
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run(arguments: list[str]) -> int:
    match arguments:
        case ["server", *rest]:
            from moorage.server.flags import parse

            flags = parse(rest)
            from moorage.server import serve

            return serve.main(flags, as_agentapi=Path(sys.argv[0]).name == "agentapi")
        case ["check", *rest]:
            from moorage.server import check

            return check.main(rest)
        case ["attach", *rest]:
            from moorage.server.attach import main as attach

            return attach(rest)
        case ["conform", *rest]:
            from moorage.conformance.cli import main as conform

            return conform(rest)
        case ["--version" | "-v" | "version"]:
            print(f"moorage {__version__}, AgentAPI {AGENTAPI_VERSION}")  # Coder's scripts read the last word.
        case [] | ["--help" | "-h" | "help", *_]:
            print(_HELP)
        case _:
            raise SetupError(f"There is no command {arguments[0]!r}. See `moorage --help`.")
    return 0
