"""Run a command in a terminal of its own, type into it, and read its screen."""

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios

from pyghostty import Terminal

from tests.serving import eventually

DETACH = "\x1d"


class Seat:
    """`output` holds every byte that the command has written."""

    def __init__(self, command, env, stack):
        self.output = b""
        self.keyboard, self._far = os.openpty()
        stack.callback(os.close, self.keyboard)
        stack.callback(os.close, self._far)
        self.terminal = stack.enter_context(contextlib.closing(Terminal(100, 24)))
        self._set_size(100, 24)
        self._settings = termios.tcgetattr(self._far)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._far)
        self.process = stack.enter_context(subprocess.Popen(command, env=env, start_new_session=True, **streams))
        stack.callback(self.process.kill)

    def _set_size(self, columns, lines):
        fcntl.ioctl(self.keyboard, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def resize(self, columns, lines):
        self._set_size(columns, lines)
        self.terminal.resize(columns, lines)
        self.process.send_signal(signal.SIGWINCH)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def screen(self, wait=0):
        """What it shows, after waiting up to `wait` seconds for more output."""
        while select.select([self.keyboard], [], [], wait)[0]:
            data, wait = os.read(self.keyboard, 1 << 16), 0
            self.output += data
            self.terminal.feed(data)
        return self.terminal.text()

    def shows(self, text):
        eventually(lambda: text in self.screen() or self.process.poll() is not None)
        assert text in self.screen()

    def ends(self):
        """Gives the exit code, once the terminal is seen to be as it was."""
        eventually(lambda: (self.screen(), self.process.poll())[1] is not None)
        self.screen()
        assert termios.tcgetattr(self._far) == self._settings
        modes = {mode: bool(self.terminal.mode(mode)) for mode in (1, 7, 25, 1049, 2004)}
        assert modes == {1: False, 7: True, 25: True, 1049: False, 2004: False}
        return self.process.returncode


@contextlib.contextmanager
def seated(*command, env=None):
    with contextlib.ExitStack() as stack:
        yield Seat(list(map(str, command)), env, stack)
