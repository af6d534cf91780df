"""Ending a process together with everything that it started.

A signal to the process group misses daemons, which leave the group and lose their parent. They keep their
environment, though, so each family is marked there.
"""

import asyncio
import contextlib
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

import psutil

# The server is in the variable's name, so that a server run by an agent adds its mark and hides none.
_MARK = f"MOORAGE_FAMILY_{secrets.token_hex(6).upper()}"
_numbers = itertools.count()

_Sessions: TypeAlias = dict[str, int | None]
"""By the number of their family."""
_Key: TypeAlias = tuple[asyncio.AbstractEventLoop, float]
_leaving: dict[_Key, tuple[_Sessions, asyncio.Task[None]]] = {}


class Family:
    """Start the first process in a new session with `marked` variables, `adopt` it, and `end` the family once."""

    def __init__(self) -> None:
        self._number = str(next(_numbers))
        self._session: int | None = None

    def marked(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {**environment, _MARK: self._number}

    def adopt(self, pid: int) -> None:
        self._session = pid

    async def end(self, grace: float = 1.0) -> None:
        """Ask every member to go, and kill what is left after `grace` seconds. The parent still reaps its child."""
        key = asyncio.get_running_loop(), grace
        if key not in _leaving:
            _leaving[key] = {}, asyncio.create_task(_end_together(key))
        sessions, ending = _leaving[key]
        sessions[self._number] = self._session
        await asyncio.shield(ending)


async def _end_together(key: _Key) -> None:
    """A search reads every process on the machine, so families that end within a moment share theirs."""
    await asyncio.sleep(0.01)
    sessions, _ = _leaving.pop(key)
    await asyncio.to_thread(_end, _MARK, sessions, key[1])


@contextlib.contextmanager
def undertaker(scratch: Path) -> Iterator[None]:
    """If this process is killed outright, end all its families and remove `scratch`."""
    # A shell does the waiting, since it needs a tenth of Python's memory.
    command = ["/bin/sh", "-c", 'read _; exec "$@"', "sh", sys.executable, "-Pm", __name__, _MARK, str(scratch)]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True) as sh:
        try:
            yield
        finally:
            sh.kill()


def _end(mark: str, sessions: _Sessions | None, grace: float) -> None:
    members = _members(mark, sessions)
    _signal(members, signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)  # Interactive shells ignore SIGTERM.
    _wait(members, grace)
    for _ in range(10):  # A member can fork between the search and the signal.
        members = {member for member in members if _lives(member)} | _members(mark, sessions)
        if not members:
            return
        _signal(members, signal.SIGKILL)
        _wait(members, 0.08)


def _members(mark: str, sessions: _Sessions | None) -> set[psutil.Process]:
    leaders = set(sessions.values()) if sessions else set()
    found: list[psutil.Process] = []
    others: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if os.getsid(pid) in leaders or _carries(process, mark, sessions):
                found.append(process)
            else:
                others.setdefault(process.ppid(), []).append(process)
    for process in found:  # The list grows as it is read, which takes in all descendants.
        found.extend(others.pop(process.pid, ()))
    return {process for process in found if _lives(process)}


def _carries(process: psutil.Process, mark: str, sessions: _Sessions | None) -> bool:
    try:
        value = process.environ().get(mark)
    except psutil.AccessDenied:
        return False
    return value is not None and (sessions is None or value in sessions)


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _signal(members: set[psutil.Process], *signals: signal.Signals) -> None:
    for member, number in itertools.product(members, signals):
        with contextlib.suppress(psutil.Error):
            member.send_signal(number)


def _wait(members: set[psutil.Process], seconds: float) -> None:
    # psutil's own wait would reap our children, and so take the exit code from their owner.
    deadline = time.monotonic() + seconds
    while any(map(_lives, members)) and time.monotonic() < deadline:
        time.sleep(0.005)


if __name__ == "__main__":
    _end(sys.argv[1], None, grace=1.0)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
