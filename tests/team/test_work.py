"""Turns: instructions, commands, limits, interrupts, sub-agents and handoffs."""

import asyncio
import datetime

import pytest

from moorage.runner.events import End, Failure, Question, Text, Thought, ToolCall
from moorage.runner.prompts import Prompt
from moorage.runner.team.threads import MAX_DEPTH, MAX_HANDOFFS
from tests.model import Call, Fail, Gate, Stall, Truncated
from tests.serving import eventually
from tests.team.teams import tools

pytestmark = pytest.mark.anyio


async def test_the_model_is_told_what_the_file_adds(team, model, work, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/AGENTS.md").write_text("Personal.")
    (tmp_path / "AGENTS.md").write_bytes(b"\xef\xbb\xbfProject\r\nrules.")
    (tmp_path / "role.md").write_text("From a file.")
    added = {"add_date": True, "add_environment_info": True, "add_prompt_files": ["AGENTS.md", "MISSING.md"]}
    texts = {"instruction": ["Hi ${env.WHO}.", "Two."], "instruction_file": "role.md", "welcome_message": "Welcome!"}
    days = {datetime.date.today()}
    async with team(**texts, **added, toolsets=tools("think", instruction="Think."), env={"WHO": "Ada"}) as talk:
        await talk.turn("hi")
    days.add(datetime.date.today())
    system = model.requests[0].system
    assert talk.greeting.text == "Welcome!"
    assert system.startswith(f"Hi Ada.\n\nTwo.\n\nFrom a file.\n\nWorking directory: {work} (not in a git")
    assert any(system.endswith(f"\n\nProject\nrules.\n\nPersonal.\n\nToday's date: {day}\n\nThink.") for day in days)


@pytest.mark.parametrize(
    ("typed", "heard"),
    [
        ("/fix", "Fix typos."),
        ("/fix in  README", "Fix typos. in  README"),
        ('/greet "Ada L" ${env.OPENAI_API_KEY}', "Greet Ada L, then ${env.OPENAI_API_KEY}."),
        ("/greet", "Greet you, then ."),
        ("/tmp/x is a path", "/tmp/x is a path"),
    ],
)
async def test_a_command_is_a_prompt(team, model, typed, heard):
    commands = [{"fix": "Fix typos."}, {"greet": {"instruction": "Greet ${args[0] || 'you'}, then ${args[1]}."}}]
    async with team(commands=commands) as talk:
        await talk.turn(typed, literal=True)
    assert model.requests[0].text == heard


async def test_history_is_cut_between_turns(team, model):
    model.reply(Call("think", {"thought": "t"})).reply("a").reply("b").reply("c")
    async with team(num_history_items=4, toolsets=tools("think")) as talk:
        for text in ("one", "two", "three"):
            await talk.turn(text)
    assert [[m.text for m in request.messages] for request in model.requests[2:]] == [["two"], ["two", "b", "three"]]


async def test_a_wrong_call_goes_back_to_the_model(team, model):
    model.reply(Call("thnk"), Call("think", '{"thought": '), Call("think", {"thought": 1}), Call("think", {"x": "y"}))
    async with team(toolsets=tools("think")) as talk:
        events = await talk.turn("go")
    expected = ["did you mean 'think'", "not a JSON object", "thought: 1 is not of type", "is a required property"]
    assert all(words in result for words, result in zip(expected, model.requests[1].results, strict=True))
    assert ([call.status for call in events.of(ToolCall)], events[-1]) == (["failed"] * 4, End())


async def test_a_call_in_a_reply_that_was_cut_short_is_not_run(team, model, work):
    model.reply(Call("write_file", {"path": "a", "content": "half"}), Truncated())
    async with team(toolsets=tools("filesystem"), safety="autonomous") as talk:
        assert (await talk.turn("go"))[-1] == End("length")
    assert not (work / "a").exists()


async def test_max_iterations_ends_the_turn_and_says_so(team, model):
    model.default = lambda request: [Call("think", {"thought": str(len(model.requests))})]
    async with team(max_iterations=3, toolsets=tools("think")) as talk:
        events = await talk.turn("go")
    assert (len(model.requests), events[-1], "max_iterations" in events.text) == (3, End("length"), True)


async def test_a_model_in_a_loop_is_stopped(team, model):
    model.default = lambda request: [Call("think", {"thought": "same"})]
    async with team(toolsets=tools("think")) as talk:
        assert "in a loop" in (await talk.turn("go"))[-1].message
    assert len(model.requests) == 6


async def test_an_interrupt_hangs_up_and_keeps_what_was_said(team, model):
    model.reply("Once upon", Gate())
    async with team() as talk:
        talk.transport.send(Prompt("story"))
        await talk.until(Text)
        talk.transport.interrupt()
        assert (await talk.until())[-1] == End("interrupted")
        await asyncio.to_thread(eventually, lambda: model.requests[0].hung_up)
        await talk.turn("go on")
    assert [message.text for message in model.requests[1].messages] == ["story", "Once upon", "go on"]


async def test_an_interrupt_at_once_or_at_a_question_leaves_a_working_agent(team, model):
    async with team(toolsets=tools("shell")) as talk:
        talk.transport.send(Prompt("hi"))
        talk.transport.interrupt()
        assert await talk.until() == [End("interrupted")]
        assert isinstance((await talk.call("shell", cmd="touch a"))[-1], Question)
        talk.transport.interrupt()
        assert (await talk.until())[-1] == End("interrupted")
        assert (await talk.turn("next"))[-1] == End()
    assert "interrupted" in model.requests[-1].results[0]
    assert [message.role for message in model.requests[-1].messages[-3:]] == ["tool", "assistant", "user"]


async def test_a_sub_agent_works_apart_and_its_result_returns(team, model):
    model.reply(Call("transfer_task", {"agent": "poet", "task": "Rhyme.", "expected_output": "Two lines."}))
    model.reply("Roses.").reply("The poet says: roses.")
    poet = {"description": "Writes verse", "instruction": "You rhyme.", "model": "xai/poet"}
    async with team(sub_agents=["poet"], agents={"poet": poet}) as talk:
        events = await talk.turn("a secret")
    first, task, last = model.requests
    assert "- poet: Writes verse" in first.system
    assert (task.model, task.system, task.tools, b"secret" in task.raw) == ("poet", "You rhyme.", [], False)
    assert task.text == "Rhyme.\n\nWhat is expected: Two lines."
    assert (last.results, events.text, events.of(Thought)) == (["Roses."], "The poet says: roses.", [Thought("Roses.")])


async def test_only_a_listed_agent_gets_a_task_and_its_failure_is_a_result(team, model):
    model.reply(*(Call("transfer_task", {"agent": name, "task": "t"}) for name in ("other", "poet"))).reply(Fail(400))
    async with team(sub_agents=["poet"], agents={"poet": {}, "other": {}}) as talk:
        assert (await talk.turn("go"))[-1] == End()
    unlisted, failed = model.requests[-1].results
    assert ("Wrong arguments" in unlisted, "poet failed" in failed) == (True, True)


async def test_tasks_nest_only_so_deep(team, model):
    again = Call("transfer_task", {"agent": "root", "task": "t"})
    model.default = lambda request: request.results or [again]
    async with team(sub_agents=["root"]) as talk:
        assert f"nested {MAX_DEPTH} deep" in (await talk.turn("go")).text
    assert len(model.requests) == 2 * (MAX_DEPTH + 1)


async def test_a_handoff_lasts_unless_its_turn_fails(team, model):
    handoff = Call("handoff", {"agent": "next"})
    model.reply(handoff).reply(Fail(400)).reply(handoff).reply("Mine now.").reply("Still mine.")
    async with team(model="xai/first", handoffs=["next"], agents={"next": {"model": "xai/next"}}) as talk:
        assert isinstance((await talk.turn("one"))[-1], Failure)
        assert [(await talk.turn(text)).text for text in ("one", "two")] == ["Mine now.", "Still mine."]
    assert [request.model for request in model.requests] == ["first", "next", "first", "next", "next"]
    assert model.requests[-1].messages[0].text.startswith("one")


async def test_handoffs_cannot_go_round_for_ever(team, model):
    model.default = lambda request: [Call("handoff", {"agent": "root"})]
    async with team(handoffs=["root"]) as talk:
        assert f"more than {MAX_HANDOFFS} times" in (await talk.turn("go"))[-1].message


async def test_tools_can_be_chosen_deferred_and_routed(team, model):
    toolsets = [*tools("filesystem", tools=["read_file"]), *tools("todo", defer=True, model="xai/fast")]
    model.reply(Call("search_tool", {"query": "STATUS"})).reply(Call("add_tool", {"name": "list_todos"}))
    model.reply(Call("list_todos")).reply(Call("read_file", {"path": "a"}))
    async with team(toolsets=toolsets) as talk:
        await talk.turn("go")
    assert model.requests[0].tools == ["read_file", "search_tool", "add_tool"]
    assert model.requests[1].results == ["update_todos: Change the status of tasks."]
    assert "list_todos" in model.requests[2].tools
    assert [request.model for request in model.requests[2:]] == ["gpt-4o", "fast", "gpt-4o"]


async def test_a_readonly_agent_has_only_tools_that_read(team, model):
    shared = {"toolsets": {"files": {"type": "filesystem", "tools": ["read_file", "write_file"]}}}
    async with team(readonly=True, use_toolsets=["files"], top=shared) as talk:
        await talk.turn("go")
    assert model.requests[0].tools == ["read_file"]


async def test_an_interrupt_is_heard_at_every_step_of_a_models_call(team, model):
    model.default = lambda request: [Stall(600)]
    async with team() as talk:
        for steps in [*range(40)] * 3:
            talk.transport.send(Prompt("go"))
            for _ in range(steps):
                await asyncio.sleep(0)
            talk.transport.interrupt()
            assert (await talk.until(patience=20))[-1] == End("interrupted")
