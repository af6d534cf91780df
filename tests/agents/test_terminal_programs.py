"""Everyday programs, under the general rules alone."""

import shutil
import sys

import pytest

from tests.serving import serving

PROGRAMS = {
    "python": (
        [sys.executable, "-i"],
        [("x = 6", ""), ("x * 7", "42"), ("import time; time.sleep(2.5); print('late')", "late")],
    ),
    "bash": (
        ["bash", "--norc"],
        [
            ("cd /; PS1='\\w $ '", ""),
            ("cat <<END\n\ta\nEND", "        a"),
            ("printf open", "open"),
            ("printf '/ $ '; sleep 2.5; echo late", "/ $ late"),
            (f"echo {'x' * 100_000} | wc -c", "100001"),
            ("head -1", ""),
            ("heard", "heard"),
            ("seq 5000 | tail -n +1", "\n".join(map(str, range(1, 5001)))),
        ],
    ),
    "sqlite3": (
        ["sqlite3"],
        [("select 6 * 7;", "42"), ("select\n'two lines';", "two lines"), (".shell sleep 2.5", "")],
    ),
    "node": (
        ["node"],
        [
            ("function f() {\nreturn 42 }\nf()", "undefined\n42"),
            ("await new Promise(done => setTimeout(done, 2500, 'late'))", "'late'"),
        ],
    ),
    "bc": (["bc", "-q"], [("x = 6", ""), ("x * 7\nx", "42\n6")]),
    "gdb": (["gdb", "-q", "-nx"], [("p 6 * 7", "$1 = 42"), ("shell sleep 2.5; echo late", "late")]),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(tmp_path, name):
    command, turns = PROGRAMS[name]
    if not shutil.which(command[0]):
        pytest.skip(f"{name} is not installed")
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    with serving("--", shutil.which(command[0]), *command[1:], env=environment) as server:
        assert [(prompt, server.turn(prompt)) for prompt, _ in turns] == turns
        if name == "gdb":
            assert "Make breakpoint pending" in server.turn("break nowhere")
            assert server.turn("yes") == "Breakpoint 1 (nowhere) pending."
