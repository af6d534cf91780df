"""What reaches a server that was given by its URL."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.conformance import documents
from moorage.conformance.cli import main
from moorage.conformance.harmless import Rules, why_not_type
from moorage.conformance.recording.proxy import proxy
from tests.conformance.proxied import answer, faults, run, unmarked

# Spelled out, so that the suite cannot widen what counts as harmless without this test seeing it.
SENTENCES = {"Hello. Please reply with one word.", "count 5", "wait 1", "wait 3"}
WORDS = {
    "type": {"user", "text", "image_url", "function"},
    "role": {"system", "developer", "user", "assistant", "tool"},
    "detail": {"auto", "low", "high"},
    "tool_choice": {"auto", "none"},
    "$schema": {"about:blank"},
}
PROMPTING = ("/message", "/v1/chat/completions")


def leaves(value, field=""):
    if isinstance(value, dict):
        return [leaf for key, each in value.items() for leaf in leaves(each, key)]
    return [leaf for each in value for leaf in leaves(each, field)] if isinstance(value, list) else [(field, value)]


def harm(body):
    return [
        (field, value)
        for field, value in leaves(body)
        if (isinstance(value, str) or (field in ("content", "text") and value is not None))
        and value not in SENTENCES | WORDS.get(field, set())
        and not (field == "url" and value.startswith("data:image/png;base64,"))
    ]


def test_a_default_run_sends_only_fixed_sentences(demo, capsys):
    seen = []

    def listen(request, forward):
        reply = forward(request)
        seen.append((request, reply.status))
        return reply

    urls = demo.urls()
    with proxy(urls["agentapi"], listen) as agentapi, proxy(urls["chat"], listen) as chat:
        flags = ["--api-key", demo.key, "--seed", "2", "--examples", "5", "--turns", "3"]
        code = main(["--agentapi", agentapi, "--chat", chat, *flags])
    report = capsys.readouterr().out
    assert code == 0, report

    assert not [request for request, _ in seen if request.method == "DELETE"]
    writes = {request.path for request, status in seen if request.method != "GET" and status != 405}
    assert writes == {*PROMPTING, "/upload", "/markdown"}
    prompts = [(request, status) for request, status in seen if request.path in PROMPTING]
    for request, status in prompts:
        try:
            assert harm(json.loads(request.body)) == [], request
        except (ValueError, RecursionError):
            assert b"content" not in request.body
        if status == 200 and (request.path == "/message" or request.headers.get("x-conversation-id")):
            assert request.headers["x-conversation-id"].startswith("conform-"), request
    assert sum(status >= 400 for _, status in prompts) > 100
    assert 10 < sum(status == 200 for _, status in prompts) < 40
    for what in ("a raw key", "a delete", "POST /interrupt", "POST /approvals/{id}"):
        assert f"{what} needs --unsafe" in report


def said(role, content):
    return {"id": 0, "role": role, "content": content, "time": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("message", "why"),
    [(said("user", "Clean up"), "somebody uses"), (said("agent", "Run rm?\n❯ 1. Yes\n  2. No"), "open question")],
)
def test_nothing_is_typed_where_it_could_answer_a_dialog(demo, message, why):
    paths = []

    def in_use(request, forward):
        paths.append(request.path)
        return answer(200, {"messages": [message]}) if request.path == "/messages" else forward(request)

    results = run(demo, unmarked(in_use), "A turn is logged", "/events fixture: turn", "/message fuzz", unsafe=False)
    assert (faults(results), len(results), paths.count("/message")) == ([], 3, 0)
    assert all(why in " ".join([result.skipped, *result.left_out]) for result in results)


@pytest.mark.parametrize(
    ("screen", "asks"),
    [
        ("│ ● 1. Trust folder │", True),
        ("Run it? [Y/n]", True),
        ("Run shell command? (Y)es/(N)o [Yes]:", True),
        ("Press Enter to continue", True),
        ("1. one\n2. two\n> ", False),
        ("Yes. What can I do for you?", False),
    ],
)
def test_a_dialog_is_told_from_a_reply(screen, asks):
    assert bool(why_not_type([said("user", "count 5"), said("agent", screen)])) == asks


FIELDS = st.sampled_from(["content", "text", "type", "role", "url", "messages", "name", "prompt"])
SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["raw", "user", "http://a.invalid"])
BODIES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(FIELDS, inner), max_leaves=8)


@pytest.mark.parametrize(("api", "id"), [("agentapi", "post-message"), ("chat", "createChatCompletion")])
def test_any_body_is_tamed_or_stopped(api, id):
    document = documents.load(api)
    rules, operation = Rules(document), documents.operations(document)[id]

    @given(BODIES)
    def check(body):
        tamed = rules.tame(body)
        assert harm(tamed) == []
        assert rules.objection(operation, "POST", json.dumps(tamed).encode()) is None
        assert not harm(body) or rules.objection(operation, "POST", json.dumps(body).encode())

    check()
