"""How real agents are launched: resumed by id, made to ask, and stopped by a first-run dialog."""

import json

import anyio
import pytest

from moorage.runner.events import Question, Ready, Session
from moorage.runner.terminal.agent import TerminalAgent
from tests.driving import driving, workplace

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(240)]


def terminal(agent, safety=None):
    return TerminalAgent(agent.terminal, workplace(agent.work.parent, safety, agent.env))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "copilot"])
async def test_a_session_is_resumed_by_its_id(model, real, name):
    agent = real(name)
    model.reply("First.").reply("Second.")
    async with driving(terminal(agent)) as first:
        await first.until(patience=180)
        (session,) = (await first.turn("the word is heron")).of(Session)
    async with driving(terminal(agent), session=session.id) as second:
        assert (await second.until(patience=180))[-1] == Ready(resumed=True)
        events = await second.turn("which word?")
    assert events.text == "Second." and "First." not in events.view
    assert "the word is heron" in [text for message in model.requests[-1].messages for text in message.text.split("\n")]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
async def test_strict_overrides_settings_that_would_not_ask(model, real, name):
    agent = real(name)
    if name == "codex":
        config = agent.home / ".codex/config.toml"
        config.write_text('approval_policy = "never"\nsandbox_mode = "danger-full-access"\n' + config.read_text())
    elif name == "claude":
        (agent.home / ".claude/settings.json").write_text(json.dumps({"permissions": {"defaultMode": "acceptEdits"}}))
    model.reply(agent.shell("touch made.txt"))
    async with driving(terminal(agent, "strict")) as it:
        await it.until(patience=180)
        assert (await it.turn("make it"))[-1].kind == "permission"
    assert not (agent.work / "made.txt").exists()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot"])
async def test_a_trust_dialog_waits_for_a_person(real, name):
    agent = real(name)
    if name == "gemini":
        settings = agent.home / ".gemini/settings.json"
        settings.write_text(settings.read_text().replace('{"enabled": false}', '{"enabled": true}'))
    await anyio.run_process(["git", "init", "-q", (strange := agent.work.parent / "strange") / "work"])
    async with driving(TerminalAgent(agent.terminal, workplace(strange, None, agent.env))) as it:
        question = (await it.until(patience=180))[-1]
        assert isinstance(question, Question) and question.kind == "setup"
        it.transport.answer("allow")
        assert (await it.until(patience=180))[-1] == Ready()
