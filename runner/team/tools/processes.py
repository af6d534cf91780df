"""A shell command that a tool runs, with bounded output and no survivors."""

import asyncio
import subprocess
from collections.abc import Mapping
from pathlib import Path

from moorage.runner.family import Family
from moorage.runner.team.bench import Bench

MAX_OUTPUT = 30_000
GRACE = 0.5


class Output:
    """The start and the end of what a process wrote; errors tend to be at one of the two."""

    def __init__(self, limit: int = MAX_OUTPUT) -> None:
        self._half = limit // 2
        self._head, self._tail, self._size = b"", b"", 0

    def add(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._half :]
        self._size += len(data)

    def __str__(self) -> str:
        missing = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{missing} bytes are left out here.]\n".encode() if missing else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class Command(asyncio.SubprocessProtocol):
    """When the shell exits, or `end` is called, all that it started is ended too."""

    def __init__(self, line: str, folder: Path, env: Mapping[str, str], bench: Bench) -> None:
        self.line, self.output = line, Output()
        self.code: int | None = None
        """Set if the command exited by itself."""
        self._bench = bench
        self._over, self._drained = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._run(folder, {**bench.team.tool_environment, **env}))
        bench.closers.add(self.end)

    @property
    def running(self) -> bool:
        return not self._task.done()

    async def wait(self, seconds: float | None) -> None:
        """Until the command is over, or the time is. Raises if it could not be started."""
        if (await asyncio.wait([self._task], timeout=seconds))[0]:
            self._task.result()

    async def end(self) -> None:
        self._over.set()
        await asyncio.wait([self._task])

    async def _run(self, folder: Path, env: Mapping[str, str]) -> None:
        family = Family()
        try:
            process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *(env.get("SHELL") or "/bin/sh", "-c", self.line),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=family.marked(env),
                start_new_session=True,
            )
            family.adopt(process.get_pid())
            try:
                await self._over.wait()
                self.code = process.get_returncode()
                await family.end(GRACE)
                # A process that we may not signal can hold the pipe open for ever.
                async with asyncio.timeout(GRACE):
                    await self._drained.wait()
            except TimeoutError:
                pass
            finally:
                process.close()
        finally:
            self._bench.closers.discard(self.end)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output.add(data)

    def process_exited(self) -> None:
        self._over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()


async def run(line: str, folder: Path, env: Mapping[str, str], bench: Bench, seconds: float) -> tuple[bool, str]:
    """Whether the command succeeded, and its output with what went wrong."""
    command = Command(line, folder, env, bench)
    try:
        await command.wait(seconds)
    finally:
        await command.end()
    if command.code == 0:
        return True, str(command.output)
    why = f"It was ended after {seconds:g} s" if command.code is None else f"Exit code {command.code}"
    return False, f"{command.output}\n[{why}.]".lstrip()
