"""cyberian, which scripts agents through AgentAPI, unchanged."""

import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from moorage.runner.terminal import demo
from tests.clients.install import run
from tests.serving import eventually, serving

pytestmark = pytest.mark.timeout(600)

WORKFLOW = """\
name: two steps
subtasks:
  first: {instructions: Sow the seeds.}
  second: {instructions: Pick the fruit.}
"""


@pytest.fixture
def cyberian(python, tmp_path):
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    return lambda port, *arguments: run(python / "cyberian", *arguments, "--port", str(port), env=env, cwd=tmp_path)


def ask(cyberian, port, prompt):
    return cyberian(port, "message", prompt, "--sync", "--poll-interval", "0.01")


def test_it_takes_the_first_stable_as_the_end_and_is_right(cyberian, tmp_path):
    (tmp_path / "workflow.yaml").write_text(WORKFLOW)
    with serving("--demo") as server:
        port = server.api.base_url.port
        assert ask(cyberian, port, "wait 2.5") == "Waited 2.5 s.\n"
        assert json.loads(cyberian(port, "status"))["status"] == "stable"
        cyberian(port, "workflow", "run", "workflow.yaml", "--poll-interval", "0.01")
        messages = json.loads(cyberian(port, "messages"))["messages"]
    assert [message["role"] for message in messages] == ["agent", *["user", "agent"] * 3]
    assert "Sow the seeds." in messages[3]["content"]
    assert "Pick the fruit." in messages[5]["content"]
    assert messages[6]["content"].startswith("You said: ")


@pytest.fixture
def port():
    """Bound but not listening, it is kept from whoever asks for any port, while a server can still name it."""
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def answers(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/status", trust_env=False).status_code == 200
    except httpx.TransportError:
        return False


def test_it_starts_moorage_through_a_link_named_agentapi(cyberian, python, port, tmp_path):
    (tmp_path / "agentapi").symlink_to(Path(sys.executable).with_name("moorage"))
    agent = tmp_path / "agent"
    agent.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, demo.__file__])}\n")
    agent.chmod(0o700)

    # The server outlives cyberian and keeps its output open, so that must not be a pipe.
    log = tmp_path / "log"
    with log.open("w") as output:
        subprocess.run(
            [python / "cyberian", "server", "start", "agent", "--port", str(port)],
            env={"HOME": str(tmp_path), "PATH": f"{tmp_path}:/usr/bin:/bin"},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=True,
        )
    server = psutil.Process(int(re.search(r"PID: (\d+)", log.read_text())[1]))
    try:
        eventually(lambda: answers(port))
        assert ask(cyberian, port, "hello") == "You said: hello\n"
        assert [each.laddr.port for each in server.net_connections() if each.status == psutil.CONN_LISTEN] == [port]
    finally:
        server.terminate()
    eventually(lambda: not answers(port))
