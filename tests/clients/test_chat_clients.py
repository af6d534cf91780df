"""OpenAI clients, with their default settings, against a scripted ACP agent."""

import contextlib
import json
import shutil
import subprocess
import uuid

import pytest

from tests.acp import SCRIPTED
from tests.clients.conftest import KEY
from tests.clients.install import HERE
from tests.serving import serving

pytestmark = pytest.mark.timeout(600)

CLIENTS = ["python/openai", "python/langchain", "node/openai", "node/langchain", "node/vercel", "node/vercel-openai"]
# These two are written for OpenAI's own API, and drop `reasoning_content`.
NO_REASONING = {"python/langchain", "node/vercel-openai"}
every_client = pytest.mark.parametrize("client", CLIENTS)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


@contextlib.contextmanager
def driver(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={}) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="session")
def python_driver(python):
    with driver(python / "python", HERE / "python/chat.py") as process:
        yield process


@pytest.fixture(scope="session")
def node_driver(node_modules, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    (folder / "node_modules").symlink_to(node_modules)
    with driver(node_modules / ".bin/node", shutil.copy(HERE / "node/chat.mjs", folder)) as process:
        yield process


@pytest.fixture(scope="session")
def heard(tmp_path_factory):
    """A file with all that the agents were sent."""
    return tmp_path_factory.mktemp("agent") / "heard"


@pytest.fixture(scope="session")
def server(heard):
    heard.touch()
    # tee writes to its standard output first, so the file has a line before the agent does.
    tapped = ("sh", "-c", 'tee /dev/fd/3 3>&1 >>"$0" | "$@"', heard, *SCRIPTED)
    with serving("--heartbeat", "50ms", "--acp", "--", *tapped, key=KEY) as server:
        yield server


@pytest.fixture
def ask(request, server, client):
    """Hold one chat, in which the client keeps the history in its own way.

    It gives a dict for each turn: `text`, `reasoning`, the count of tool `calls`, `finish` and `tokens`; or `error`.
    """
    language, name = client.split("/")
    process = request.getfixturevalue(f"{language}_driver")

    def ask(*prompts, stream, key=KEY):
        chat = {"client": name, "url": str(server.chat.base_url.join("/v1")), "key": key, "stream": stream}
        print(json.dumps(chat | {"prompts": prompts}), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask


@pytest.fixture
def mark():
    """A word that no other test says."""
    return uuid.uuid4().hex


@every_client
@both_ways
def test_a_reply_is_exact_and_counted(ask, stream):
    [turn] = ask('say **naïve** 日本語; say 🌊"; usage 7 3', stream=stream)
    assert (turn["text"], turn.get("finish"), turn.get("tokens")) == ('**naïve** 日本語🌊"', "stop", [7, 3]), turn


@every_client
@both_ways
def test_several_turns_reach_one_agent_once_each(ask, stream, mark):
    prompts = [f"think hm; say {mark}", "tool Look; say two"]
    *_, last = ask(*prompts, "recall", stream=stream)
    assert "error" not in last
    assert json.loads(last["text"]) == prompts


@every_client
@both_ways
def test_thoughts_and_tools_stay_out_of_the_answer(ask, client, stream):
    [turn] = ask("say ; think pondering; tool Read the notes; say done", stream=stream)
    assert (turn["text"], turn.get("calls"), turn.get("finish")) == ("done", 0, "stop"), turn
    if client not in NO_REASONING:
        assert "pondering" in turn["reasoning"]
        assert "Read the notes" in turn["reasoning"]


@every_client
def test_heartbeats_and_a_huge_chunk_change_nothing(ask):
    [turn] = ask("stall 0.2; big 300000", stream=True)
    assert (turn["text"], turn.get("finish")) == ("x" * 300_000, "stop")


@every_client
@both_ways
def test_a_refusal_is_an_error_with_its_cause(ask, stream, heard, mark):
    [turn] = ask(f"say {mark}", stream=stream, key="wrong")
    assert "key" in turn["error"]
    assert heard.read_text().count(mark) == 0


@every_client
@both_ways
@pytest.mark.parametrize("start", ["", "part"], ids=["at once", "after text"])
def test_a_failed_turn_is_an_error_and_runs_once(ask, stream, start, heard, mark):
    [turn] = ask(f"{start and f'tool Pay; say {start}; '}error no luck {mark}", stream=stream)
    assert f"no luck {mark}" in turn["error"]
    assert turn["text"] == (start if stream else "")
    assert heard.read_text().count(mark) == 1


@pytest.mark.parametrize("client", ["node/vercel-responses"])
def test_a_client_of_the_responses_api_is_told_what_to_set(ask):
    [turn] = ask("hello", stream=False)
    assert "chat" in turn["error"].lower()
