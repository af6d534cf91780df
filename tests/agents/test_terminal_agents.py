"""The six agents that run offline, behind the real server and against a scripted model."""

import contextlib
import re
import time

import pytest

from moorage.runner.terminal.message import LOST
from tests.agents.setups import AGENTS
from tests.model import Fail, Gate
from tests.serving import eventually, serving

pytestmark = pytest.mark.timeout(240)

MARKDOWN = (
    "# Title\n\nSome **bold** and `code`, " + "in a line that must wrap " * 5 + "end.\n\n```py\nx = 1\n```\n\n- a\n- b"
)
# aider draws each line of a reply many times over.
LINES = {"aider": 1200}
SPACIOUS = 120


@contextlib.contextmanager
def served(agent, *flags):
    with serving(*flags, "--", *agent.terminal, cwd=agent.work, env=agent.env) as server:
        eventually(lambda: server.status() == "stable", SPACIOUS)
        yield server


def turn(server, text):
    assert (response := server.post(text)).status_code == 200, response.text
    eventually(lambda: server.status() == "stable", SPACIOUS)
    return server.messages()[-1]["content"]


def bare(message):
    return message.strip().lstrip("●•✦ ")


def sent(model, text):
    """How many times the model's one request has the text, unchanged, in the user's last message."""
    (request,) = model.requests
    assert "pasted_content" not in request.text
    return request.text.count(text)


def stays_running(server, gate, seconds=5):
    assert gate.reached.wait(SPACIOUS)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert server.status() == "running"
        time.sleep(0.05)
    gate.release()


@pytest.mark.parametrize("profile", [True, False], ids=["profile", "custom"])
@pytest.mark.parametrize("name", AGENTS)
def test_turns(model, real, name, profile):
    agent = real(name)

    def check(message, reply):
        """With no profile, a line that the agent adds below its reply is not known to be chrome."""
        first, *rest = filter(None, bare(message).split("\n"))
        assert first == reply and len(rest) <= (0 if profile else 3), message

    with served(agent, *([] if profile else ["--type", "custom"])) as server:
        assert server.api.get("/status").json()["agent_type"] == (name if profile else "custom")
        model.reply("Hello there.")
        assert "Hello there." in turn(server, "say hello")  # Notices of its start-up may come this late.
        for reply in ("Hello there.", "say hello"):
            model.reset()
            model.reply(reply)
            check(turn(server, "say hello"), reply)
            assert sent(model, "say hello") == 1

        model.reply("Part one.\n\n", gate := Gate(), "Part two.")
        assert server.post("take your time").status_code == 200
        stays_running(server, gate)
        assert re.match(r"Part one\.\s+Part two\.", bare(server.settle()))

        for answer, made in (("yes", True), ("no", False)):
            model.reset()
            model.reply("I will.", agent.shell(f"touch {answer}.txt")).reply("Done.")
            turn(server, "make a file")
            (question,) = server.api.get("/approvals").json()["approvals"]
            assert not (agent.work / f"{answer}.txt").exists()
            assert f"touch {answer}.txt" in server.messages()[-1]["content"], question
            turn(server, answer)
            assert server.api.get("/approvals").json()["approvals"] == []
            assert (agent.work / f"{answer}.txt").exists() == made

        model.reset()
        model.default = lambda _: [Fail(400, "kaput")]
        assert re.search(r"(?s)\[The turn failed.*kaput" if profile else "kaput", turn(server, "go wrong"))

        count = LINES.get(name, 5000) if profile else 1100
        model.reply("\n".join(f"- n{number}x" for number in range(count)))
        message = turn(server, "a long one")
        numbers = [int(number) for number in re.findall(r"\bn(\d+)x", message)]
        assert numbers == list(range(count - len(numbers), count))
        assert len(numbers) == count or (not profile and message.startswith(LOST) and len(numbers) > 900)


@pytest.mark.parametrize("name", AGENTS)
def test_prompts_arrive_whole_and_replies_are_exact(model, real, name):
    agent = real(name)
    (agent.work / "note.txt").write_text("a note")
    rows = "\n".join(f"row {number} " + "lorem ipsum " * 7 + "end" for number in range(1050))
    with served(agent, "--max-idle-runtimes", 0) as server:

        def exchange(prompt):
            model.reset()
            model.reply(MARKDOWN)
            assert server.reply(prompt, name="default") == MARKDOWN
            assert sent(model, prompt) == 1

        for prompt in ["日本語 🎉 one\n  two\n\nfour\nfive", "a closing back\\", "see @note.txt", "/tmp/x is a path"]:
            exchange(prompt)
        for prompt in ["!touch ran.txt", "/help"]:
            model.reset()
            response = server.complete(prompt, name="default")
            assert (response.status_code, len(model.requests)) in [(400, 0), (200, 1)]
            assert not (agent.work / "ran.txt").exists()

        model.reset()
        model.reply(gate := Gate(), "Never.")
        server.post("two\nlines to abandon")
        assert gate.reached.wait(SPACIOUS)
        server.api.post("/interrupt").raise_for_status()
        assert "Never." not in server.settle()
        model.reset()
        model.reply("Back.")
        assert bare(turn(server, "carry on")) == "Back."
        assert not re.search("abandon ?carry", model.requests[0].text)
        exchange(rows)


def test_claude_code_through_both_apis(model, real):
    with served(real("claude")) as server:
        said = []
        for number in range(3):
            model.reset()
            model.reply(gate := Gate(), f"Reply {number}.")
            server.post(prompt := f"Prompt {number}\nof\nfive\nshort\nlines")
            stays_running(server, gate, 5 if number == 1 else 0)
            assert (server.settle(), model.requests[0].parts[-1]) == (f"● Reply {number}.", prompt)
        for number in range(3):
            model.reset()
            model.reply(reply := f"**Reply** {number}.")
            said.append(f"Chat {number}")
            if number == 1:
                with server.streaming(*said) as chunks:
                    got = "".join(c["choices"][0]["delta"].get("content", "") for c in chunks if c != "[DONE]")
            else:
                got = server.reply(*said)
            assert (got, model.requests[0].parts[-1]) == (reply, said[-1])
            assert "Prompt 0" not in str(model.requests[0].body)
            said.append(got)
