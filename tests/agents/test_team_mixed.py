"""A model hands work to a real coding agent, and a person decides what that may do."""

import pytest

from moorage.runner.events import End, Question
from moorage.runner.team.agent import TeamAgent
from tests.driving import driving, workplace
from tests.model import Call, ScriptedModel
from tests.team.teams import write

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("name", "harness", "decision"),
    [
        ("claude", {"type": "claude-code"}, "deny"),
        ("claude", {"type": "claude-code", "model": "claude-haiku-4-5"}, "allow"),
        ("claude", {"type": "claude-code", "command": ["claude-agent-acp"], "acp": True}, "deny"),
        ("codex", {"type": "codex"}, "allow"),
    ],
)
async def test_a_person_decides_what_the_harness_may_do(model, real, tmp_path, name, harness, decision):
    coder = real(name)
    model.reply(coder.shell("touch made.txt")).reply("It is **done**.")
    with ScriptedModel() as lead:
        lead.reply(Call("transfer_task", {"agent": "coder", "task": "!make the file"})).reply("Finished.")
        top = {"providers": {"lead": {"base_url": f"{lead.url}/v1"}}}
        path = write(tmp_path, {"coder": {"harness": harness}}, top, model="lead/m", sub_agents=["coder"])
        async with driving(TeamAgent(path, workplace(coder.work.parent, environment=coder.env))) as talk:
            await talk.until()
            question = (await talk.turn("go"))[-1]
            assert isinstance(question, Question), lead.requests[-1].results
            assert "touch made.txt" in question.title + question.detail
            talk.transport.answer(next(option for option in question.options if option.decision == decision))
            events = await talk.until()
    assert (events.text, events[-1]) == ("Finished.", End())
    assert (coder.work / "made.txt").exists() == (decision == "allow")
    assert "!make the file" in model.requests[0].text
    assert harness.get("model", "") in model.requests[0].model
    if decision == "allow":
        assert lead.requests[-1].results == ["It is **done**."]
    else:
        assert "[The user denied: " in lead.requests[-1].results[0]
