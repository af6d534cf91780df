"""Shell commands, background jobs and scripts, and that no process outlives them."""

import asyncio
import shlex
import sys

import pytest

from moorage.runner.events import End
from moorage.runner.prompts import Prompt
from moorage.runner.team.tools.processes import MAX_OUTPUT
from tests.model import Call
from tests.serving import eventually
from tests.team.teams import KEY, alive, tools

pytestmark = pytest.mark.anyio

_DAEMON = "import subprocess as s; print(s.Popen(['sleep', '300'], start_new_session=True).pid)"
DAEMON = shlex.join([sys.executable, "-ISc", _DAEMON])


@pytest.fixture
async def talk(team, work):
    async with team(toolsets=tools("shell"), safety="autonomous") as talk:
        yield talk


async def pid_in(file):
    return await asyncio.to_thread(eventually, lambda: file.exists() and file.read_text().strip())


async def test_output_and_failures_go_to_the_model(talk, work):
    (work / "sub").mkdir()
    assert await talk.call("shell", cmd="pwd; cat; echo err >&2", cwd="sub", timeout=None) == f"{work}/sub\nerr\n"
    assert "Exit code 3" in await talk.call("shell", cmd="exit 3")
    assert "is not a folder" in await talk.call("shell", cmd="pwd", cwd="gone")
    assert await talk.call("shell", cmd="true") == "(no output)"


async def test_a_flood_keeps_its_start_and_its_end(talk):
    output = await talk.call("shell", cmd="echo first; yes | head -c 20000000; echo last")
    assert (output[:6], output[-5:], "bytes are left out" in output) == ("first\n", "last\n", True)
    assert len(output) < MAX_OUTPUT + 100


async def test_what_a_command_leaves_behind_is_ended(talk):
    assert not alive(await talk.call("shell", cmd=DAEMON))


async def test_a_command_past_its_timeout_is_ended(talk):
    assert "ended after 1 s" in await talk.call("shell", cmd="sleep 300", timeout=1)


async def test_an_interrupt_ends_a_command_and_its_children(talk, model, work):
    model.reply(Call("shell", {"cmd": f"trap '' TERM HUP; {DAEMON} > pid; sleep 300"}))
    talk.transport.send(Prompt("go"))
    pid = await pid_in(work / "pid")
    talk.transport.interrupt()
    assert (await talk.until())[-1] == End("interrupted")
    assert not alive(pid)


async def test_jobs_run_on_until_stopped_or_the_conversation_ends(talk, work):
    for name in ("one", "two"):
        await talk.call("run_background_job", cmd=f"{DAEMON} > {name}; sleep 300")
    one, two = await pid_in(work / "one"), await pid_in(work / "two")
    assert await talk.call("run_background_job", cmd="echo hi; exit 4") == "Started job_3."
    assert await talk.call("wait_background_job", job_id="job_3") == "job_3 (exit code 4): echo hi; exit 4\nhi\n"
    assert "(stopped)" in await talk.call("stop_background_job", job_id="job_1")
    assert "job_2 (running)" in await talk.call("list_background_jobs")
    assert "There is no job" in await talk.call("view_background_job", job_id="job_9")
    assert (alive(one), alive(two)) == (False, True)
    await talk.transport.close()
    assert not alive(two)


async def test_keys_stay_out_of_a_tools_environment_unless_the_file_passes_them(team):
    top = {"providers": {"own": {"base_url": "http://127.0.0.1:1", "token_key": "OWN"}}}
    toolsets, env = tools("shell", env={"PASSED": "${XAI_API_KEY}"}), {"OWN": "x", "PLAIN": "y"}
    async with team(toolsets=toolsets, top=top, env=env, redact_secrets=False, safety="autonomous") as talk:
        lines = (await talk.call("shell", cmd="env")).splitlines()
    assert [line for line in lines if KEY in line or line.startswith("OWN=")] == [f"PASSED={KEY}"]
    assert "PLAIN=y" in lines


async def test_a_scripts_arguments_stay_text(team, model, work):
    greet = {"cmd": 'echo "$who" $n $WORD', "args": {"who": {}, "n": {"type": "integer"}}, "required": ["who"]}
    toolsets = tools("script", env={"WORD": "hi"}, shell={"greet": greet})
    async with team(toolsets=toolsets, safety="autonomous") as talk:
        assert await talk.call("greet", who="$(touch x); `touch x`", n=2) == "$(touch x); `touch x` 2 hi\n"
        assert "'PATH' was unexpected" in await talk.call("greet", who="a", PATH="/tmp")
    assert not (work / "x").exists()
