"""The flags of `moorage server`: AgentAPI's, docker-agent's and our own."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

from moorage.runner.durations import seconds
from moorage.runner.errors import SetupError
from moorage.runner.transport import Safety

_USAGE = """moorage server [FLAGS] -- COMMAND...    a terminal agent; with --acp, an ACP agent
       moorage server [FLAGS] TEAM.yaml        a docker-agent team file
       moorage server [FLAGS] --demo           a harmless built-in agent"""
_ABOUT = """Serve an agent through AgentAPI and an OpenAI-compatible chat API. With neither --port nor --listen both
open; naming one opens only that one. Each of AgentAPI's flags, marked *, can also be set by a variable: --term-width by
AGENTAPI_TERM_WIDTH, and so on."""
_SWITCHES = ("--load-state", "--save-state", "--print-openapi", "--experimental-acp", "--acp", "--insecure-no-auth")
_MOST_CELLS = 1_000_000
_TRUTHS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}. See `moorage server --help`.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """`command` holds the agent's command, or the team file."""
    split = arguments.index("--") if "--" in arguments else len(arguments)
    ours = _expand_switches(arguments[:split])
    flags = _parser(team=False).parse_intermixed_args(ours)
    flags.team = split == len(arguments) and len(flags.command) == 1 and _is_team(flags.command[0])
    if flags.team:
        flags = _parser(team=True).parse_intermixed_args(ours, argparse.Namespace(team=True))
    if flags.term_width * flags.term_height > _MOST_CELLS:
        raise SetupError(f"--term-width times --term-height is at most {_MOST_CELLS:,}.")
    flags.command += arguments[split + 1 :]
    return flags


def key(flags: argparse.Namespace) -> str | None:
    if flags.api_key is not None and flags.api_key_env:
        raise SetupError("Give --api-key or --api-key-env, not both.")
    if flags.api_key_env and not os.environ.get(flags.api_key_env, "").strip():
        raise SetupError(f"--api-key-env names {flags.api_key_env}, which is unset or empty.")
    if flags.api_key is not None and not flags.api_key.strip():
        raise SetupError("--api-key is empty.")
    return os.environ.get(flags.api_key_env or "", flags.api_key or "").strip() or None


def _is_team(word: str) -> bool:
    return word.lower().endswith((".yaml", ".yml"))


def _expand_switches(arguments: Sequence[str]) -> list[str]:
    """Go writes `--switch=false`, and a bare switch never takes the next word."""
    expanded = []
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if equals and name in _SWITCHES:
            argument = name if _truth(name, value) else f"--no-{name[2:]}"
        expanded.append(argument)
    return expanded


def _truth(name: str, value: str) -> bool:
    if value.lower() not in _TRUTHS:
        raise SetupError(f"{name} is true or false, not {value!r}.")
    return _TRUTHS[value.lower()]


def _between(least: int, most: int = 1 << 62) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is {f'below {least}' if int(text) < least else f'above {most}'}")
        return int(text)

    return number


def _duration(text: str) -> float:
    try:
        if (value := seconds(text)) < 0:
            raise ValueError(f"{text} is negative")
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from error
    return value


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d*) ?(?:([kmg])i?)?b?", text.lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1048576 or 32MiB")
    return int(match[1]) << 10 * " kmg".index(match[2] or " ")


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parser(*, team: bool) -> argparse.ArgumentParser:
    parser = _Parser("moorage server", _USAGE, _ABOUT, allow_abbrev=False)
    parser.add_argument("command", nargs="*", help=argparse.SUPPRESS)

    def add(names: str, metavar: str, help: str, **options: Any) -> None:
        """With no metavar it is a switch. Help that starts with * marks one of AgentAPI's flags."""
        long = names.split()[-1]
        variable = f"AGENTAPI_{long[2:].upper().replace('-', '_')}"
        if help.startswith("*") and (value := os.environ.get(variable)):
            options["default"] = value if metavar else _truth(variable, value)
        if options.get("type") is _words:  # A flag may be repeated, and then replaces its variable.
            parser.set_defaults(**{variable: _words(options.pop("default", ""))})
            options["action"] = "extend"
        action = group.add_argument(*names.split(), help=help, **options, **_taking(metavar))
        if long in _SWITCHES:
            group.add_argument(
                f"--no-{long[2:]}",
                dest=action.dest,
                action="store_false",
                default=action.default,
                help=argparse.SUPPRESS,
            )

    group = parser.add_argument_group("the agent")
    add("--demo", "", "serve the built-in agent, which needs no account")
    add("--acp", "", "the command speaks the Agent Client Protocol")
    add("--experimental-acp", "", "* the same as --acp")
    add("-t --type", "NAME", "* which profile to use, or custom for none (default: by the command's name)")
    add("--profile", "FILE", "a profile of your own", type=Path)
    add("-a --agent" if team else "--agent", "NAME", "serve only this agent of a team; -a after a team file")
    add("--safety", "MODE", "balanced (the default), strict, restricted or autonomous", choices=get_args(Safety))
    add("--working-dir", "DIR", "where agents work (default: here)", type=Path, default=Path())
    add("--env-from-file", "FILE", "variables for agents, as a .env file; repeatable", action="append", default=[])
    add("-W --term-width", "N", "* columns (default: 80)", type=_between(10, 2000), default=80)
    add("-H --term-height", "N", "* rows (default: 1000)", type=_between(10, 10000), default=1000)
    add("-I --initial-prompt", "TEXT", "* sent once, when the agent is ready; or pipe it in")

    group = parser.add_argument_group("addresses and access")
    add("-p --port", "N", "* AgentAPI's port (default: 3284); 0 for a free one", type=_between(0, 65535))
    add("--host", "HOST", "AgentAPI's address, and the chat API's unless --listen is given (default: 127.0.0.1)")
    add("-l --listen", "HOST:PORT", "the chat API's address (default: 127.0.0.1:8083)")
    add("--api-key", "KEY", "the bearer key of both ports")
    add("--api-key-env", "NAME", "the variable that holds the key, which keeps it out of `ps`")
    add("--insecure-no-auth", "", "listen beyond loopback with no key")
    hosts = "* Host headers to accept, or * (default: loopback; any with a key)"
    add("--allowed-hosts" if team else "-a --allowed-hosts", "LIST", hosts, type=_words)
    add("-o --allowed-origins", "LIST", "* other sites whose pages may call AgentAPI, or *", type=_words)
    add("--cors-origin", "LIST", "the same for the chat API; ~REGEX also works", action="append", default=[])
    add("-c --chat-base-path", "PATH", "* where a proxy shows the page (default: /chat)", default="/chat")

    group = parser.add_argument_group("limits")
    add("--max-agents", "N", "running agents (default: by the kind of agent)", type=_between(1))
    add("--max-idle-runtimes", "N", "spare agents for new chats (default: 4)", type=_between(0), default=4)
    add("--conversations-max", "N", "named logs kept in memory (default: 1000)", type=_between(0), default=1000)
    add("--conversation-ttl", "TIME", "how long an idle agent runs (default: 30m)", type=_duration, default=1800)
    add("--request-timeout", "TIME", "for a whole chat turn (default: only 5m of silence)", type=_duration)
    add("--max-request-size", "BYTES", "of a body (default: 32MiB)", type=_size, default=32 << 20)
    add("--heartbeat", "TIME", "the longest silence on a stream (default: 10s)", type=_duration, default=10)

    group = parser.add_argument_group("files and logs")
    add("--db", "FILE", "keep named conversations in this SQLite file", type=Path)
    add("-s --state-file", "FILE", "* keep the default conversation's transcript here", type=Path)
    add("--load-state", "", "* read it at start (default: true)", default=None)
    add("--save-state", "", "* write it at exit and on SIGUSR1 (default: true)", default=None)
    add("--pid-file", "FILE", "* write the process id here", type=Path)
    add("--specs", "DIR", "serve agentapi.json and chat.json from this folder", type=Path)
    add("--reload", "", "apply a spec whenever it is saved")
    add("-P --print-openapi", "", "* print AgentAPI's document and exit")
    add("--log-format", "FORMAT", "text or json", choices=("text", "json"), default="text")
    add("--log-level", "LEVEL", "info, or warning for no line a request", choices=("info", "warning"), default="info")
    return parser


def _taking(metavar: str) -> dict[str, Any]:
    return {"metavar": metavar} if metavar else {"action": "store_true"}
