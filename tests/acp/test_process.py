import asyncio
import json
import os

import psutil
import pytest

from moorage.runner.acp import transport
from moorage.runner.acp.agent import AcpAgent
from moorage.runner.acp.process import LONGEST_LINE
from moorage.runner.errors import SetupError
from moorage.runner.events import End, Exit, Ready, Session, Text
from moorage.runner.prompts import Prompt
from tests.acp import SCRIPTED, lives
from tests.driving import driving, workplace

pytestmark = pytest.mark.anyio


async def test_a_missing_command_is_named(tmp_path):
    with pytest.raises(SetupError, match="no-such-agent"):
        AcpAgent(["no-such-agent"], workplace(tmp_path), type="custom")


async def test_it_runs_in_the_workplace(launch, tmp_path):
    agent = await launch(environment={"WORD": "given"})
    assert (await agent.turn("cwd; env WORD; env HOME")).text == f"{(tmp_path / 'work').resolve()}givenunset"


@pytest.mark.parametrize(
    ("script", "words", "code"),
    [
        ("echo bad flag >&2; exit 3", ["code 3", "bad flag"], 3),
        ("printf 'Usage: x'", ["code 0", "Usage: x"], 1),
        ("kill -9 $$", ["signal 9"], 137),
        ("exec >&-; sleep 600", ["closed its output"], 1),
        ("cat", ["handshake", "Method not found"], 1),
        ("""echo '{"id": 0, "result": {"protocolVersion": 9}}'; cat""", ["version 9"], 1),
        ("""echo '{"id": 0, "result": {}}'; cat""", ["wrong shape"], 1),
    ],
)
async def test_a_command_that_is_no_agent_exits_with_the_cause(launch, script, words, code):
    exit = (await launch(command=["sh", "-c", f"read _; {script}" if '"id"' in script else script])).first
    assert [word for word in words if word in exit.message] == words, exit
    assert exit.code == code


async def test_a_command_that_cannot_be_run(launch, tmp_path):
    program = tmp_path / "agent"
    program.write_text("#!/no/such/interpreter\n")
    program.chmod(0o755)
    assert "could not be started" in (await launch(command=[str(program)])).first.message


async def test_a_command_that_never_answers_is_given_up(launch, monkeypatch):
    monkeypatch.setattr(transport, "START_PATIENCE", 0.01)
    assert "ACP mode" in (await launch(command=["sleep", "600"])).first.message


async def test_an_agent_that_wants_a_login_says_how(launch):
    assert "Run `scripted login`" in (await launch("--login")).first.message


async def test_a_death_ends_the_turn_with_its_code_and_last_output(agent):
    *said, exit = await agent.turn("say partial; stderr 1000000; exit 7")
    assert (said, exit.code) == ([Text("partial")], 7)
    assert exit.message.startswith("The agent exited with code 7.")
    assert exit.message.endswith("eee\nthe scripted agent gives up")
    assert len(exit.message) < 3000


async def test_a_death_is_seen_though_a_child_holds_the_pipes(agent):
    events = await agent.turn("daemon; exit 1")
    assert (type(events[-1]), lives(int(events.text))) == (Exit, True)
    await agent.transport.close()
    assert not lives(int(events.text))


async def test_an_agent_that_lost_its_session_counts_as_gone(agent):
    assert await agent.turn("forget") == [Exit("The agent has lost its session: Resource not found.")]


async def test_a_death_while_idle_is_told(agent):
    os.kill(int((await agent.turn("pid")).text), 9)
    assert (await agent.until())[-1].code == 137


async def test_closing_in_a_turn_ends_the_family_and_emits_nothing(agent):
    agent.transport.send(Prompt("pid; daemon; ask rm x"))
    pids = [int(event.text) for event in (await agent.until()).of(Text)]
    await agent.transport.close()
    assert [lives(pid) for pid in pids] == [False, False]
    with pytest.raises(AssertionError, match=r"after \[\]"):
        await agent.until(object, patience=0)


@pytest.mark.parametrize("ticks", range(4))
async def test_closing_at_once_leaves_nothing(tmp_path, ticks):
    before = asyncio.all_tasks(), psutil.Process().children()
    async with driving(AcpAgent(SCRIPTED, workplace(tmp_path), type="custom")):
        for _ in range(ticks):
            await asyncio.sleep(0)
    assert asyncio.all_tasks() <= before[0]
    assert set(psutil.Process().children()) <= set(before[1])


async def test_lines_of_many_megabytes_pass(agent):
    events = await agent.turn("tool cat 8000000; big 8000000; say ok")
    assert (len(events.text), events.text[-3:], events[-1]) == (8_000_002, "xok", End())
    assert len(events[1].detail) < 5000


async def test_a_line_past_the_cap_ends_the_agent(agent):
    [exit] = await agent.turn(f"big {LONGEST_LINE}")
    assert "longer than 64 MiB" in exit.message


@pytest.mark.parametrize("flags", [(), ("--resume",)])
async def test_a_session_goes_on_in_another_process_and_is_not_replayed(launch, tmp_path, flags):
    first = await launch("--store", tmp_path, *flags)
    [session] = (await first.turn("say old")).of(Session)
    await first.transport.close()
    second = await launch("--store", tmp_path, *flags, session=session.id)
    assert second.first == Ready(resumed=True)
    assert json.loads((await second.turn("recall")).text) == ["say old"]


async def test_a_session_that_cannot_be_resumed_starts_afresh(launch, tmp_path):
    for flags in [("--store", tmp_path), ()]:
        agent = await launch(*flags, session="lost")
        assert (agent.first, (await agent.turn("recall")).text) == (Ready(resumed=False), "[]")
