"""AgentAPI's habits around the `default` conversation: the pid file, the state file and the initial prompt."""

import argparse
import asyncio
import contextlib
import logging
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import psutil

from moorage.runner import statefile
from moorage.runner.conversation import DEFAULT
from moorage.runner.errors import SetupError
from moorage.runner.pool import Pool
from moorage.runner.prompts import Prompt

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def pid_file(path: Path) -> Iterator[None]:
    ours = f"{os.getpid()}\n".encode()
    try:
        named = path.read_bytes().strip() if path.exists() else b""
        if named.isdigit() and len(named) < 10 and int(named) not in (0, os.getpid()) and psutil.pid_exists(int(named)):
            raise SetupError(f"{path} names the process {int(named)}, which is running.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ours)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if path.read_bytes() == ours:
                path.unlink()


class Opening:
    """How `default` begins, and what of it is kept for the next start."""

    def __init__(self, flags: argparse.Namespace, pool: Pool) -> None:
        path = flags.state_file
        if not path and (flags.load_state or flags.save_state):
            raise SetupError("--load-state and --save-state need --state-file.")
        self._pool = pool
        self._path: Path | None = path if flags.save_state is not False else None
        self._loaded = statefile.read(path) if path and flags.load_state is not False else statefile.State()
        self._prompt = self._loaded.initial_prompt
        default = pool.find(DEFAULT)
        if self._loaded.messages and default.log.blank:
            default.log.restore(self._loaded.messages)
        self._offer(flags.initial_prompt or self._prompt)
        if not flags.initial_prompt and sys.stdin and not sys.stdin.isatty():
            # A thread, since the event loop cannot wait on a file, and whoever holds the pipe may never close it.
            arguments = asyncio.get_running_loop(), flags.max_request_size
            threading.Thread(target=self._read_pipe, args=arguments, daemon=True).start()

    def save(self) -> bool:
        if not self._path:
            return True
        messages = self._pool.find(DEFAULT).log.messages
        try:
            statefile.write(self._path, statefile.State(messages, self._prompt, self._sent(self._prompt)))
        except OSError as error:
            logger.error("The state was not saved to %s: %s.", self._path, error.strerror)
            return False
        return True

    def _sent(self, prompt: str) -> bool:
        if prompt == self._loaded.initial_prompt and self._loaded.initial_prompt_sent:
            return True
        messages = self._pool.find(DEFAULT).log.messages
        return any(message.role == "user" and str(message.text) == prompt.strip() for message in messages)

    def _offer(self, prompt: str) -> None:
        if prompt.strip():
            self._prompt = prompt
            default = self._pool.find(DEFAULT)
            default.opening = None if self._sent(prompt) else Prompt(prompt.strip())
            default.settle()

    def _read_pipe(self, loop: asyncio.AbstractEventLoop, limit: int) -> None:
        data = bytearray()
        with contextlib.suppress(OSError, RuntimeError):  # The input, or the loop, is closed.
            while len(data) <= limit and (piece := os.read(0, 1 << 16)):
                data += piece
            if len(data) > limit:
                logger.error("The piped prompt is larger than --max-request-size, and is not sent.")
            else:
                loop.call_soon_threadsafe(self._offer, data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
