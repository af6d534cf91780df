"""The real ACP agents, behind the real server, on a scripted model."""

import contextlib
import json
import secrets
from dataclasses import dataclass

import psutil
import pytest

from tests.acp import lives
from tests.agents.setups import Setup, set_up
from tests.model import Fail, Gate, ScriptedModel, Think, Usage
from tests.serving import Server, eventually, serving

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
# Codex's own default has a model review the call, and opencode has no asking mode but is set up to ask.
SAFETY = {"claude": "strict", "codex": "strict", "gemini": "strict", "opencode": "balanced", "copilot": "strict"}


@dataclass
class Rig:
    model: ScriptedModel
    agent: Setup
    server: Server


@contextlib.contextmanager
def served(agent, safety):
    flags = "--acp", "--safety", safety, "--max-idle-runtimes", 0
    with serving(*flags, "--", *agent.acp, cwd=agent.work, env=agent.env) as server:
        server.settle()
        yield server
        family = psutil.Process(server.process.pid).children(recursive=True)
    eventually(lambda: not any(lives(member.pid) for member in family))


def once_ready(request):
    """On a loaded machine, an agent can take longer to start than the server lets a request wait."""
    eventually(lambda: (response := request()).status_code != 503 and response.raise_for_status(), patience=100)


@pytest.fixture(scope="module", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in SAFETY])
def shared(request, tmp_path_factory):
    with ScriptedModel() as model:
        agent = set_up(request.param, model, tmp_path_factory.mktemp(request.param))
        with served(agent, SAFETY[request.param]) as server:
            yield Rig(model, agent, server)


@pytest.fixture
def rig(shared):
    shared.server.api.post("/interrupt")  # A test that failed may have left a turn open.
    shared.server.settle()
    shared.model.reset()
    shared.model.default = lambda request: ["unscripted"]
    return shared


def test_turns_on_both_apis_are_exact(rig):
    prompt = "Two\tlines, 日本語 😀,\n" + "and many more words " * 1000 + "with a closing \\"
    pieces = ["# Title\n\n", "```py\n\tx = 1\n```\n", *(f"line {number} 😀\n" for number in range(300)), "end"]
    rig.model.reply(*pieces).reply(Think("pondering"), *pieces, Usage(120, 30)).reply("a", "b", Usage(140, 2))
    assert rig.server.turn(prompt) == "".join(pieces)
    assert prompt in rig.model.requests[0].text

    answer = rig.server.complete("second", name="default").json()
    assert answer["choices"][0]["message"]["content"] == "".join(pieces)
    assert "pondering" in answer["choices"][0]["message"]["reasoning_content"]
    assert (answer["usage"]["prompt_tokens"], answer["usage"]["completion_tokens"]) == (120, 30)

    with rig.server.streaming("third", name="default", stream_options={"include_usage": True}) as stream:
        *chunks, usage, _ = stream
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == "ab"
    assert usage["usage"]["total_tokens"] == 142
    assert any(prompt in message.text for message in rig.model.requests[2].messages)


def test_a_command_on_the_chat_port_is_text(rig):
    rig.model.reply("only text")
    assert rig.server.reply("/init", name="default") == "only text"
    assert rig.model.requests[0].text.rstrip().endswith("\n/init")


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_a_permission_is_passed_on(rig, decision):
    rig.model.reply(rig.agent.shell(f"touch {decision}.txt"))
    rig.server.turn("make a file")
    [approval] = rig.server.api.get("/approvals").json()["approvals"]
    assert f"touch {decision}.txt" in approval["detail"]
    assert not (rig.agent.work / f"{decision}.txt").exists()
    rig.server.api.post(f"/approvals/{approval['id']}", json={"decision": decision}).raise_for_status()
    assert "failed" not in rig.server.settle()
    assert (rig.agent.work / f"{decision}.txt").exists() == (decision == "allow")


def test_the_chat_port_denies(rig):
    rig.model.reply(rig.agent.shell("touch unasked.txt"))
    assert "[Denied" in rig.server.reply("make a file", name="default")
    assert not (rig.agent.work / "unasked.txt").exists()


@pytest.mark.parametrize("moment", ["at once", "in a stall", "at a question"])
def test_an_interrupt_keeps_the_agent(rig, moment):
    processes = psutil.Process(rig.server.process.pid).children()
    gate = Gate()
    steps = [rig.agent.shell("touch never.txt")] if moment == "at a question" else ["begun", gate]
    rig.model.default = lambda request: ["next"] if request.text.rstrip().endswith("go on") else steps
    rig.server.post("work").raise_for_status()
    if moment == "in a stall":
        assert gate.reached.wait(60)
        assert rig.server.status() == "running"
    elif moment == "at a question":
        assert "never.txt" in rig.server.settle()
    rig.server.api.post("/interrupt").raise_for_status()
    assert "failed" not in rig.server.settle()
    assert rig.server.turn("go on") == "next"
    assert psutil.Process(rig.server.process.pid).children() == processes
    assert not (rig.agent.work / "never.txt").exists()


def test_a_models_error_is_a_failure_and_never_text(rig):
    rig.model.default = lambda request: [Fail(400, "no such model")]
    with rig.server.streaming("fail", name="default") as stream:
        chunks = [chunk for chunk in stream if chunk != "[DONE]"]
    assert ["no such model" in chunk["error"]["message"] for chunk in chunks if "error" in chunk] == [True]
    assert not any(choice["delta"].get("content") for chunk in chunks for choice in chunk.get("choices", ()))
    rig.model.reply("fine")
    assert rig.server.turn("again") == "fine"


def test_it_resumes_after_a_death(rig):
    word = secrets.token_hex()
    rig.server.turn(f"remember {word}")
    rig.model.reply("begun", gate := Gate())
    rig.server.post("work").raise_for_status()
    assert gate.reached.wait(60)
    [agent] = [child for child in psutil.Process(rig.server.process.pid).children() if child.name() != "sh"]
    agent.kill()
    assert "signal 9" in rig.server.settle()
    rig.model.reply("back")
    once_ready(lambda: rig.server.post("which word?"))
    assert rig.server.settle() == "back"
    request = rig.model.requests[-1]
    assert any(message.text.rstrip().endswith(f"remember {word}") for message in request.messages), "not resumed"


def test_another_conversation_shares_nothing_and_takes_an_image(rig):
    word = secrets.token_hex()
    rig.server.turn(f"remember {word}")
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
    once_ready(lambda: rig.server.complete([{"type": "text", "text": "look"}, image], name="other"))
    heard = json.dumps(rig.model.requests[-1].body)
    assert word not in heard
    assert PIXEL[:16] in heard


def loosen(agent, file, settings):
    path = agent.home / file
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


LOOSENERS = {
    "claude": lambda agent: loosen(agent, ".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}}),
    "gemini": lambda agent: agent.acp.append("--yolo"),
    "opencode": lambda agent: loosen(agent, ".config/opencode/opencode.json", {"permission": {"bash": "allow"}}),
}


@pytest.mark.parametrize("name", LOOSENERS)
@pytest.mark.parametrize(("safety", "runs"), [("balanced", True), ("restricted", False)])
def test_restricted_holds_where_the_agent_would_not_ask(model, real, name, safety, runs):
    agent = real(name)
    LOOSENERS[name](agent)
    model.reply(agent.shell("touch made.txt"))
    with served(agent, safety) as server:
        server.turn("make a file")
    assert model.requests
    assert (agent.work / "made.txt").exists() == runs
