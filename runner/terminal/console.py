"""A program, the screen that it draws, and a way to wait for either to change."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from moorage.runner.terminal.pty import Pty
from moorage.runner.terminal.screen import Screen
from moorage.runner.terminal.signals import Signals
from moorage.runner.terminal.tape import Tape

MAX_BACKLOG = 1 << 20
_LONGEST_FRAME = 1.0


class Gone(Exception):
    """The program has exited, and its last output is on the screen."""

    def __init__(self, code: int) -> None:
        self.code = code


class Console:
    def __init__(
        self,
        command: Sequence[str],
        directory: Path,
        environment: Mapping[str, str],
        size: tuple[int, int],
        on_paint: Callable[[], None],
    ) -> None:
        self._on_paint = on_paint
        self._stirred = asyncio.Event()
        self._frame_began: float | None = None
        self._unshown = self._stale = False
        self._prompt: tuple[str | None] | None = None
        self._rows: list[str] = []
        self.output_at = time.monotonic()
        self._woke_at = time.thread_time()
        self.typed_at = 0.0
        self.on_scroll: Callable[[], None] | None = None
        self.signals = Signals(self._reply)
        self.screen = Screen(size[1], size[0], self._reply, self.signals.note)
        self.tape = Tape(self.screen)
        self.pty = Pty(command, directory, environment, size, self._take)
        self.pty.exited.add_done_callback(lambda _: self.stir())

    @property
    def whole(self) -> bool:
        """No frame is half drawn. One that is never finished counts as whole in the end."""
        return self._frame_began is None or time.monotonic() - self._frame_began >= _LONGEST_FRAME

    @property
    def quiet(self) -> float:
        """Seconds since the last output or key."""
        return time.monotonic() - max(self.output_at, self.typed_at)

    def rows(self) -> list[str]:
        """The visible rows, down to the last one with text. In mid-frame, those that were read last."""
        if self._stale and self.whole:
            text = self.screen.read(self.screen.top, self.screen.bottom, unwrap=False).rstrip()
            self._rows, self._stale = [row.rstrip() for row in text.split("\n")] if text else [], False
        return self._rows

    def prompt(self) -> str | None:
        """The line that the cursor is on, if nothing follows it on the screen."""
        if self._prompt is None:
            self._prompt = (self._read_prompt(),)
        return self._prompt[0]

    def type(self, keys: str) -> None:
        self.typed_at = time.monotonic()
        self.pty.write(keys.encode())

    def stir(self) -> None:
        """Make `change` return."""
        self._stirred.set()

    async def change(self, patience: float | None = None) -> None:
        """Wait for a whole frame of new output, a `stir`, or that many seconds.

        A caller whose work between calls is costly is held back in proportion, which keeps a flood's cost linear.
        """
        loop = asyncio.get_running_loop()
        cost = time.thread_time() - self._woke_at
        if cost > 0.002 and self._stirred.is_set() | self.pty.drain():
            await asyncio.sleep(min(cost * 2, 0.1))
        elif self._stirred.is_set():
            await asyncio.sleep(0)
        while True:
            if not self.whole:
                patience = 0.1
            timer = None if patience is None else loop.call_later(max(patience, 0.001), self.stir)
            try:
                await self._stirred.wait()
            finally:
                self._stirred.clear()
                if timer:
                    timer.cancel()
            if self.pty.exited.done():
                await self._drain_last()
                raise Gone(self.pty.exited.result())
            if self.whole:
                break
        self._woke_at = time.thread_time()
        if self._unshown:
            self._unshown = False
            self._on_paint()

    async def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            await self.change(left)

    async def close(self) -> None:
        try:
            await self.pty.close()
        finally:
            self.screen.close()

    async def _drain_last(self) -> None:
        deadline = time.monotonic() + 0.5  # A child may go on writing for ever.
        while self.pty.drain() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0)
        self._frame_began = None

    def _read_prompt(self) -> str | None:
        row, column = self.screen.cursor
        row += self.screen.top
        if self.screen.alternate or self.screen.read(row + 1, self.screen.bottom).strip():
            return None
        line = self.screen.read(self.screen.line_start(row), row + 1)
        # Some programs step over the space after their prompt instead of writing it.
        return line if len(line.rstrip()) >= self.screen.width else line.rstrip().ljust(min(column, len(line) + 1))

    def _take(self, data: bytes) -> None:
        self.output_at, self._stale, self._unshown = time.monotonic(), True, True
        self._prompt = None
        erased = self.signals.scan(data)
        self.screen.feed(data)
        if erased:
            self.tape.erased(scrollback=erased in (b"[3J", b"c"))
        self.tape.wind()
        if self.on_scroll and self.tape.size:
            self.on_scroll()
        self._frame_began = (self._frame_began or self.output_at) if self.screen.drawing else None
        self.stir()

    def _reply(self, data: bytes) -> None:
        if self.pty.backlog < MAX_BACKLOG:
            self.pty.write(data)
