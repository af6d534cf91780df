"""AgentAPI's files, signals and name."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.server.conftest import ACP, PYTHON
from tests.serving import MOORAGE, eventually, serving


def test_a_restart_brings_the_transcript_back_and_sends_no_second_initial_prompt(tmp_path):
    state, pid = tmp_path / "new" / "state.json", tmp_path / "pid"
    flags = ("-s", state, "--pid-file", pid, "-I", "say first", *ACP)
    with serving(*flags) as server:
        assert server.settle() == "first"
        assert int(pid.read_text()) == server.process.pid
        rival = subprocess.run([*MOORAGE, "server", "-p", "0", "--pid-file", pid, "--demo"], capture_output=True)
        assert b"which is running" in rival.stderr
        server.process.send_signal(signal.SIGUSR1)
        eventually(state.exists)
        assert json.loads(state.read_text())["initial_prompt_sent"] is True
        server.turn("say second")
        before = server.messages()
    assert not pid.exists()
    with serving(*flags) as server:
        server.settle()
        assert server.messages() == before
        assert server.turn("prompt") == "prompt"
        assert server.turn("recall", "another") == "[]"
    with serving("-s", state, "--save-state=false", "-I", "say different", *ACP) as server:
        assert server.settle() == "different"
    assert [message["id"] for message in json.loads(state.read_text())["messages"]] == list(range(7))


def test_a_damaged_state_file_is_reported_and_left(tmp_path):
    state = tmp_path / "state.json"
    state.write_text('{"version": 1, "messages": [')
    result = subprocess.run([*MOORAGE, "server", "-p", "0", "-s", state, "--demo"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.partition(": ")[0]) == (1, str(state))
    assert state.read_text() == '{"version": 1, "messages": ['


def test_as_agentapi_it_opens_one_port_reads_a_piped_prompt_late_and_exits_with_its_agent(tmp_path):
    link = tmp_path / "agentapi"
    link.symlink_to(Path(sys.executable).with_name("moorage"))
    environment = os.environ | {"AGENTAPI_PORT": "0"}
    with serving(*PYTHON, program=[link], ports=(), env=environment, stdin=subprocess.PIPE) as server:
        assert server.chat is None
        assert server.turn("x = 6") == ""
        server.process.stdin.write(b"x * 7\r\n")
        server.process.stdin.close()
        eventually(lambda: server.messages()[-1]["content"] == "42")
        server.settle()
        server.post("exit(3)")
        assert server.process.wait(30) == 1
        assert "code 3" in server.output
