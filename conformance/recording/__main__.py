"""Record every fixture anew, from our own server."""

import argparse
import contextlib
import functools
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from moorage.conformance import documents, replay
from moorage.conformance.documents import Json
from moorage.conformance.launch import launched
from moorage.conformance.recording.clients import Clients
from moorage.conformance.recording.proxy import proxy
from moorage.conformance.recording.sessions import SESSIONS, Session
from moorage.conformance.recording.tape import Tape
from moorage.conformance.target import NAME, Target, Terms

# A server stops if its first agent never gets ready, so only the later ones ask for a login.
_LOGGED_OUT_LATER = 'mkdir first 2>/dev/null || set -- "$@" --login; exec "$@"'


@contextlib.contextmanager
def stage(needs: replay.Needs, scripted: Sequence[str]) -> Iterator[dict[str, Target]]:
    """A server that can give what a fixture needs. `scripted` is the command of the tests' ACP agent."""
    arguments = {
        # The default conversation takes one of the two places.
        "scripted": ("--acp", "--max-agents", "2", "--max-request-size", "1KiB", "--", *scripted),
        "locked": ("--acp", "--", "sh", "-c", _LOGGED_OUT_LATER, "sh", *scripted),
    }.get(needs, ("--demo",))
    with launched(*arguments) as server:
        terms = Terms(server.key, unsafe=True)
        targets = {api: Target(api, url, documents.load(api), terms, own=True) for api, url in server.urls().items()}
        targets["agentapi"].settle({NAME: None})
        yield targets


def record(session: Session, targets: Mapping[str, Target]) -> Json:
    home, tape = targets["agentapi"].elsewhere(), Tape()
    if session.needs != "locked":
        home.ready()
    with contextlib.ExitStack() as stack:
        urls = {
            api: stack.enter_context(proxy(target.url, functools.partial(tape.record, target)))
            for api, target in targets.items()
        }
        session.act(clients := Clients(urls, str(home.terms.key), home.conversation))
    home.call("deleteConversation", item=home.conversation)
    about = {"api": session.api, "operation": session.operation, "name": session.name, "needs": session.needs}
    return about | {"clients": sorted(clients.used), "exchanges": tape.exchanges(clients.placeholders)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m moorage.conformance.recording", description=__doc__)
    parser.add_argument("scripted", type=Path, help="the scripted ACP agent: tests/acp/scripted.py")
    scripted = (sys.executable, str(parser.parse_args().scripted.resolve()))
    fixtures = {}
    for needs in dict.fromkeys(session.needs for session in SESSIONS):
        with stage(needs, scripted) as targets:
            for session in (session for session in SESSIONS if session.needs == needs):
                print(name := f"{session.api}-{session.name.lower().replace(' ', '-')}.json")
                fixtures[name] = record(session, targets)
    for path in replay.FOLDER.glob("*.json"):
        path.unlink()
    for name, fixture in fixtures.items():
        (replay.FOLDER / name).write_text(json.dumps(fixture, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
