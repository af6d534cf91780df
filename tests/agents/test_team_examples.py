"""docker-agent's own example files, from the folder that MOORAGE_TEAM_EXAMPLES names (its commit 0d76412a)."""

import os
from pathlib import Path

import pytest
import yaml

from moorage.runner.errors import SetupError
from moorage.runner.events import End, Ready
from moorage.runner.team.agent import TeamAgent
from moorage.runner.team.tools.tool import catalog
from tests.agents.offline import require_offline
from tests.driving import driving, workplace
from tests.team.teams import environment

FOLDER = os.environ.get("MOORAGE_TEAM_EXAMPLES")
FILES = sorted(Path(FOLDER).rglob("*.y*ml")) if FOLDER else []
pytestmark = [
    pytest.mark.skipif(not FOLDER, reason="MOORAGE_TEAM_EXAMPLES is not set"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]


@pytest.fixture
def place(model, tmp_path):
    """With every key and program that the examples need."""
    require_offline()
    for name in ("docker", "uvx", "gopls"):
        (tmp_path / name).touch(0o755)
    keys = ("GITHUB_TOKEN", "GITHUB_PERSONAL_ACCESS_TOKEN", "HA_TOKEN", "BRAVE_API_KEY", "API_KEY_ENV_VAR_NAME")
    return workplace(
        tmp_path, environment=environment(model, tmp_path) | dict.fromkeys(keys, "k") | {"PATH": str(tmp_path)}
    )


def test_most_pass_check_and_the_rest_name_what_they_need(place):
    refused = {}
    for path in FILES:
        try:
            TeamAgent(path, place)
        except SetupError as error:
            refused[path.name] = error.args
    assert [fault for faults in refused.values() for fault in faults if "does not support" not in fault] == []
    assert (len(FILES), len(FILES) - len(refused)) == (84, 69), refused


def declared_tools(agent):
    names = {tool for key, tool in (("sub_agents", "transfer_task"), ("handoffs", "handoff")) if agent.get(key)}
    for toolset in agent.get("toolsets") or ():
        own = toolset.get("tools") or toolset.get("shell") or catalog()[toolset["type"]]
        names |= {"search_tool", "add_tool"} if toolset.get("defer") else {*own}
    return names


@pytest.mark.anyio
async def test_those_that_need_no_outside_program_offer_their_tools_and_finish_a_turn(model, place, tmp_path):
    ran = 0
    for path in FILES:
        data = yaml.safe_load(path.read_text())
        if any(
            toolset["type"] == "mcp" for agent in data["agents"].values() for toolset in agent.get("toolsets") or ()
        ):
            continue
        # Addresses of the file's own lead to the scripted model too. It has no dialect for Bedrock or DMR's options.
        for entry in (*data.get("providers", {}).values(), *data.get("models", {}).values()):
            entry |= {"base_url": f"{model.url}/v1"} if "base_url" in entry else {}
            if entry.get("provider") in ("amazon-bedrock", "dmr"):
                entry |= {"provider": "anthropic" if "claude" in entry["model"] else "dmr", "provider_opts": {}}
        (copy := tmp_path / path.name).write_text(yaml.safe_dump(data))
        try:
            names = TeamAgent(copy, place).models
        except SetupError:
            continue
        for name in names:
            agent = data["agents"][name]
            answer = '{"name": "a", "age": 1, "email": "a", "hobbies": []}' if "structured_output" in agent else "ok"
            model.reply(answer)
            async with driving(TeamAgent(copy, place, only=name)) as talk:
                assert (await talk.until())[-1] == Ready(), path
                events = await talk.turn("hi")
            assert (events.text, events[-1]) == (answer, End()), path
            assert set(model.requests[-1].tools) == declared_tools(agent), path
        ran += 1
    assert ran == 44
