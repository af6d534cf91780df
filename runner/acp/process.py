"""The agent's process, as the SDK's message transport: one JSON object a line, each way."""

import asyncio
import contextlib
import json
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import orjson

from moorage.runner.family import Family

LONGEST_LINE = 64 << 20
_LAST_WORDS = 2000
_LINGER = 0.5
_EXIT_PATIENCE = 2.0


class Process(asyncio.SubprocessProtocol):
    """The SDK's own stdio transport has no bound on a line, and answers an agent's stray prints with errors."""

    def __init__(self) -> None:
        self._gone = False
        self._reaped = asyncio.Event()
        self._family = Family()
        self._process: asyncio.SubprocessTransport | None = None
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._partial = bytearray()
        self._last_words = b""
        self._overflowed = False
        self._linger: asyncio.TimerHandle | None = None

    async def start(self, command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> None:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *command, cwd=directory, env=self._family.marked(environment), start_new_session=True
        )

    async def end(self) -> None:
        """End it, with all that it started."""
        if self._process:
            self._input.abort()
            await self._family.end()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._reaped.wait(), _LINGER)
            self._process.close()
        self._finish()

    @property
    def code(self) -> int | None:
        return self._process.get_returncode() if self._process else None

    @property
    def fate(self) -> str:
        """Why it is gone."""
        if self._overflowed:
            return f"The agent was ended for a message longer than {LONGEST_LINE >> 20} MiB."
        if self.code is None:
            return "The agent closed its output."
        if self.code < 0:
            return f"The agent was ended by signal {-self.code} ({signal.strsignal(-self.code)})."
        return f"The agent exited with code {self.code}."

    @property
    def last_words(self) -> str:
        """The end of its standard error, and of any output that was no message."""
        return self._last_words.decode(errors="replace").strip()

    async def send(self, message: dict[str, Any]) -> None:
        if not self._input.is_closing():
            self._input.write(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))

    async def receive(self) -> dict[str, Any] | None:
        while (line := await self._next_line()) is not None:
            with contextlib.suppress(ValueError, RecursionError):
                # orjson refuses half a surrogate pair, which agents in JavaScript send when they cut a string.
                message = json.loads(line.decode("utf-8-sig", "replace"))
                if isinstance(message, dict) and ("method" in message or "id" in message):
                    return message
            self._overhear(line + b"\n")
        return None

    async def close(self) -> None:
        """The SDK has let go. Ending the process is for its owner."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        self._output = cast(asyncio.ReadTransport, self._process.get_pipe_transport(1))
        self._family.adopt(self._process.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._overhear(data)
        elif not self._gone:
            if not self._lines.empty():  # The last read is still unread, so let the pipe hold the rest.
                self._output.pause_reading()
            *ends, rest = data.split(b"\n")
            if len(self._partial) + len(ends[0] if ends else rest) > LONGEST_LINE:
                # It may have been a request or the turn's result, so the session cannot go on without it.
                self._overflowed = True
                self._partial.clear()
                self._finish()
                return
            for end in ends:
                self._lines.put_nowait(b"".join([self._partial, end]))
                self._partial.clear()
            self._partial += rest

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1 and not self._reaped.is_set():
            self._finish_within(_EXIT_PATIENCE)

    def process_exited(self) -> None:
        self._reaped.set()
        self._finish_within(_LINGER)

    def connection_lost(self, exc: Exception | None) -> None:
        self._finish()

    async def _next_line(self) -> bytes | None:
        if self._lines.empty() and not self._output.is_closing():
            self._output.resume_reading()
        return await self._lines.get()

    def _finish_within(self, seconds: float) -> None:
        """Its last output and its exit code come in any order, and a child of its own can hold a pipe open for ever."""
        if self._linger:
            self._linger.cancel()
        if not self._gone:
            self._linger = asyncio.get_running_loop().call_later(seconds, self._finish)

    def _finish(self) -> None:
        if self._linger:
            self._linger.cancel()
        if not self._gone:
            self._lines.put_nowait(bytes(self._partial))
            self._lines.put_nowait(None)
            self._gone = True

    def _overhear(self, output: bytes) -> None:
        self._last_words = (self._last_words + output[-_LAST_WORDS:])[-_LAST_WORDS:]
