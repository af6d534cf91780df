"""Run the real server as a process, and talk to it over sockets."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

MOORAGE = (sys.executable, "-m", "moorage")
ANY_PORTS = ("--port", "0", "--listen", "127.0.0.1:0")


def eventually(condition, patience=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: {condition}"
        time.sleep(0.01)
    return value


def named(name):
    return {"X-Conversation-Id": name} if name else {}


def history(*texts):
    """Chat messages that alternate, the user first."""
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def sse(response):
    """The (name, data) of each event of a streaming response; data is parsed, except for `[DONE]`."""
    name, rest = None, b""
    for block in response.iter_bytes():
        *lines, rest = (rest + block).split(b"\n")
        for line in map(bytes.decode, lines):
            if line.startswith("event: "):
                name = line[7:]
            elif line.startswith("data: "):
                yield name, line[6:] if line == "data: [DONE]" else json.loads(line[6:])
                name = None


class Server:
    """`api` and `chat` are clients of the two ports; one is None if its port is closed."""

    def __init__(self, process, log, key, stack):
        self.process, self._log = process, log
        eventually(lambda: "Try it" in self.output or process.poll() is not None)
        assert "Try it" in self.output, self.output
        headers = {"Authorization": f"Bearer {key}"} if key else {}

        def client(label):
            url = re.search(rf"^ +{label} +(http://[^/\s]+)", self.output, re.MULTILINE)
            return url and stack.enter_context(
                httpx.Client(base_url=url[1], headers=headers, timeout=60, trust_env=False, verify=False)
            )

        self.api, self.chat = client("AgentAPI"), client("Chat API")

    @property
    def output(self):
        return self._log.read_text()

    def status(self, name=None):
        return self.api.get("/status", headers=named(name)).raise_for_status().json()["status"]

    def messages(self, name=None):
        return self.api.get("/messages", headers=named(name)).raise_for_status().json()["messages"]

    def post(self, content, name=None, type="user"):
        return self.api.post("/message", json={"content": content, "type": type}, headers=named(name))

    def settle(self, name=None):
        """Wait for `stable`, and give the last message."""
        eventually(lambda: self.status(name) == "stable")
        return self.messages(name)[-1]["content"]

    def turn(self, content, name=None):
        response = self.post(content, name)
        assert response.status_code == 200, response.text
        return self.settle(name)

    def complete(self, *texts, name=None, **fields):
        return self.chat.post("/v1/chat/completions", json={"messages": history(*texts), **fields}, headers=named(name))

    def reply(self, *texts, name=None, **fields):
        response = self.complete(*texts, name=name, **fields)
        assert response.status_code == 200, response.text
        return response.json()["choices"][0]["message"]["content"]

    @contextlib.contextmanager
    def streaming(self, *texts, name=None, **fields):
        """The data of each event of a streamed completion. Leaving early hangs up."""
        body = {"messages": history(*texts), "stream": True, **fields}
        with self.chat.stream("POST", "/v1/chat/completions", json=body, headers=named(name)) as response:
            assert response.status_code == 200, response.read()
            yield (data for _, data in sse(response))

    @contextlib.contextmanager
    def events(self, path="/events", name=None, headers=None):
        with self.api.stream("GET", path, headers={**named(name), **(headers or {})}) as response:
            assert response.status_code == 200, response.read()
            yield sse(response)


@contextlib.contextmanager
def serving(*arguments, key=None, ports=ANY_PORTS, program=MOORAGE, cwd=None, env=None, stdin=subprocess.DEVNULL):
    """`moorage server ARGUMENTS`, on free ports, in a throwaway folder unless `cwd` is given."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = folder / "server.log"
        (folder / "work").mkdir()
        process = subprocess.Popen(
            [*program, "server", *ports, *(("--api-key", key) if key else ()), *map(str, arguments)],
            cwd=cwd or folder / "work",
            env=os.environ if env is None else env,
            stdin=stdin,
            stdout=stack.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
        )
        stack.enter_context(process)
        try:
            yield Server(process, log, key, stack)
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
        _, traceback, rest = log.read_text().partition("Traceback (most recent call last)")
        assert not traceback, rest[:6000]
