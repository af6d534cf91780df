import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from moorage.runner.errors import SetupError
from moorage.server import access, agents, flags, spec
from tests.server.conftest import PYTHON, gone
from tests.serving import ANY_PORTS, MOORAGE, serving


def run(*arguments):
    return subprocess.run([*MOORAGE, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def specs():
    return spec.load(None)


def addresses(specs, line, as_agentapi=False):
    parsed = flags.parse(line.split())
    ports = access.ports(parsed, specs, keyed=bool(flags.key(parsed)), as_agentapi=as_agentapi)
    return [(port.host, port.number) for port in ports]


def test_naming_one_port_opens_only_that_one(specs):
    assert addresses(specs, "") == [("127.0.0.1", 3284), ("127.0.0.1", 8083)]
    assert addresses(specs, "-p 1") == [("127.0.0.1", 1)]
    assert addresses(specs, "-l [::1]:2") == [("::1", 2)]
    assert addresses(specs, "", as_agentapi=True) == [("127.0.0.1", 3284)]
    assert addresses(specs, "--host 0.0.0.0 --api-key k") == [("0.0.0.0", 3284), ("0.0.0.0", 8083)]
    assert addresses(specs, "-l :2 --insecure-no-auth") == [("0.0.0.0", 2)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--host 0.0.0.0", "--api-key"),
        ("--listen :8083", "--api-key"),
        ("--listen 8083", "HOST:PORT"),
        ("--api-key=", "empty"),
        ("--api-key-env NO_SUCH_VARIABLE", "unset or empty"),
        ("-a localhost:3284", "no scheme or port"),
        ("-o app.example", "https://"),
        ("--cors-origin ~(", "cannot be read"),
        ("-W 9", "below 10"),
        ("-W 2000", "at most 1,000,000"),
        ("--conversation-ttl 30", "--conversation-ttl"),
        ("--load-state=perhaps", "true or false"),
        ("--prot 1", "--prot"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_bind(specs, line, cause):
    with pytest.raises(SetupError, match=cause):
        addresses(specs, line)


def test_both_tools_habits_parse(monkeypatch):
    parsed = flags.parse(["claude", "--port", "1", "--load-state=false", "-a", "x,y", "--", "--model", "m", "--"])
    assert (parsed.command, parsed.port) == (["claude", "--model", "m", "--"], 1)
    assert (parsed.load_state, parsed.save_state, parsed.allowed_hosts) == (False, None, ["x", "y"])
    team = flags.parse(["Team.YAML", "-a", "root", "--max-request-size", "2MiB", "--request-timeout", "1m30s"])
    assert (team.team, team.agent, team.max_request_size, team.request_timeout) == (True, "root", 2 << 20, 90)
    for name, value in {"PORT": "7", "TERM_WIDTH": "67", "TYPE": "", "SAVE_STATE": "false"}.items():
        monkeypatch.setenv(f"AGENTAPI_{name}", value)
    parsed = flags.parse(["--port", "8", "bash"])
    assert (parsed.port, parsed.term_width, parsed.type, parsed.save_state) == (8, 67, None, False)


def test_a_list_in_a_variable_yields_to_its_flag(specs, monkeypatch):
    monkeypatch.setenv("AGENTAPI_ALLOWED_HOSTS", "a b")
    for line, hosts in (([], ["a", "b"]), (["-a", "c", "-a", "d"], ["c", "d"])):
        assert access.ports(flags.parse(line), specs, keyed=False, as_agentapi=True)[0].guard.hosts == hosts


@pytest.mark.parametrize(("data", "cause"), [(b"A=1\n\n\nB 2\n", ".env:4:"), ("A=1".encode("utf-16"), "not UTF-8")])
def test_a_broken_env_file_is_named(tmp_path, data, cause):
    (tmp_path / ".env").write_bytes(data)
    with pytest.raises(SetupError, match=cause):
        agents.workplace(tmp_path, tmp_path, [tmp_path / ".env"])


def test_version_help_and_the_printed_document():
    assert re.fullmatch(r"moorage \d+\.\d+\.\d+, AgentAPI 0\.12\.2\n", run("--version").stdout)
    assert "--max-agents" in run("server", "--help").stdout
    assert json.loads(run("server", "-P").stdout)["info"]["title"] == "AgentAPI"


def test_a_missing_command_or_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        results = {f"{port}: Address already in use": run("server", "-p", port, "--demo")}
    results["no-such-program"] = run("server", *ANY_PORTS, "--", "no-such-program")
    for cause, result in results.items():
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert cause in result.stderr


@pytest.mark.parametrize("ports", [("-p", 0), ("-l", "127.0.0.1:0")])
def test_a_command_that_exits_before_it_is_ready_stops_the_server(ports):
    result = run("server", *ports, "--", "sh", "-c", "echo no licence; exit 4")
    assert result.returncode == 1
    assert "no licence" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_the_server_and_all_that_it_started(number):
    with serving(*PYTHON) as server, server.events() as events:
        daemon = server.turn("import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True).pid")
        upload = Path(server.api.post("/upload", files={"file": ("a", b"a")}).json()["filePath"])
        server.post("import time; time.sleep(600)")
        server.process.send_signal(number)
        assert "The turn failed" in str(list(events))
        assert server.process.wait(30) == 0
    assert gone(daemon)
    assert not upload.parents[2].exists()


def test_serving_a_terminal_agent_imports_no_other_kind():
    with serving("--demo", program=(sys.executable, "-v", "-m", "moorage"), env=os.environ) as server:
        server.reply("hello")
        imported = set(re.findall(r"^import '(\w+)", server.output, re.MULTILINE))
    assert "connexion" in imported
    assert not imported & {"pydantic", "pydantic_ai", "acp", "mcp", "schemathesis"}
