import pytest

from tests.server.conftest import ACP, gone
from tests.serving import eventually, named, serving


def approvals(server, name):
    return server.api.get("/approvals", headers=named(name)).json()["approvals"]


def decide(server, name, id, decision):
    return server.api.post(f"/approvals/{id}", json={"decision": decision}, headers=named(name))


@pytest.mark.parametrize(("decision", "outcome"), [("allow", "allowed"), ("deny", "denied")])
def test_a_question_ends_a_message_and_is_decided_once(acp, name, decision, outcome):
    asked = acp.turn("say before; ask rm x", name)
    assert asked.startswith("before\n\n")
    assert "2. Allow once" in asked
    (approval,) = approvals(acp, name)
    assert "rm x" in approval["title"]
    assert decide(acp, name, approval["id"], decision).json() == {"ok": True}
    assert acp.settle(name) == outcome
    assert decide(acp, name, approval["id"], decision).status_code == 404
    assert approvals(acp, name) == []


def test_an_option_is_picked_by_its_number(acp, name):
    acp.turn("ask rm x", name)
    path = f"/approvals/{approvals(acp, name)[0]['id']}"
    for body, status in [
        ({}, 422),
        ({"option": 1, "decision": "deny"}, 422),
        ({"option": 5}, 400),
        ({"option": 1}, 200),
    ]:
        assert acp.api.post(path, json=body, headers=named(name)).status_code == status
    assert acp.settle(name) == "always"


@pytest.mark.parametrize(
    ("words", "outcome"), [("YES", "allowed"), (" no\n", "denied"), ("1", "always"), ("reject ONCE", "denied")]
)
def test_a_message_answers_by_number_label_yes_or_no(acp, name, words, outcome):
    acp.turn("ask rm x", name)
    refused = acp.post("what?", name)
    assert refused.status_code == 409
    assert "2. Allow once" in refused.json()["detail"]
    assert acp.complete("yes", name=name).status_code == 409
    assert acp.turn(words, name) == outcome


def test_a_terminal_agents_question_is_answered_by_approval_or_by_keys(demo, name):
    demo.turn("ask", name)
    decide(demo, name, approvals(demo, name)[0]["id"], "allow").raise_for_status()
    assert demo.settle(name) == "Allowed. The plants are pretend-watered."
    demo.turn("ask", name)
    demo.post("2", name, type="raw")
    eventually(lambda: not approvals(demo, name))
    assert demo.settle(name) == "Denied. Nothing was done."


@pytest.mark.parametrize(("server", "script"), [("acp", "stall 600"), ("acp", "ask rm x"), ("demo", "wait 600")])
def test_interrupt_stops_the_turn_and_keeps_the_agent(request, name, server, script):
    server = request.getfixturevalue(server)
    server.turn("walrus", name)
    server.post(script, name).raise_for_status()
    if script.startswith("ask"):
        eventually(lambda: approvals(server, name))
    assert server.api.post("/interrupt", headers=named(name)).json() == {"ok": True}
    assert (server.status(name), approvals(server, name)) == ("stable", [])
    assert "walrus" in server.turn("recall", name)


def test_deleting_a_conversation_ends_all_that_its_agent_started(acp, python, name):
    daemon = acp.turn("daemon", name)
    stubborn = (
        "import subprocess as s; s.Popen('trap \"\" HUP TERM; sleep 600', shell=True, start_new_session=True).pid"
    )
    child = python.turn(stubborn, name)
    for server, pid in ((acp, daemon), (python, child)):
        assert not gone(pid)
        server.api.delete(f"/conversations/{name}").raise_for_status()
        assert gone(pid)
        assert server.api.get("/messages", headers=named(name)).status_code == 404


def test_deleting_default_begins_it_anew(python):
    python.turn("x = 1")
    python.api.delete("/conversations/default").raise_for_status()
    assert len(python.messages()) == 1
    assert "NameError" in python.turn("x")


@pytest.mark.parametrize(("mode", "outcome"), [("autonomous", "allowed"), ("restricted", "denied")])
def test_a_safety_mode_answers_for_the_user(mode, outcome):
    with serving(
        "--safety", mode, "--max-idle-runtimes", 0, *ACP, "--name", "gemini-cli", "--modes", "auto,default"
    ) as server:
        assert server.turn("ask rm x") == outcome
        assert server.reply("ask rm x") == outcome
        assert server.reply("### Task:\n<chat_history>\nask rm x") == "denied"
