"""A process on a pseudo-terminal, read and written without ever blocking the event loop."""

import asyncio
import ctypes
import os
import select
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ptyprocess.ptyprocess import PtyProcess

from moorage.runner.family import Family

# Small reads, because a few bytes can ask the emulator for a great deal of work.
_READ_SIZE, _WARY_READ_SIZE = 1024, 32
_TIME_SLICE = 0.003
_COSTLY = 0.004

_ptsname = ctypes.CDLL(None).ptsname
_ptsname.restype = ctypes.c_char_p


class Pty:
    """`exited` completes with the exit code, which is negative for a signal."""

    def __init__(
        self,
        command: Sequence[str],
        directory: Path,
        environment: Mapping[str, str],
        size: tuple[int, int],
        on_output: Callable[[bytes], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_output = on_output
        self._unsent = bytearray()
        self._wary = 0
        self._family = Family()
        self._process = PtyProcess.spawn(
            list(command), cwd=directory, env=self._family.marked(environment), dimensions=size, preexec_fn=_prepare
        )
        self.pid: int = self._process.pid
        self._family.adopt(self.pid)
        self._master: int = self._process.fd
        os.set_blocking(self._master, False)
        os.set_inheritable(self._master, False)
        # The program's own end. Through it we see whether input is read, and it never lets our end see a hang-up.
        self.slave = os.open(_ptsname(self._master), os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        self._loop.add_reader(self._master, self.drain)
        reaper = ThreadPoolExecutor(1, "reaper")
        self.exited = self._loop.run_in_executor(reaper, self._reap)
        reaper.shutdown(wait=False)

    @property
    def backlog(self) -> int:
        """How many bytes the terminal has had no room for."""
        return len(self._unsent)

    def write(self, data: bytes) -> None:
        self._unsent += data
        self._flush()

    def all_read(self) -> bool:
        # Unlike FIONREAD, polling first waits for the kernel to pass on what was just written.
        poll = select.poll()
        poll.register(self.slave, select.POLLIN)
        return not self._unsent and not any(events & select.POLLIN for _, events in poll.poll(0))

    def drain(self) -> bool:
        """Pass on the output that waits, for a slice of time at most. False if there was none."""
        deadline, found = time.monotonic() + _TIME_SLICE, False
        while time.monotonic() < deadline or not found:
            try:
                data = os.read(self._master, _WARY_READ_SIZE if self._wary > 0 else _READ_SIZE)
            except BlockingIOError:
                break
            except OSError:
                data = b""
            if not data:
                self._loop.remove_reader(self._master)
                break
            found, began = True, time.thread_time()
            self._on_output(data)
            self._wary = _READ_SIZE if time.thread_time() - began > _COSTLY else self._wary - len(data)
        return found

    async def close(self) -> None:
        self._loop.remove_reader(self._master)
        self._loop.remove_writer(self._master)
        try:
            await self._family.end()
            await asyncio.wait([self.exited], timeout=0.5)
        finally:
            os.close(self.slave)
            self._process.fileobj.close()
            self._process.closed = True  # Its own `close` sleeps.

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._master, self._unsent[:65536])]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._master, self._flush)
        else:
            self._loop.remove_writer(self._master)

    def _reap(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _prepare() -> None:
    """Runs in the child. A signal that the server ignores would stay ignored, and Ctrl-C with it."""
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
