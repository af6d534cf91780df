"""todo, memory and user_prompt."""

import contextlib
import json
import sqlite3

import pytest

from moorage.runner.events import Option, Question
from tests.model import Call
from tests.team.teams import tools

pytestmark = pytest.mark.anyio


async def test_todos_are_kept_for_the_conversation(team):
    async with team(toolsets=tools("todo")) as talk:
        await talk.call("create_todos", descriptions=["a", "b"])
        await talk.call("update_todos", updates=[{"id": "todo_2", "status": "completed"}])
        assert "no task x" in await talk.call("update_todos", updates=[{"id": "x", "status": "pending"}])
        assert await talk.call("list_todos") == "todo_1 [pending] a\ntodo_2 [completed] b"


@pytest.mark.parametrize(("shared", "seen"), [(True, "todo_1 [pending] a"), (False, "The list is empty.")])
async def test_a_shared_list_is_seen_by_the_other_agents(team, model, shared, seen):
    model.reply(Call("create_todo", {"description": "a"}), Call("handoff", {"agent": "b"})).reply(Call("list_todos"))
    todo = tools("todo", shared=shared)
    async with team(toolsets=todo, handoffs=["b"], agents={"b": {"toolsets": todo}}) as talk:
        await talk.turn("go")
    assert model.requests[-1].results[-1] == seen


async def test_memories_outlast_a_conversation(team, tmp_path):
    async with team(toolsets=tools("memory"), safety="autonomous") as talk:
        assert await talk.call("get_memories") == "[]"
        await talk.call("add_memory", memory="Likes green tea", category="Taste")
        await talk.call("add_memory", memory="Lives in Oslo")
    assert (tmp_path / "home/.cagent/memory/team/memory.db").exists()
    async with team(toolsets=tools("memory"), safety="autonomous") as talk:
        (tea,) = json.loads(await talk.call("search_memories", query="TEA likes"))
        await talk.call("update_memory", id=tea["id"], memory="Likes coffee")
        assert "coffee" in await talk.call("search_memories", category="taste")
        await talk.call("delete_memory", id=tea["id"])
        assert "There is no memory" in await talk.call("delete_memory", id=tea["id"])
        assert [row["memory"] for row in json.loads(await talk.call("get_memories"))] == ["Lives in Oslo"]


async def test_an_older_database_is_read(team, work):
    with contextlib.closing(sqlite3.connect(work / "old.db")) as database, database:
        database.execute("CREATE TABLE memories (id TEXT PRIMARY KEY, created_at TEXT, memory TEXT)")
        database.execute("INSERT INTO memories VALUES ('1', '', 'From before')")
    async with team(toolsets=tools("memory", path="./old.db")) as talk:
        assert "From before" in await talk.call("get_memories")


async def test_the_user_is_asked_for_text(team):
    async with team(toolsets=tools("user_prompt")) as talk:
        assert (await talk.call("user_prompt", message="Name?"))[-1] == Question("Name?", kind="input")
        assert await talk.answer("Ada") == "Ada"
        await talk.call("user_prompt", message="Name?")
        assert "no answer" in await talk.answer("deny")
        assert "simpler" in await talk.call("user_prompt", message="?", schema={"properties": {"a": 1}})


async def test_a_form_is_asked_field_by_field(team):
    fields = {"size": {"enum": ["S", "L"]}, "count": {"type": "integer", "minimum": 1}, "gift": {"type": "boolean"}}
    schema = {"type": "object", "properties": fields, "required": ["size", "count"]}
    async with team(toolsets=tools("user_prompt")) as talk:
        assert (await talk.call("user_prompt", message="Order", schema=schema))[-1].options == (
            Option("S"),
            Option("L"),
        )
        await talk.answer(Option("L"))
        assert "minimum" in (await talk.answer("0"))[-1].detail
        await talk.answer("2")
        assert json.loads(await talk.answer(Option("Skip"))) == {"size": "L", "count": 2}
