"""Mixed teams, with the scripted ACP agent as the other program."""

import psutil
import pytest

from moorage.runner.events import End, Failure, Option, Thought
from tests.acp import SCRIPTED
from tests.model import Call
from tests.team.teams import KEY, alive

pytestmark = pytest.mark.anyio

HARNESS = {"harness": {"command": list(SCRIPTED), "acp": True}}
MIXED = {"sub_agents": ["coder"], "agents": {"coder": HARNESS}}


async def test_each_task_gets_a_program_of_its_own(team):
    async with team(**MIXED) as talk:
        assert not alive(await talk.call("transfer_task", agent="coder", task="pid"))
        assert await talk.call("transfer_task", agent="coder", task="recall") == "[]"
        assert "coder failed" in await talk.call("transfer_task", agent="coder", task="exit 3")


@pytest.mark.parametrize(
    ("decision", "outcome"), [("allow", "allowed"), ("deny", "denied\n[The user denied: touch x]")]
)
async def test_a_person_can_say_no_to_the_program(team, decision, outcome):
    async with team(**MIXED) as talk:
        question = (await talk.call("transfer_task", agent="coder", task="ask touch x"))[-1]
        assert question.title == "coder: touch x"
        assert await talk.answer(next(option for option in question.options if option.decision == decision)) == outcome


async def test_the_safety_mode_answers_for_the_person(team):
    async with team(**MIXED, safety="autonomous") as talk:
        assert await talk.call("transfer_task", agent="coder", task="ask touch x") == "allowed"


async def test_an_interrupt_ends_the_program_and_its_children(team, model):
    model.reply(Call("transfer_task", {"agent": "coder", "task": "daemon; ask x"}))
    async with team(**MIXED) as talk:
        daemon = (await talk.turn("go")).of(Thought)[0].text
        talk.transport.interrupt()
        assert (await talk.until())[-1] == End("interrupted")
        talk.transport.answer(Option("too late", "allow"))
        assert not alive(daemon)


async def test_after_a_handoff_the_program_hears_the_history_once_and_no_failed_turn(team, model):
    model.reply("Noted.").reply(Call("handoff", {"agent": "coder"}))
    async with team(handoffs=["coder"], agents={"coder": {**HARNESS, "instruction": "Write Go."}}) as talk:
        await talk.turn("the word is kelp")
        heard = (await talk.turn("prompt")).text
        assert all(words in heard for words in ("Write Go.", "the word is kelp", "Noted."))
        assert (await talk.turn("prompt")).text == "prompt"
        assert isinstance((await talk.turn("error broken"))[-1], Failure)
        heard = (await talk.turn("prompt")).text
        assert ("kelp" in heard, "broken" in heard) == (True, False)
        pid = (await talk.turn("pid")).text
    assert not alive(pid)


@pytest.mark.parametrize(
    ("harness", "keys"),
    [
        ({}, []),
        ({"env": {"PASSED": "$XAI_API_KEY"}}, ["PASSED"]),
        ({"type": "claude-code"}, ["ANTHROPIC_API_KEY"]),
        ({"type": "codex"}, ["OPENAI_API_KEY"]),
    ],
)
async def test_a_program_gets_only_the_keys_that_it_needs(team, harness, keys):
    async with team(harness=HARNESS["harness"] | harness) as talk:
        environment = psutil.Process(int((await talk.turn("pid")).text)).environ()
    assert [name for name, value in environment.items() if value == KEY] == keys
