"""MCP servers on standard input and output. Real ones, and remote ones, are in tests/agents."""

import json
import os
import sys
from pathlib import Path

import pytest

from moorage.runner.events import End, Question, ToolCall
from moorage.runner.prompts import Prompt
from tests.model import Call
from tests.team.sites import site
from tests.team.teams import KEY, alive, exit_of, tools

pytestmark = pytest.mark.anyio

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))
SERVER = {"command": sys.executable, "args": ["-IS", SCRIPT]}


async def test_tools_are_offered_judged_and_called(team, model):
    mcp = tools("mcp", **SERVER, instruction="{ORIGINAL_INSTRUCTIONS} Really.")
    async with team(toolsets=[*mcp, *tools("filesystem", tools=["read_file"])]) as talk:
        assert "it broke" in await talk.call("fail")
        assert model.requests[0].system == "Use with care. Really."
        assert await talk.call("read_file_2") == '"read_file"'
        assert isinstance((await talk.call("dotted_name"))[-1], Question)
        assert await talk.answer("allow") == '"dotted.name"'
        await talk.call("picture")
        assert b"cGl4ZWxz" in model.requests[-1].raw
        await talk.call("grow")
        assert await talk.call("grown") == '"grown"'


async def test_a_definition_is_shared_and_ends_with_its_conversation(team, model):
    top = {"mcps": {"s": {**SERVER, "name": "x", "env": {"A": "1", "B": "1"}, "tools": ["die"]}}}
    toolsets = tools("mcp", ref="s", env={"B": "2"}, tools=["about"])
    async with team(toolsets=toolsets, top=top, redact_secrets=False) as talk:
        about = json.loads(await talk.call("x_about"))
        assert all(map(alive, about["pids"]))
    assert model.requests[0].tools == ["x_about"]
    assert (about["env"]["A"], about["env"]["B"], KEY in about["env"].values()) == ("1", "2", False)
    assert not any(map(alive, about["pids"]))


async def test_a_server_that_dies_is_reported_and_started_again(team):
    async with team(toolsets=tools("mcp", **SERVER)) as talk:
        before = json.loads(await talk.call("about"))["pids"]
        assert "last words" in await talk.call("die")
        assert json.loads(await talk.call("about"))["pids"] != before
        assert not any(map(alive, before))


async def test_an_interrupt_gives_up_on_a_call(team, model):
    model.reply(Call("hang"))
    async with team(toolsets=tools("mcp", **SERVER)) as talk:
        talk.transport.send(Prompt("go"))
        await talk.until(ToolCall)
        talk.transport.interrupt()
        assert (await talk.until())[-1] == End("interrupted")
        assert await talk.call("read_file") == '"read_file"'


async def test_a_server_can_ask_the_user(team):
    async with team(toolsets=tools("mcp", **SERVER)) as talk:
        assert (await talk.call("ask"))[-1].title.endswith("Who?\nname")
        assert json.loads(await talk.answer("Ada")) == {"action": "accept", "content": {"name": "Ada"}}
        await talk.call("ask")
        assert json.loads(await talk.answer("deny")) == {"action": "decline"}


async def test_an_agent_does_not_start_without_a_declared_tool(model, tmp_path):
    broken = tools("mcp", command="sh", args=["-c", "echo no licence >&2"])
    assert "no licence" in await exit_of(model, tmp_path, sub_agents=["b"], agents={"b": {"toolsets": broken}})
    assert "did you mean 'about'" in await exit_of(model, tmp_path, toolsets=tools("mcp", **SERVER, tools=["abut"]))
    with site({"/": (401, {}, b"")}) as web:
        remote = {"url": f"{web.url}/", "headers": {"X-Key": "${env.K}"}}
        assert "did not start" in await exit_of(model, tmp_path, {"K": "k"}, toolsets=tools("mcp", remote=remote))
    assert web.seen[0][1]["x-key"] == "k"


async def test_dockers_gateway_is_given_the_servers_secrets_and_config(team, model, tmp_path):
    (docker := tmp_path / "docker").write_text(f'#!/bin/sh\nexec {sys.executable} -IS {SCRIPT} "$@"')
    docker.chmod(0o755)
    catalog = {"registry": {"brave": {"secrets": [{"name": "brave.api_key", "env": "BRAVE_API_KEY"}]}}}
    toolsets = tools("mcp", ref="docker:brave", config={"depth": 2})
    with site({"/catalog.json": (200, {}, json.dumps(catalog).encode())}) as web:
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MOORAGE_MCP_CATALOG": f"{web.url}/catalog.yaml"}
        assert "needs the variable BRAVE_API_KEY" in await exit_of(model, tmp_path, env, toolsets=toolsets)
        assert "not in Docker's" in await exit_of(model, tmp_path, env, toolsets=tools("mcp", ref="docker:other"))
        async with team(toolsets=toolsets, env={**env, "BRAVE_API_KEY": "b"}) as talk:
            about = json.loads(await talk.call("about"))
    *words, secrets, flag, _ = about["argv"]
    assert (
        " ".join([*words, flag])
        == f"mcp gateway run --servers brave --catalog {web.url}/catalog.yaml --secrets --config"
    )
    assert about["files"] == ["brave.api_key=b", '{"brave": {"depth": 2}}']
    assert not os.path.exists(secrets)  # noqa: ASYNC240, PTH110


async def test_a_result_that_breaks_its_own_schema_still_reaches_the_model(team):
    async with team(toolsets=tools("mcp", **SERVER)) as talk:
        assert await talk.call("typed") == '"typed"'
