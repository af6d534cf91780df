"""`moorage attach`: the agent's terminal in yours."""

import argparse
import asyncio
import codecs
import contextlib
import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Iterator, Sequence

from moorage.runner.errors import SetupError
from moorage.server import attach_window
from moorage.server.attach_remote import Refusal, Remote, connect
from moorage.server.attach_window import Window
from moorage.server.flags import key

_DETACH = "\x1d"
_SCROLLS = {"\x1b[5~": -1, "\x1b[6~": 1}
_OWN_KEYS = re.compile(f"({'|'.join(map(re.escape, [_DETACH, *_SCROLLS]))})")
_MOST_UNSENT = 1 << 20
_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


def main(arguments: Sequence[str]) -> int:
    about = "Show the agent's terminal, and pass keys to it. Ctrl+] detaches and leaves the agent running."
    parser = argparse.ArgumentParser("moorage attach", description=about, allow_abbrev=False)
    parser.add_argument("-u", "--url", default="localhost:3284", help="AgentAPI's address (default: %(default)s)")
    parser.add_argument("-c", "--conversation", metavar="NAME", default="default", help="(default: %(default)s)")
    keys = parser.add_mutually_exclusive_group()
    keys.add_argument("--api-key", metavar="KEY", help="the server's key")
    keys.add_argument("--api-key-env", metavar="NAME", help="the variable that holds it, which keeps it out of `ps`")
    flags = parser.parse_args(arguments)
    secret = key(flags) or ""
    if not (os.isatty(0) and os.isatty(1)):
        raise SetupError("moorage attach needs a terminal as its input and its output.")
    return asyncio.run(_attach(flags.url, secret, flags.conversation))


async def _attach(url: str, secret: str, name: str) -> int:
    async with connect(url, secret, name) as remote:
        code = await _Session(remote, Window(name)).run()
    if code == 0:
        print("Detached. The agent is still running.")
    return code


class _Session:
    def __init__(self, remote: Remote, window: Window) -> None:
        self._remote, self._window = remote, window
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unsent = ""
        self._typed = asyncio.Event()
        self._typed.set()  # Sending no keys starts an agent that is not running.
        self._ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    async def run(self) -> int:
        """Gives the exit code."""
        loop = asyncio.get_running_loop()
        for number in _ENDING_SIGNALS:
            loop.add_signal_handler(number, self._end, 128 + number)
        with _taken_over():
            loop.add_signal_handler(signal.SIGWINCH, self._draw)
            loop.add_reader(0, self._read)
            watching, sending = asyncio.create_task(self._watch()), asyncio.create_task(self._send())
            waits: list[asyncio.Future[int] | asyncio.Task[None]] = [self._ended, watching, sending]
            try:
                done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
                for each in done:
                    each.result()
                await asyncio.wait([sending], timeout=1)  # Keys typed before the end are still meant.
                return self._ended.result()
            finally:
                loop.remove_reader(0)
                loop.remove_signal_handler(signal.SIGWINCH)
                watching.cancel()
                sending.cancel()
                await asyncio.gather(watching, sending, return_exceptions=True)

    def _end(self, code: int) -> None:
        asyncio.get_running_loop().remove_reader(0)
        self._typed.set()
        if not self._ended.done():
            self._ended.set_result(code)

    def _read(self) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = os.read(0, 1 << 16)
        if not data:
            self._end(128 + signal.SIGHUP)
        for keys in filter(None, _OWN_KEYS.split(self._decode(data))):
            if keys == _DETACH:
                self._end(0)
                return
            if keys in _SCROLLS and self._window.overflows:
                self._window.scroll(_SCROLLS[keys])
                self._draw()
            else:
                self._unsent += keys
                self._typed.set()
                if self._window.follow():
                    self._draw()
        if len(self._unsent) > _MOST_UNSENT and not self._ended.done():
            self._ended.set_exception(
                SetupError(f"The server has not taken the last {_MOST_UNSENT >> 20} MiB of keys.")
            )

    async def _send(self) -> None:
        """One request at a time, so that keys arrive in order."""
        while self._unsent or not self._ended.done():
            await self._typed.wait()
            self._typed.clear()
            if self._ended.done() and not self._unsent:
                return
            keys, self._unsent, notice = self._unsent, "", ""
            try:
                await self._remote.press(keys)
            except Refusal as refusal:
                self._unsent, notice = "", str(refusal)  # Keys that follow lost ones could mean something else.
            if notice != self._window.notice:
                self._window.notice = notice
                self._draw()

    async def _watch(self) -> None:
        async for frame in self._remote.frames():
            self._window.take(frame)
            self._draw()
        raise SetupError("The conversation was ended, or the server stopped.")

    def _draw(self) -> None:
        with contextlib.suppress(OSError):  # A terminal that is gone ends the session through its input.
            columns, lines = os.get_terminal_size(1)
            _write(self._window.draw(columns or 80, lines or 24))


@contextlib.contextmanager
def _taken_over() -> Iterator[None]:
    settings = termios.tcgetattr(0)
    try:
        tty.setraw(0, termios.TCSANOW)
        _write(attach_window.ENTER)
        yield
    finally:
        with contextlib.suppress(OSError, termios.error):
            _write(attach_window.LEAVE)
            termios.tcsetattr(0, termios.TCSANOW, settings)


def _write(text: str) -> None:
    data = text.encode(sys.stdout.encoding, "replace")
    while data:
        data = data[os.write(1, data) :]
