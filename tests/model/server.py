"""The server, and the script that it follows."""

import asyncio
import collections
import contextlib
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import uvloop

from tests.model.wire import Connection


class ScriptedModel:
    """Serves on loopback, in a thread, for the length of a `with` block.

    Each request takes the next scripted reply, and with none left what `default(request)` returns. A request for
    which `is_side(request)` holds is an agent's own business, such as a title, and takes nothing from the script.
    """

    def __init__(self, default=lambda request: ["unscripted"], port=0, record=True):
        self.default = default
        self.is_side = lambda request: False
        self.side_reply = lambda request: ["A title"]
        self.requests, self.side_requests = [], []
        self._script = collections.deque()
        self._port, self._record = port, record

    def reply(self, *steps):
        """Script one more reply."""
        self._script.append(steps)
        return self

    def reset(self):
        """Forget the script and the requests, for the next test."""
        for held in (self._script, self.requests, self.side_requests):
            held.clear()

    def __enter__(self):
        started = Future()
        self._thread = threading.Thread(target=uvloop.run, args=[self._serve(started)], daemon=True)
        self._thread.start()
        self.url, self._stop = started.result(timeout=60)
        return self

    def __exit__(self, *error):
        self._stop()
        self._thread.join()

    async def _serve(self, started):
        loop, stop, connections = asyncio.get_running_loop(), asyncio.Event(), set()
        server = await loop.create_server(
            lambda: Connection(self._steps_for, connections), "127.0.0.1", self._port, backlog=1024
        )
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        started.set_result((url, lambda: loop.call_soon_threadsafe(stop.set)))
        await stop.wait()
        server.close()
        for connection in list(connections):
            connection.transport.abort()

    def _steps_for(self, request):
        if self.is_side(request):
            self.side_requests.append(request)
            return self.side_reply(request)
        steps = self._script.popleft() if self._script else list(self.default(request))
        if self._record:
            self.requests.append(request)
        return steps


@contextlib.contextmanager
def model_process():
    """The URL of `python -m tests.model`, which takes no CPU from the caller's process."""
    command, pipe = [sys.executable, "-m", "tests.model"], subprocess.PIPE
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdin=pipe, stdout=pipe, text=True) as process:
        yield process.stdout.readline().strip()
