"""The rows of the two tables of limits that no other test meets. Long waits are shortened."""

import os
import sys

import httpx2
import pytest
from mcp import types

from moorage.runner.errors import SetupError
from moorage.runner.events import Failure
from moorage.runner.team import guests, sdks
from moorage.runner.team.agent import TeamAgent
from moorage.runner.team.tools import disk, files, mcp, shell
from moorage.runner.team.tools.fetch import MAX_PAGE
from moorage.runner.team.tools.mcp_results import as_result
from moorage.runner.team.tools.tool import MAX_RESULT
from tests.driving import workplace
from tests.model import Gate
from tests.team.sites import site
from tests.team.teams import environment, exit_of, tools, write

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:Model .* is deprecated")]


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"x" * ((1 << 20) + 1), "larger than 1 MiB"),
        ("Rôle".encode("cp1252"), "save it as UTF-8"),
        ("Role".encode("utf-16"), "save it as UTF-8"),
        ("Role".encode("utf-16-le"), "save it as UTF-8"),
    ],
    ids=range(4),
)
async def test_instructions_are_never_cut_or_garbled(team, model, tmp_path, data, fault):
    (tmp_path / "role.md").write_bytes(data)
    with pytest.raises(SetupError, match=fault):
        TeamAgent(write(tmp_path, instruction_file="role.md"), workplace(tmp_path))
    async with team(add_prompt_files=["role.md"]) as talk:
        assert fault in (await talk.turn("hi"))[-1].message
    assert not model.requests


@pytest.mark.parametrize("name", ["xai/m", "openai/gpt-4.1", "anthropic/claude-haiku-4-5", "google/gemini-2.5-flash"])
async def test_a_silent_model_is_tried_again_only_before_its_first_byte(team, model, monkeypatch, name):
    monkeypatch.setattr(sdks, "PATIENCE", httpx2.Timeout(60, read=0.3))
    model.reply(Gate())
    model.default = lambda request: ["part", Gate()]
    async with team(model=name, fallback={"retries": 20}) as talk:
        events = await talk.turn("hi")
    assert (events.text, type(events[-1])) == ("part", Failure)


async def test_a_harness_or_an_mcp_server_that_never_starts_is_given_up(team, model, tmp_path, monkeypatch):
    for module in (guests, mcp):
        monkeypatch.setattr(module, "START_PATIENCE", 0.1)
    async with team(harness={"command": ["sleep", "300"], "acp": True}) as talk:
        assert "did not start within" in (await talk.turn("hi"))[-1].message
    assert "no answer in" in await exit_of(model, tmp_path, toolsets=tools("mcp", command="sleep", args=[300]))


@pytest.mark.parametrize(
    ("file", "capacity"),
    [
        ({"toolsets": tools("mcp", remote={"url": "http://127.0.0.1:1"})}, 256),
        ({"toolsets": tools("mcp", command=sys.executable)}, 16),
        ({"harness": {"command": [sys.executable], "acp": True}}, 16),
    ],
)
def test_fewer_agents_are_kept_if_each_is_a_program(model, tmp_path, file, capacity):
    place = workplace(tmp_path, environment=environment(model, tmp_path))
    assert TeamAgent(write(tmp_path, **file), place).capacity == capacity


async def test_a_long_result_is_cut_with_a_note(team):
    async with team(toolsets=tools("todo")) as talk:
        result = await talk.call("create_todo", description="x" * MAX_RESULT)
    assert result[MAX_RESULT:] == f"\n[Cut: only the first {MAX_RESULT} characters are shown.]"


async def test_a_script_and_a_post_edit_command_are_ended_in_time(team, monkeypatch):
    monkeypatch.setattr(shell, "SCRIPT_PATIENCE", 0.1)
    monkeypatch.setattr(files, "_POST_EDIT_PATIENCE", 0.1)
    slow = {"cmd": "sleep 300"}
    toolsets = [*tools("script", shell={"slow": slow}), *tools("filesystem", post_edit=[{"path": "*", **slow}])]
    async with team(toolsets=toolsets, safety="autonomous") as talk:
        assert "ended after 0.1 s" in await talk.call("slow")
        assert "ended after 0.1 s" in await talk.call("write_file", path="a", content="")


async def test_only_a_job_that_has_ended_makes_room(team, monkeypatch):
    monkeypatch.setattr(shell, "MAX_JOBS", 2)
    async with team(toolsets=tools("shell"), safety="autonomous") as talk:
        started = [await talk.call("run_background_job", cmd="sleep 300") for _ in range(3)]
        assert "2 jobs are running" in started[2]
        await talk.call("stop_background_job", job_id="job_1")
        assert await talk.call("run_background_job", cmd="sleep 300") == "Started job_3."
        assert "job_1" not in await talk.call("list_background_jobs")


async def test_files_past_their_limits_are_named(team, work):
    for name, start, size in (("text", b"x" * 100_000, disk.MAX_EDITED), ("image", b"\x89PNG", disk.MAX_IMAGE)):
        (work / name).write_bytes(start)
        os.truncate(work / name, size + 1)
    async with team(toolsets=tools("filesystem"), safety="autonomous") as talk:
        assert "than 32 MiB" in await talk.call("edit_file", path="text", edits=[{"oldText": "x", "newText": ""}])
        assert await talk.call("search_files_content", path=".", query="x") == "text: not searched: larger than 32 MiB"
        assert "than 3.5 MiB" in await talk.call("read_file", path="image")


def test_too_large_or_too_many_images_of_an_mcp_call_are_left_out():
    sizes = [disk.MAX_IMAGE // 3 + 1, *[1] * 21]
    content = [types.ImageContent(data="AAAA" * size, mime_type="image/png") for size in sizes]
    result = as_result(types.CallToolResult(content=content))
    assert ([len(image.data) for image in result.images], result.text.count("Left out")) == ([3] * 20, 2)


async def test_fetch_takes_only_so_many_addresses_and_so_much_of_a_page(team, model):
    page = b"<p>first</p>" + b" " * MAX_PAGE + b"<p>last</p>"
    with site({"/": (200, {"content-type": "text/html"}, page)}) as web:
        async with team(toolsets=tools("fetch"), safety="autonomous") as talk:
            assert "more than 20 items" in await talk.call("fetch", urls=[web.url] * 21)
            assert await talk.call("fetch", urls=[web.url], format="text") == "first [The page goes on.]"
