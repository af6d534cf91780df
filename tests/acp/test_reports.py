"""Faults that users report of other ACP bridges, tried through the server."""

import json
import os

import psutil
import pytest

from tests.acp import SCRIPTED
from tests.serving import eventually, history, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = tmp_path_factory.mktemp("sessions")
    with serving("--acp", "--max-idle-runtimes", 0, "--", *SCRIPTED, "--store", store) as server:
        yield server


def stream(server, text):
    """The lines of a streamed completion, and its chunks."""
    lines = server.chat.post("/v1/chat/completions", json={"messages": history(text), "stream": True}).text.split("\n")
    return lines, [json.loads(line[6:]) for line in lines if line.startswith("data: {")]


def joined(chunks, field="content"):
    return "".join(choice["delta"].get(field, "") for chunk in chunks for choice in chunk.get("choices", ()))


def test_a_tool_that_the_agent_ran_is_neither_content_nor_a_call_nor_an_event(server):
    lines, chunks = stream(server, "tool ls; say done")
    choices = [choice for chunk in chunks for choice in chunk["choices"]]
    assert joined(chunks) == "done"
    assert {line[:7] for line in lines} == {"", "data: {", "data: ["}
    assert {chunk["object"] for chunk in chunks} == {"chat.completion.chunk"}
    assert not any("tool_calls" in choice["delta"] for choice in choices)
    assert [choice["finish_reason"] for choice in choices if choice.get("finish_reason")] == ["stop"]


def test_the_answer_after_an_empty_chunk_and_a_tool_arrives(server):
    script = "say; tool ls; say answer"
    assert server.reply(script) == joined(stream(server, script)[1]) == "answer"


def test_a_long_chunk_is_split_into_short_lines(server):
    lines, chunks = stream(server, "big 300000")
    assert joined(chunks) == "x" * 300_000
    assert max(map(len, lines)) < 64 << 10


def test_reasoning_is_only_an_extra_field(server):
    _, chunks = stream(server, "think hm; say hi")
    assert (joined(chunks), joined(chunks, "reasoning_content")) == ("hi", "hm")


def test_a_megabyte_line_passes_and_one_past_the_cap_fails_only_its_turn(server):
    assert server.reply("tool cat 1000000; say ok", name="lines") == "ok"
    assert "64 MiB" in server.complete(f"tool cat {64 << 20}", name="lines").json()["error"]["message"]
    assert "tool cat 1000000" in server.reply("recall; prompt", name="lines")


def test_a_chat_request_is_denied_at_once_by_the_offered_option(server):
    assert server.reply("ask rm x; say , and on").startswith("denied, and on\n\n[Denied")


@pytest.mark.parametrize(("decision", "outcome"), [("allow", "allowed"), ("deny", "denied")])
def test_an_approval_selects_the_option_of_its_kind(server, decision, outcome):
    headers = {"X-Conversation-Id": decision}
    server.turn("say before; tool ls; ask rm x; say , and on", decision)
    [approval] = server.api.get("/approvals", headers=headers).json()["approvals"]
    server.api.post(f"/approvals/{approval['id']}", json={"decision": decision}, headers=headers).raise_for_status()
    assert server.settle(decision) == f"{outcome}, and on"


def test_an_interrupt_answers_the_pending_request(server):
    server.turn("ask rm x", "stuck")
    server.api.post("/interrupt", headers={"X-Conversation-Id": "stuck"}).raise_for_status()
    assert "cancelled" in server.settle("stuck")
    assert server.turn("say next", "stuck") == "next"


def test_a_replayed_history_is_not_new_output(server):
    server.turn("say old", "replay")
    os.kill(int(server.turn("pid", "replay")), 9)
    with server.events(name="replay") as events:
        assert any(name == "agent_error" for name, _ in events)
    assert server.turn("say new", "replay") == "new"
    assert sum(m["content"].count("old") for m in server.messages("replay") if m["role"] == "agent") == 1
    assert json.loads(server.turn("recall", "replay")) == ["say old", "pid", "say new"]


def test_a_death_is_an_error_with_the_code_and_the_end_of_stderr(server):
    response = server.complete("exit 3")
    assert response.status_code >= 500
    assert "code 3" in response.text
    assert "the scripted agent gives up" in response.text
    _, chunks = stream(server, "say partial; exit 1")
    assert any("error" in chunk for chunk in chunks)
    assert '"stop"' not in json.dumps(chunks)


def test_a_client_that_leaves_ends_the_agent(server):
    with server.streaming("pid; stall 600") as chunks:
        pid = int(next(filter(None, (joined([chunk]) for chunk in chunks))))
    eventually(lambda: not psutil.pid_exists(pid))
