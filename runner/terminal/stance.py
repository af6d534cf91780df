"""What the kernel knows of whether a program waits for input. Only Linux tells more than the terminal's modes."""

import contextlib
import os
import re
import sys
import termios
from dataclasses import dataclass
from pathlib import Path

import psutil

from moorage.runner.terminal.pty import Pty

_POLLING = re.compile(r"do_select|poll_schedule|do_sys_poll")


@dataclass(frozen=True, slots=True)
class Stance:
    cooked: bool
    """The kernel gathers whole lines."""
    raw: bool
    """The program takes even Ctrl-C as a key."""
    echoes: bool
    blocked: bool
    """A thread sleeps in `read` on the terminal."""
    stalled: bool
    """It is the only thread, so nothing can happen until it gets input."""

    @property
    def editing(self) -> bool:
        """The mode of a line editor, which holds it only while it wants a line."""
        return not self.cooked and not self.raw

    @property
    def listening(self) -> bool:
        return self.blocked or not self.cooked


def stance(pty: Pty) -> Stance:
    # A reader that has just been woken still counts as blocked, so look again once it is known to sleep.
    stalled = _blocked(pty.slave) and _alone_and_asleep(pty.pid)
    blocked = _blocked(pty.slave)
    try:
        flags = termios.tcgetattr(pty.slave)[3]
    except termios.error:  # The terminal was hung up.
        flags = termios.ICANON
    cooked = bool(flags & termios.ICANON)
    raw = not cooked and not flags & termios.ISIG
    return Stance(cooked, raw, bool(flags & termios.ECHO), blocked, stalled and blocked)


def polls(pty: Pty) -> bool | None:
    """Whether a process may be waiting for the terminal in select, poll or epoll; None if that cannot be seen."""
    if sys.platform != "linux":
        return None
    wanted = f" ino:{os.fstat(pty.slave).st_ino:x} sdev:{os.fstat(pty.slave).st_dev:x}"
    try:
        root = psutil.Process(pty.pid)
        for process in (root, *root.children(recursive=True)):
            folder = Path(f"/proc/{process.pid}")
            # Which files a select or poll is for cannot be seen, and a runtime's own threads make such calls too.
            if process.num_threads() == 1 and _POLLING.match((folder / "wchan").read_text()):
                return True
            if any(wanted in path.read_text() for path in folder.glob("fdinfo/*")):
                return True
    except (OSError, psutil.Error):
        return None
    return False


def computing(pty: Pty) -> bool:
    """Whether the main thread of a process in the program's own group wants the CPU. It may be about to paint."""
    family = [pty.pid]
    for pid in family:  # The list grows as it is read.
        with contextlib.suppress(OSError):
            state, _, group = _about(pid, "stat").rpartition(b")")[2].split()[:3]
            if int(group) == pty.pid:
                if state in (b"R", b"D"):
                    return True
                family += map(int, _about(pid, "children").split()[:8])
    return False


def _blocked(slave: int) -> bool:
    # Readers of a terminal take turns, so a read of no bytes would have to wait only if another is under way.
    try:
        os.read(slave, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _alone_and_asleep(pid: int) -> bool:
    """Whether the process, or the last of a line of parents that wait for their only child, has one sleeping thread."""
    with contextlib.suppress(OSError):
        while True:
            fields = _about(pid, "stat").rpartition(b")")[2].split()
            if (fields[0], fields[17]) != (b"S", b"1"):
                return False
            if not (children := _about(pid, "children").split()):
                return True
            if len(children) > 1 or _about(pid, "wchan") != b"do_wait":
                return False
            pid = int(children[0])
    return False


def _about(pid: int, topic: str) -> bytes:
    file = os.open(f"/proc/{pid}/task/{pid}/{topic}", os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)
