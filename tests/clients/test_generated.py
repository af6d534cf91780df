"""The commands and programs of docs/sdks.md, run as they stand against the demo."""

import os
import re
import shutil

import pytest

from tests.clients import install
from tests.clients.conftest import KEY
from tests.clients.install import HERE, run
from tests.serving import serving

pytestmark = pytest.mark.timeout(600)

PAGE = (HERE.parents[1] / "docs/sdks.md").read_text()
# What generators fall back on where a document gives them no name.
CLUMSY = re.compile(r"Type\d|LessThan|ServerUrlHttp|(?:Content|Stop)\d|([A-Z][a-z]+)\1(?![a-z])")


def blocks(heading):
    """The installing commands, the generating ones, the program, and the commands that check and run it."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^```\w+\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)


def served_address(client):
    [server] = client.get("/openapi.json").json()["servers"]
    return server["url"]


def follow(heading, program, programs, folder):
    """Do as the section says, with the pinned tools in place of its first block."""
    _, generate, source, check_and_run = blocks(heading)
    with serving("--demo", key=KEY) as server:
        env = os.environ | {"AGENTAPI": served_address(server.api), "CHAT": served_address(server.chat), "KEY": KEY}
        env["PATH"] = f"{programs}:{env['PATH']}"
        run("bash", "-ec", generate, cwd=folder, env=env)
        (folder / program).write_text(source)
        output = run("bash", "-ec", check_and_run, cwd=folder, env=env)
        assert [message["content"] for message in server.messages()[1:]] == ["hello", "You said: hello"]
    assert "You said: hello\nYou said: hi\n1\n2\n3" in output


def assert_names_read_well(folder, files, declaration, expected):
    names = {name for file in folder.glob(files) for name in re.findall(declaration, file.read_text(), re.MULTILINE)}
    assert set(expected.split()) <= names
    assert not sorted(filter(CLUMSY.search, names))


def test_python(python, tmp_path):
    follow("Python", "main.py", python, tmp_path)
    assert_names_read_well(tmp_path, "*/models/*.py", r"^class (\w+)", "Decision FinishReason StreamOptions")


def test_typescript(node_modules, tmp_path):
    (tmp_path / "node_modules").symlink_to(node_modules)
    follow("TypeScript", "main.mts", node_modules / ".bin", tmp_path)
    assert_names_read_well(tmp_path, "*/*.gen.ts", r"^export \w+ (\w+)", "interruptTurn decideApproval listModels")


def test_go(tmp_path):
    for name in ("go.mod", "go.sum"):
        shutil.copy(HERE / "go" / name, tmp_path)
    follow("Go", "main.go", install.installed(install.go), tmp_path)
    declaration = r"^(?:type |const |\t)([A-Z]\w+) "
    assert_names_read_well(tmp_path, "*/client.go", declaration, "Decision FinishReason ServerUrlThisServer")
