"""What docs/conformance.md says of AgentAPI itself. MOORAGE_AGENTAPI names its program."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from moorage.conformance.cli import main
from tests.agents.offline import is_offline
from tests.serving import eventually

pytestmark = [
    pytest.mark.skipif(not (os.environ.get("MOORAGE_AGENTAPI") and is_offline()), reason="needs AgentAPI, offline"),
    pytest.mark.timeout(600),
]
ADDRESS = ("127.0.0.1", 3284)


def listening():
    with socket.socket() as probe:
        return probe.connect_ex(ADDRESS) == 0


@pytest.fixture
def conform(tmp_path, capsys):
    program = (sys.executable, "-IS", Path(__file__).with_name("line_agent.py"))
    command = (os.environ["MOORAGE_AGENTAPI"], "server", "--type", "custom", "--", *program)
    variables = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.defpath}

    def run(*flags):
        code = main(["--agentapi", "{}:{}".format(*ADDRESS), "--seed", "1", "--timeout", "30", *flags])
        report = capsys.readouterr().out
        with capsys.disabled():
            print(report)
        return code, report

    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdin=subprocess.DEVNULL) as process:
        try:
            eventually(listening)
            yield run
        finally:
            process.terminate()


def test_a_default_run(conform):
    code, report = conform()
    assert code == 1
    assert "`stable`, and then the last message went from 'Working." in report
    assert "after this message, `stable` within 30 s" in report
    assert "QUERY returned 405 without required `Allow` header" in report
    assert not [line for line in report.splitlines() if line.startswith("FAILED") and "fixture:" in line]


def test_random_prompts(conform):
    _, report = conform("--unsafe", "--only", "POST /message fuzz")
    assert "came:     500" in report
