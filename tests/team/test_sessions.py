"""What a conversation keeps when its agent is started again, and when a turn fails or outgrows its model."""

import pytest

from moorage.runner.events import End, Failure, Session, Thought
from moorage.runner.prompts import Said
from moorage.runner.team.agent import TeamAgent
from moorage.runner.team.sessions import MAX_KEPT
from tests.driving import driving, workplace
from tests.model import Call, Fail, ScriptedModel
from tests.serving import serving
from tests.team.teams import environment, tools, write

TOO_LONG = Fail(400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.")


def test_eviction_and_a_restart_lose_no_call_handoff_task_or_tool(tmp_path, work):
    (work / "a").write_text("kelp")
    clerk = {"model": "anthropic/claude-haiku-4-5", "toolsets": [*tools("todo"), *tools("filesystem", defer=True)]}
    path = write(tmp_path, handoffs=["clerk"], agents={"clerk": clerk})
    with ScriptedModel() as model:

        def check(server):
            model.reply(Call("list_todos")).reply("Listed.")
            assert server.turn("again", "kept") == "Listed."
            request = model.requests[-1]
            assert (request.dialect, "read_file" in request.tools) == ("anthropic", True)
            assert (request.results[3], request.results[-1]) == ("kelp", "todo_1 [pending] wash")
            said = [message.text for message in request.messages if message.text]
            assert (said[:3], said[7:9]) == (["one", "First.", "two"], ["Second.", "again"])

        arguments = (path, "--db", tmp_path / "db", "--max-agents", 2)
        with serving(*arguments, cwd=work, env=environment(model, tmp_path)) as server:
            model.reply("First.").reply(Call("handoff", {"agent": "clerk"}))
            model.reply(Call("create_todo", {"description": "wash"}), Call("add_tool", {"name": "read_file"}))
            model.reply(Call("read_file", {"path": "a"})).reply("Second.")
            server.settle()
            for text, name in (("one", "kept"), ("two", "kept"), ("Takes its berth.", "other")):
                server.turn(text, name)
            check(server)
        with serving(*arguments, cwd=work, env=environment(model, tmp_path)) as server:
            check(server)
            model.reply(Fail(400))
            assert server.complete("go wrong", name="kept").status_code == 500
            model.reply(Call("list_todos")).reply("Listed.")
            assert server.reply("go on", name="kept") == "Listed."
            assert (model.requests[-1].results[3], model.requests[-1].results[-1]) == ("kelp", "todo_1 [pending] wash")


@pytest.mark.anyio
async def test_a_session_is_bounded_and_serves_only_its_own_history(team, model, work, tmp_path):
    async with team(toolsets=tools("filesystem")) as talk:
        assert not (await talk.turn("plain")).of(Session)
        for name in "abcd":
            (work / name).write_text(name * 90_000)
            model.reply(Call("read_file", {"path": name}))
            (session,) = (await talk.turn(name)).of(Session)
    assert len(session.id) <= MAX_KEPT

    async def results(id, *prompts):
        agent = TeamAgent(tmp_path / "team.yaml", workplace(tmp_path, environment=environment(model, tmp_path)))
        history = [said for text in prompts for said in (Said("user", text), Said("assistant", "ok"))]
        async with driving(agent, session=id) as talk:
            await talk.until()
            assert (await talk.turn("go", history=history))[-1] == End()
        return [result[0] for result in model.requests[-1].results]

    assert await results(session.id, "plain", *"abcd") == ["c", "d"]
    assert await results(session.id, "plain", *"abdc") == []
    assert await results("the-id-of-another-agent", "plain", *"abcd") == []


@pytest.mark.anyio
async def test_a_failed_turn_leaves_the_names_of_its_calls_and_no_result(team, model):
    model.reply(Call("write_file", {"path": "a", "content": "x"})).reply(Fail(400))
    async with team(toolsets=tools("filesystem"), safety="autonomous") as talk:
        assert isinstance((await talk.turn("Write it."))[-1], Failure)
        await talk.turn("Go on.")
    first = model.requests[-1].messages[0].text
    assert (first.startswith("Write it."), 'write_file {"path":"a"' in first) == (True, True)
    assert model.requests[-1].results == []


@pytest.mark.anyio
async def test_results_are_cut_oldest_first_until_they_fit(team, model, work):
    for name in "abc":
        (work / name).write_text(name * 40_000)
    model.reply(*(Call("read_file", {"path": name}) for name in "abc"))
    model.default = lambda request: [TOO_LONG if len(request.raw) > 40_000 else "Read."]
    async with team(toolsets=tools("filesystem"), fallback={"retries": -1}) as talk:
        events = await talk.turn("go")
        assert (events.text, "were cut" in events.of(Thought)[0].text) == ("Read.", True)
        fitted = model.requests[-1].results
        assert [(len(text) > 25_000, "was cut" in text) for text in fitted] == [(False, True)] * 2 + [(True, True)]
        assert "Start a new conversation" in (await talk.turn("x" * 50_000))[-1].message
        await talk.turn("go on")
    assert model.requests[-1].results == fitted
