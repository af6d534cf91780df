"""`moorage conform`. Nothing here needs the extra, so that its absence gets a plain message."""

import argparse
import contextlib
import importlib.util
import os
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from moorage.conformance.findings import CannotStart, Unreachable
from moorage.conformance.launch import launched

PASSED, FAILED, MISUSED, UNREACHABLE = range(4)
_EXTRA = ("schemathesis", "openapi_core")
_ABOUT = """Check a server against AgentAPI and the chat API, over HTTP: scenarios, recorded fixtures and fuzzing.
With no URL, moorage's own demo is started and checked."""
_CODES = "Exit codes: 0 passed, 1 a check failed, 2 the run could not start, 3 the server is unreachable."


def main(arguments: Sequence[str]) -> int:
    flags = _parser().parse_args(arguments)
    try:
        if not all(map(importlib.util.find_spec, _EXTRA)):
            raise CannotStart('`moorage conform` needs its extra. In a clone of moorage, run: pip install ".[conform]"')
        return PASSED if _run(flags) else FAILED
    except (CannotStart, Unreachable) as error:
        print(error, file=sys.stderr)
        return UNREACHABLE if isinstance(error, Unreachable) else MISUSED


def _run(flags: argparse.Namespace) -> bool:
    urls = {api: url for api, url in (("agentapi", flags.agentapi), ("chat", flags.chat)) if url}
    if "chat" in urls:
        urls["chat"] = urls["chat"].removesuffix("/v1")  # As OpenAI's clients are given it.
    key = _key(flags)
    if flags.junit:
        try:
            flags.junit.parent.mkdir(parents=True, exist_ok=True)
            flags.junit.write_bytes(b"")  # Neither a late refusal, nor an earlier run's results.
        except OSError as error:
            raise CannotStart(f"--junit {flags.junit}: {error.strerror}.") from error
    with contextlib.ExitStack() as stack:
        specs = ("--specs", str(flags.specs.resolve())) if flags.specs else ()
        demo = None if urls else stack.enter_context(launched("--demo", *specs))
        # These take as long to import as the demo takes to start.
        from moorage.conformance import suite
        from moorage.conformance.target import Terms

        if demo:
            return suite.run(flags, demo.urls(), Terms(demo.key, True, flags.timeout), own=True)
        return suite.run(flags, urls, Terms(key, flags.unsafe, flags.timeout), own=False)


def _key(flags: argparse.Namespace) -> str | None:
    key: str = os.environ.get(flags.api_key_env or "", flags.api_key or "").strip()
    if flags.api_key_env and not key:
        raise CannotStart(f"--api-key-env names {flags.api_key_env}, which is unset or empty.")
    if not (key.isascii() and key.isprintable()):
        raise CannotStart("The key must be printable ASCII, to go in a header.")
    return key or None


def _url(text: str) -> str:
    parts = urlsplit(text if "://" in text else f"http://{text}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or parts.username:
        raise argparse.ArgumentTypeError("give an address such as http://127.0.0.1:3284, with no user or query")
    return parts._replace(fragment="").geturl().rstrip("/")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _seconds(text: str) -> int:
    if not 0 < _count(text) <= 86400:
        raise argparse.ArgumentTypeError("give 1 to 86400 seconds")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("moorage conform", description=_ABOUT, epilog=_CODES, allow_abbrev=False)
    add, keys = parser.add_argument, parser.add_mutually_exclusive_group()
    add("--agentapi", metavar="URL", type=_url, help="a server of AgentAPI")
    add("--chat", metavar="URL", type=_url, help="a server of the chat API, with or without /v1")
    keys.add_argument("--api-key", metavar="KEY", help="its bearer key; without one, the key's checks are skipped")
    keys.add_argument("--api-key-env", metavar="NAME", help="the variable that holds the key")
    add("--unsafe", action="store_true", help="also send random prompts, raw keys, approvals, interrupts and deletes")
    add("--specs", metavar="DIR", type=Path, help="check against these documents; the demo serves them too")
    add("--only", metavar="TEXT", default="", help="run the checks that have this in their name")
    add("--junit", metavar="FILE", type=Path, help="write the results as JUnit XML")
    add("--seed", metavar="N", type=_count, default=secrets.randbelow(10**6), help="repeat a run's made-up requests")
    add(
        "--examples", metavar="N", type=_count, default=20, help="random requests, valid and invalid (default: 20 each)"
    )
    add("--turns", metavar="N", type=_count, default=10, help="fuzzed turns an API, unless --unsafe (default: 10)")
    add("--timeout", metavar="SECONDS", type=_seconds, default=120, help="for an answer or a turn (default: 120)")
    return parser
