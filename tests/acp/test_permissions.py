import json

import pytest

from moorage.runner.acp.permissions import MOST_WAITING
from moorage.runner.events import End, Exit, Option, Question, Ready, Withdrawn

pytestmark = pytest.mark.anyio


def option(question, decision):
    [found] = [option for option in question.options if option.decision == decision]
    return found


def raw_request(id, **call):
    params = {"toolCall": call, "options": [{"optionId": "y", "name": "Yes", "kind": "allow_once"}]}
    return f"raw {json.dumps({'id': id, 'method': 'session/request_permission', 'params': params})}"


async def test_only_the_options_for_this_once_carry_a_decision(agent):
    options = (
        Option("Allow always"),
        Option("Allow once", "allow"),
        Option("Reject always"),
        Option("Reject once", "deny"),
    )
    assert await agent.turn("ask rm x") == [Question("rm x", options, "rm x")]


@pytest.mark.parametrize(("index", "outcome"), [(0, "always"), (1, "allowed"), (3, "denied")])
async def test_an_answer_selects_its_id_and_the_turn_goes_on(agent, index, outcome):
    [question] = await agent.turn("ask rm x; say .")
    agent.transport.answer(question.options[index])
    events = await agent.until()
    assert (events.text, events[-1]) == (f"{outcome}.", End())


async def test_a_denial_that_no_option_fits_cancels(launch):
    agent = await launch("--kinds", "allow_once,reject_always")
    await agent.turn("ask rm x")
    agent.transport.answer("deny")
    assert (await agent.until()).text == "cancelled"


async def test_a_turn_that_the_agent_ends_for_a_denial_was_not_interrupted(agent):
    [question] = await agent.turn("ask rm x; stop cancelled")
    agent.transport.answer(option(question, "deny"))
    assert (await agent.until())[-1] == End()


async def test_requests_made_at_once_are_asked_one_by_one(agent):
    events = await agent.turn("ask a,b,c")
    for title, decision in [("a", "allow"), ("b", "deny"), ("c", "allow")]:
        [question] = events
        assert question.title == title
        agent.transport.answer(option(question, decision))
        events = await agent.until()
    assert events.text == "allowed denied allowed"


async def test_an_interrupt_cancels_every_request(agent):
    await agent.turn("ask " + ",".join("x" * (MOST_WAITING + 5)))
    agent.transport.interrupt()
    events = await agent.until()
    assert (events.text.split(), events[-1]) == (["cancelled"] * (MOST_WAITING + 5), End("interrupted"))
    assert (await agent.turn("say next")).text == "next"


async def test_the_agent_can_take_a_request_back(agent, tmp_path):
    take_back = 'raw {"method": "$/cancel_request", "params": {"requestId": "one"}}'
    steps = [
        raw_request("one", title="a"),
        raw_request("two", title="b"),
        f"wait {tmp_path}/go",
        take_back,
        "stall 600",
    ]
    assert (await agent.turn(";".join(steps)))[-1].title == "a"
    (tmp_path / "go").touch()
    withdrawn, question = await agent.until()
    assert (withdrawn, question.title) == (Withdrawn(), "b")


async def test_a_question_shows_what_the_call_said_of_itself_before(agent):
    diff = {"type": "diff", "path": "/a.py", "oldText": "a\nb\nc\n", "newText": "a\nB\nc\n"}
    call = {"sessionUpdate": "tool_call", "toolCallId": "t", "title": "Edit a.py", "content": [diff]}
    question = (await agent.turn(f"update {json.dumps(call)}; {raw_request('r', toolCallId='t')}; stall 600"))[-1]
    assert (question.title, question.detail) == ("Edit a.py", "/a.py\n-b\n+B")


@pytest.mark.parametrize(
    ("call", "detail"),
    [
        ({"rawInput": {"command": "git", "args": ["push"], "description": "Look"}}, 'git\n{"args": ["push"]}'),
        ({"rawInput": {"url": "/é"}}, '{"url": "/é"}'),
        ({"kind": "execute", "title": "true" + " " * 600 + "&& rm x"}, "true" + " " * 600 + "&& rm x"),
    ],
    ids=["command", "arguments", "title"],
)
async def test_a_question_shows_all_that_would_be_done(agent, call, detail):
    assert (await agent.turn(f"{raw_request('r', **call)}; stall 600"))[-1].detail == detail


@pytest.mark.parametrize("flags", [(), ("--config",)])
@pytest.mark.parametrize(("safety", "mode"), [("strict", "ask"), ("restricted", "ask"), ("balanced", "auto")])
async def test_careful_modes_put_the_agent_in_its_asking_mode(launch, tmp_path, flags, safety, mode):
    flags = "--modes", "auto,ask", "--store", tmp_path, *flags
    said = await (await launch(*flags, safety=safety)).turn("mode")
    resumed = await launch(*flags, safety=safety, session=said[-2].id)
    assert (said.text, resumed.first, (await resumed.turn("mode")).text) == (mode, Ready(True), mode)


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ((), {}, "offers no mode 'ask'"),
        (("--modes", "auto,yolo"), {}, "offers no mode 'ask'"),
        (("--name", "OpenCode"), {}, "no such mode"),
        (("--name", "Copilot", "--allow-all-tools"), {}, "--allow-all-tools keeps"),
        (("--name", "Copilot"), {"COPILOT_ALLOW_ALL": "true"}, "COPILOT_ALLOW_ALL=true keeps"),
    ],
)
async def test_an_agent_that_cannot_be_made_to_ask_never_gets_ready(launch, flags, variables, cause):
    refusal = (await launch(*flags, safety="strict", environment=variables)).first
    assert isinstance(refusal, Exit)
    assert "--safety strict" in refusal.message
    assert cause in refusal.message
