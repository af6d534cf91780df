"""An excuse covers the request that it is meant for, and not its neighbour."""

from types import SimpleNamespace

import pytest

from moorage.conformance.refusals import is_rightful

CHAT = "createChatCompletion"


def chat(*messages, **options):
    return {"messages": [{"role": role, "content": content} for role, content in messages], **options}


def excused(id, status, body=None, name="", said=b"", extended=True):
    target = SimpleNamespace(extended=extended, demo=extended, conversation="ours")
    request = SimpleNamespace(headers={"X-Conversation-Id": name})
    return is_rightful(
        target, SimpleNamespace(id=id), body, SimpleNamespace(status=status, request=request, content=said)
    )


@pytest.mark.parametrize(
    ("id", "status", "rightful", "wrongful"),
    [
        ("get-status", 404, {"name": "unknown"}, {"name": "ours"}),
        ("get-status", 404, {"name": "unknown"}, {"name": ""}),
        ("post-message", 400, {"body": {"type": "user", "content": " "}}, {"body": {"type": "user", "content": "a"}}),
        (
            "post-message",
            400,
            {"body": {"type": "user", "content": "a\x1b"}, "said": b"control character"},
            {"body": {"type": "user", "content": "a\n\tb"}, "said": b"control character"},
        ),
        ("post-upload", 400, {"body": {"file": "", "\x18": ""}}, {"body": {"file": "", "é": ""}}),
        (CHAT, 400, {"body": chat(("user", "a"), ("assistant", "b"))}, {"body": chat(("user", "a"), ("system", "b"))}),
        (CHAT, 400, {"body": chat(("user", []))}, {"body": chat(("user", [{"type": "text", "text": "a"}]))}),
        (
            CHAT,
            400,
            {"body": chat(("user", "a"), top_p=None), "extended": False},
            {"body": chat(("user", "a"), top_p=None)},
        ),
        (CHAT, 429, {"extended": False}, {}),
    ],
)
def test_an_excuse_is_narrow(id, status, rightful, wrongful):
    assert excused(id, status, **rightful)
    assert not excused(id, status, **wrongful)


@pytest.mark.parametrize("status", [401, 403, 404, 409, 413, 422, 500, 503])
def test_no_other_status_is_excused_for_a_prompt(status):
    assert not excused(CHAT, status, chat(("user", "a")), name="unknown")
    assert not excused("post-message", status, {"type": "user", "content": "a"}, name="unknown")
