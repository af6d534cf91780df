"""Either server as a process, started by the same command line and followed through `/events`."""

import asyncio
import contextlib
import os
import queue
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import httpx
import psutil

from moorage.runner.family import Family
from tests.agents.offline import require_offline
from tests.serving import MOORAGE, sse

OURS, THEIRS = SERVERS = "moorage", "AgentAPI"
LINE_PROGRAM = (sys.executable, "-IS", str(Path(__file__).with_name("agentapi_program.py")))


class Stuck(Exception):
    """The server did not get to `stable`."""


class Running:
    """Times are those of `time.monotonic`, which all processes share."""

    def __init__(self, name, process, http):
        self.name, self.process, self.http = name, psutil.Process(process.pid), http
        self.began, self.status = time.monotonic(), None
        self.on_message = lambda arrived, text: None
        self._statuses = queue.SimpleQueue()
        while not self._answers():
            if process.poll() is not None or time.monotonic() > self.began + 120:
                raise Stuck("did not start")
            time.sleep(0.005)
        self.listening = time.monotonic()
        threading.Thread(target=self._follow, daemon=True).start()

    def _answers(self):
        with contextlib.suppress(httpx.ConnectError):
            return self.http.get("/status").is_success

    def _follow(self):
        with contextlib.suppress(httpx.TransportError), self.http.stream("GET", "/events", timeout=None) as response:
            for name, data in sse(response):
                if name == "message_update":
                    self.on_message(time.monotonic(), data["message"])
                elif name == "status_change":
                    self._statuses.put((time.monotonic(), data["status"]))

    def until(self, status, patience=60):
        """When the status became `status`, if that is the newest one read; else when it next does."""
        deadline = time.monotonic() + patience
        while self.status != status:
            try:
                self._since, self.status = self._statuses.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise Stuck(f"not {status} in {patience} s") from None
        return self._since

    def settle(self, patience=60):
        """Wait until the status is `stable` now."""
        while not self._statuses.empty():
            self._since, self.status = self._statuses.get()
        return self.until("stable", patience)

    def turn(self, text, patience=60):
        """When the message was posted, and when the first `stable` after it arrived."""
        for _ in range(5):  # AgentAPI refuses a message if the screen has just changed.
            self.settle(patience)
            posted = time.monotonic()
            response = self.http.post("/message", json={"content": text, "type": "user"})
            if response.is_success:
                self.until("running", patience)
                return posted, self.until("stable", patience)
            time.sleep(0.1)
        raise Stuck(f"refused with {response.status_code}")

    def messages(self):
        return self.http.get("/messages").raise_for_status().json()["messages"]

    def screen(self):
        with self.http.stream("GET", "/internal/screen") as response:
            return next(sse(response))[1]["screen"]

    def expect(self, text):
        """A wrong reply of ours must not pass for a quick one. AgentAPI's turns count whatever they say."""
        reply = self.messages()[-1]["content"]
        assert self.name == THEIRS or text in reply, f"{text!r} is not in {reply!r}"

    def cpu(self):
        """Seconds used by all the server's threads, and not by its agent. This is Linux's clock for a process."""
        return time.clock_gettime(~self.process.pid << 3 | 2)


@contextlib.contextmanager
def running(server, *arguments, env=None, cwd=None):
    require_offline()  # AgentAPI listens on every interface, with no key.
    # AgentAPI logs no line a request, so neither do we.
    program = [*MOORAGE, "server", "--log-level", "warning"]
    if server == THEIRS:
        program = [Path(os.environ["MOORAGE_AGENTAPI"]).absolute(), "server"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    family = Family()
    with (
        tempfile.TemporaryDirectory() as home,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False, verify=False) as http,
        subprocess.Popen(
            [*program, "--port", str(port), *arguments],
            cwd=cwd or home,
            env=family.marked(env or {"HOME": home, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if server == THEIRS else None,
        ) as process,
    ):
        try:
            yield Running(server, process, http)
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            asyncio.run(family.end())


def running_agent(server, name, setup):
    """AgentAPI is told the agent's type, and gets the inline layouts that it was written for, as our profiles do."""
    command, env = setup.terminal, setup.env
    if server == THEIRS:
        command = [*command, *{"codex": ["--no-alt-screen", "--no-daemon"]}.get(name, ())]
        env = env | {"claude": {"CLAUDE_CODE_NO_FLICKER": "0"}}.get(name, {})
    return running(server, "--type", name, "--", *command, env=env, cwd=setup.work)


def print_table(title, head, rows):
    print(f"\n## {title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
