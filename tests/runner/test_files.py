"""The two files that a server keeps: the database and AgentAPI's state file."""

import contextlib
import json
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner import statefile
from moorage.runner.errors import SetupError
from moorage.runner.events import ToolCall
from moorage.runner.history import Context
from moorage.runner.log import Message
from moorage.runner.prompts import Image, Said
from moorage.runner.rope import Rope
from moorage.runner.store import FORMAT, Store

TIME = "2026-03-01T10:00:00.123456789+01:00"
STATE = {
    "version": 1,
    "messages": [{"id": 0, "message": "é\nb", "role": "agent", "time": TIME}],
    "initial_prompt": "go",
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*STATE, "role", "time"]), inner),
    max_leaves=6,
)


def stored(path):
    context = Context("m", "be\0brief", [Said("user", "a", (Image("image/png", b"\xff"),))], "s", True, b"print")
    tools = {"1": ToolCall("1", "Read", "done", "x" * 50_000)}
    message = Message(0, "agent", Rope("text\0"), TIME, False, "view", "note", Rope("thought"), tools, "length")
    with contextlib.closing(Store(path)) as store:
        store.save("a'b", context, [message])
    return context, message


def test_everything_stored_comes_back(tmp_path):
    context, message = stored(tmp_path / "db")
    with contextlib.closing(Store(tmp_path / "db")) as store:
        loaded, (again,) = store.load("a'b")
        assert store.load("other") is None
    assert loaded == context
    assert all(str(getattr(again, field)) == str(getattr(message, field)) for field in Message.__slots__)


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: execute(path, f"PRAGMA user_version = {FORMAT + 1}"), "upgrade moorage"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "not a moorage database"),
        (lambda path: path.write_text("notes, not a database"), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "malformed|damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20_000] + b"\xff" * 20_000), "malformed|damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_refused_and_left(tmp_path, harm, cause):
    path = tmp_path / "db"
    stored(path)
    harm(path)
    before = path.read_bytes()
    with pytest.raises(SetupError, match=cause):
        Store(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_state_file_survives_a_round_trip_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "state.json"
    path.write_text(f"\n{json.dumps(STATE, indent=1, ensure_ascii=False)}\n\n", encoding, newline=newline)
    statefile.write(path, statefile.read(path))
    assert json.loads(path.read_text()) == STATE | {"initial_prompt_sent": False}
    assert list(tmp_path.iterdir()) == [path]


@given(
    st.binary(max_size=20)
    | JSON.map(lambda value: json.dumps(value).encode())
    | JSON.map(lambda value: json.dumps(STATE | {"messages": value}).encode())
)
def test_any_state_file_is_read_or_refused_by_name(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "state.json"
    path.write_bytes(data)
    try:
        assert statefile.read(path).messages == []
    except SetupError as error:
        assert str(error).startswith(f"{path}: ")
