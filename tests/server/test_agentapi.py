import hashlib
import stat
from pathlib import Path

import pytest

from tests.serving import eventually, named


def test_a_program_keeps_its_state_between_turns(python, name):
    assert python.turn("x = 6", name) == ""
    assert python.turn("x * 7", name) == "42"
    assert [(m["id"], m["role"]) for m in python.messages(name)] == list(enumerate(["agent", *["user", "agent"] * 2]))
    status = python.api.get("/status", headers=named(name)).json()
    assert status == {"status": "stable", "agent_type": "custom", "transport": "pty"}


def test_message_0_is_the_greeting(demo):
    demo.settle()
    assert demo.messages()[0]["content"].startswith("This is moorage's demo agent.")


def test_a_silent_turn_is_running_and_refuses_another(acp, name, tmp_path):
    assert acp.post(f"wait {tmp_path}/go; say done", name).json() == {"ok": True}
    assert acp.status(name) == "running"
    assert acp.post("say other", name).status_code == 409
    (tmp_path / "go").touch()
    assert acp.settle(name) == "done"
    assert len(acp.messages(name)) == 3


def test_raw_keys_reach_the_terminal_and_are_not_logged(python, name):
    python.turn("x = 1", name)
    assert python.post("x = 2\r", name, type="raw").status_code == 200
    with python.events("/internal/screen", name) as screens:
        next(screen for _, screen in screens if screen["screen"].rstrip().endswith("x = 2\n>>>"))
    python.settle(name)
    assert python.turn("x", name) == "2"
    assert [m["content"] for m in python.messages(name) if m["role"] == "user"] == ["x = 1", "x"]


def test_an_agent_with_no_terminal_refuses_keys_and_has_no_screen(acp, name):
    assert acp.post("x", name, type="raw").status_code == 400
    assert acp.api.get("/internal/screen").status_code == 400
    assert acp.api.get("/status", headers=named(name)).status_code == 404


def test_a_death_fails_the_turn_and_the_next_message_starts_the_program_empty(python, name):
    python.turn("x = 6", name)
    last = python.turn("print('last words'); exit(3)", name)
    assert "last words" in last
    assert "code 3" in last
    assert "NameError" in python.turn("x", name)
    assert any("remembers nothing" in message["content"] for message in python.messages(name))


def test_an_agent_that_died_is_told_the_history_without_the_failed_turn(acp, name):
    acp.turn("say one", name)
    assert "code 7" in acp.turn("exit 7", name)
    heard = acp.turn("prompt", name)
    assert "<user>\nsay one\n</user>\n<assistant>\none\n</assistant>" in heard
    assert "exit 7" not in heard


@pytest.mark.parametrize("given", ["notes.txt", "../../notes.txt", "/etc/notes.txt", "C:\\Users\\me\\notes.txt"])
def test_an_upload_lands_under_its_hash_and_base_name(acp, given):
    path = Path(acp.api.post("/upload", files={"file": (given, b"\xffdata")}).json()["filePath"])
    assert path.parts[-2:] == (hashlib.sha256(b"\xffdata").hexdigest()[:16], "notes.txt")
    assert path.read_bytes() == b"\xffdata"
    assert stat.S_IMODE(path.parents[2].stat().st_mode) == 0o700


@pytest.mark.parametrize(("size", "status"), [(0, 200), (10 << 20, 200), ((10 << 20) + 1, 400)])
def test_an_upload_is_at_most_10_mib(acp, size, status):
    assert acp.api.post("/upload", files={"file": ("a.bin", bytes(size))}).status_code == status


def test_the_terminal_stream_sends_all_rows_and_then_changes(demo, name):
    demo.turn("one", name)
    with demo.events("/terminal", name) as frames:
        _, first = next(frames)
        assert [row["index"] for row in first["rows"]] == list(range(first["height"]))
        assert any("\x1b[" in row["text"] and "demo>" in row["text"] for row in first["rows"])
        demo.post("z", name, type="raw")
        _, second = next(frames)
    assert [row["index"] for row in second["rows"]] == [first["height"] - 1]
    assert second["cursor"] == first["cursor"] | {"column": first["cursor"]["column"] + 1}


def test_metrics_count_turns_and_name_nobody(acp, name):
    def read(series):
        lines = acp.api.get("/metrics").text.splitlines()
        assert not any(name in line for line in lines)
        return float(next(line for line in lines if line.startswith(series + " ")).split()[-1])

    series = ['moorage_turns_total{outcome="failed"}', 'moorage_tokens_total{kind="prompt"}']
    before = [read(each) for each in series]
    acp.turn("say a; usage 7 3", name)
    acp.turn("error no", name)
    assert [read(each) for each in series] == [before[0] + 1, before[1] + 7]
    eventually(lambda: read("moorage_subscribers") == 0)
    with acp.events(name=name):
        assert read("moorage_subscribers") == 1
    assert read("moorage_agents") >= 2
    assert read("moorage_first_text_seconds_count") >= 1
