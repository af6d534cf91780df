"""The suite can fail: each fault, planted in a proxy, is caught and named. With none, the same checks pass."""

import itertools
import re
from dataclasses import replace

import pytest

from moorage.conformance.recording.proxy import Reply
from tests.conformance.proxied import answer, each_part, faults, on, run, swapped, untouched

CHAT = "/v1/chat/completions"


def status_swapped(path, old, new):
    def handle(request, forward):
        reply = forward(request)
        return replace(reply, status=new) if reply.status == old else reply

    return on(path, handle)


def accepted_anyway(path, status):
    def handle(request, forward):
        reply = forward(request)
        return answer(200, {"ok": True}) if reply.status == status else reply

    return on(path, handle)


def key_ignored(path):
    """The proxy supplies the key, which it learns from the first request that has one."""
    keys = []

    def handle(request, forward):
        keys.extend(filter(None, [request.headers.get("authorization")]))
        if request.path == path:
            request.headers["authorization"] = keys[0]
        return forward(request)

    return handle


def no_replay(request, forward):
    reply = forward(request)
    return replace(reply, parts=itertools.dropwhile(lambda event: b"status_change" not in event, reply.parts))


def text_withheld(event):
    return b"" if b'"role":"agent"' in event and b"4\\n5" in event else event


def a_new_id_each(numbers):
    return lambda chunk: re.sub(rb"chatcmpl-\w+", b"chatcmpl-%d" % next(numbers), chunk)


def five_dropped_from_streams(part):
    return re.sub(rb'("content":"[^"]*)5', rb"\1", part) if part.startswith(b"data:") else part


def errors_as_text(request, forward):
    reply = forward(request)
    return reply if reply.status < 400 else Reply(reply.status, {"content-type": "text/plain"}, iter([b"Refused."]))


def early_stable(request, forward):
    """Nor is there any text yet, however slowly this test runs."""
    reply = swapped("/status", b'"running"', b'"stable"')(request, forward)
    return replace(reply, parts=(part.replace(b"Waited 3 s.", b"") for part in reply.parts))


ORDER, SILENT = "A stream is the role", "`stable` comes only after"
# The fault, the check that should catch it, and words by which the report names it.
PLANTED = {
    "a missing field": (swapped("/status", b',"transport":"pty"', b""), "GET /status fuzz", "transport"),
    "an extra field": (swapped("/messages", b'"role"', b'"x":1,"role"'), "/messages fixture: messages", "'x' was"),
    "a wrong constant": (swapped("/v1/models", b"docker-agent", b"moorage"), "/v1/models fuzz", "docker-agent"),
    "a wrong type": (swapped("/upload", b"true", b'"true"'), "fixture: upload", "$.ok"),
    "an unknown event": (swapped("/events", b"status_change", b"status"), "/events fixture: turn", "fits the spec"),
    "a lost error detail": (swapped("/message", b'"location":"body.type",', b""), "missing field", "errors[].location"),
    "errors as plain text": (on(CHAT, errors_as_text), "fixture: out of bounds", "text/plain"),
    "an ignored key": (key_ignored("/metrics"), "GET /metrics fuzz", "without authentication"),
    "an ignored key on chat": (key_ignored(CHAT), "/v1/models scenario: No key", "expected status 401"),
    "invalid input accepted": (
        accepted_anyway("/approvals/0", 422),
        "/approvals/{id} fuzz",
        "should have been rejected",
    ),
    "a 500 for broken JSON": (
        status_swapped("/message", 400, 500),
        "/message scenario: A body that is empty",
        "came 500",
    ),
    "no 413": (status_swapped(CHAT, 413, 500), "completions scenario: A body past", "expected status 413"),
    "a message swallowed when busy": (accepted_anyway("/message", 409), "A message during a turn", "was `running`"),
    "no 409": (status_swapped(CHAT, 409, 429), "A second request", "409, came 429"),
    "ids that skip": (swapped("/messages", b'"id":1,', b'"id":7,'), "ids that count up", "came [0, 7, 2"),
    "an early stable": (early_stable, SILENT, "expected `running` until"),
    "no replay": (on("/events", no_replay), "A new subscriber", "a replay of every message"),
    "stable before the last text": (each_part("/events", text_withheld), "A turn is `running`", "before `stable`"),
    "no [DONE]": (swapped(CHAT, b"data: [DONE]\n\n", b""), ORDER, "came role delta... finish:"),
    "no role chunk": (swapped(CHAT, b'"role":"assistant",', b""), ORDER, "came delta... finish done"),
    "an id a chunk": (each_part(CHAT, a_new_id_each(itertools.count())), ORDER, "one id on every chunk"),
    "no usage chunk": (each_part(CHAT, lambda part: b"" if b'"usage"' in part else part), "Usage, when", "finish done"),
    "streamed text that differs": (each_part(CHAT, five_dropped_from_streams), "Streamed text adds up", "4\\n5', came"),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_caught_and_named(demo, name):
    handle, check, words = PLANTED[name]
    found = faults(run(demo, handle, check))
    assert any(words in fault and "curl -Ni" in fault for fault in found), found
    assert demo.key not in "".join(found)


def test_the_same_proxy_passes_with_no_fault(demo):
    checks = {check for _, check, _ in PLANTED.values()}
    results = run(demo, untouched, *checks)
    assert faults(results) == []
    assert len(results) == len(checks)
