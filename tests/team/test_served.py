"""A team behind both APIs of the real server."""

import subprocess

import pytest

from tests.model import Call, Fail, ScriptedModel, Usage
from tests.serving import MOORAGE, serving
from tests.team.teams import environment, tools, write


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "work").mkdir()
    path = write(folder, toolsets=tools("filesystem"), welcome_message="Welcome.", agents={"poet": {"model": "xai/p"}})
    with ScriptedModel() as model, serving(path, cwd=folder / "work", env=environment(model, folder)) as server:
        server.model, server.work = model, folder / "work"
        yield server


@pytest.fixture
def server(served):
    served.model.reset()
    return served


def test_chat_picks_an_agent_and_passes_settings_and_usage(server):
    assert [entry["id"] for entry in server.chat.get("/v1/models").json()["data"]] == ["root", "poet"]
    server.model.reply("Roses.", Usage(7, 3))
    body = server.complete("a", "b", "c", model="poet", temperature=0.5).json()
    assert (body["choices"][0]["message"]["content"], body["usage"]["total_tokens"]) == ("Roses.", 10)
    (request,) = server.model.requests
    assert (request.model, request.body["temperature"]) == ("p", 0.5)
    assert [message.role for message in request.messages] == ["user", "assistant", "user"]


def test_on_the_chat_port_a_write_is_denied_by_default_and_the_turn_ends(server):
    server.model.reply(Call("write_file", {"path": "unasked", "content": "x"})).reply("I could not.")
    reply = server.reply("write it")
    assert (reply.startswith("I could not."), "--safety" in reply) == (True, True)
    assert not (server.work / "unasked").exists()


def test_on_the_agentapi_port_a_person_allows_it(server):
    assert server.settle() == "Welcome."
    assert server.api.get("/status").json()["transport"] == "acp"
    server.model.reply(Call("write_file", {"path": "asked", "content": "x"})).reply("Written.")
    assert "write_file: asked" in server.turn("write it")
    assert not (server.work / "asked").exists()
    assert server.turn("yes").endswith("Written.")
    assert (server.work / "asked").read_text() == "x"


def test_a_retry_sees_its_failed_turn_once(server):
    server.model.reply("first").reply("half", Fail(500)).reply("second")
    server.reply("one", name="retried")
    assert server.complete("two", name="retried").status_code >= 500
    assert server.reply("two", name="retried") == "second"
    assert [message.text for message in server.model.requests[-1].messages] == ["one", "first", "two"]


def test_check_names_file_and_line(tmp_path):
    path = write(tmp_path, model="dmr/ai/x", instrution="Help.")
    result = subprocess.run([*MOORAGE, "check", path], capture_output=True, text=True)
    assert result.returncode != 0
    assert f"{path}:4: agents.root.instrution: unknown key" in result.stdout + result.stderr
