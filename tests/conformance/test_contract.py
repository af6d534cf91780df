"""Another server is held to the contract, and not to our additions or opinions."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from moorage.conformance import documents
from moorage.conformance.recording.proxy import Reply
from moorage.conformance.target import OURS_ONLY
from tests.conformance.proxied import answer, faults, on, run, unmarked

PATHS = ("/status", "/messages", "/message", "/events", "/upload", "/v1/models", "/v1/chat/completions")


def plainer(request, forward):
    """As other servers differ: only the contract's paths, no names, 500 when busy, a 413 in plain text."""
    if request.path not in PATHS:
        return Reply(404, {"content-type": "text/plain"}, iter([b"not found"]))
    assert request.path.startswith("/v1") or "x-conversation-id" not in request.headers
    reply = forward(request)
    if reply.status == 413:
        return Reply(413, {"content-type": "text/plain"}, iter([b"too large"]))
    return replace(reply, status=500) if (request.path, reply.status) == ("/message", 409) else reply


def test_a_server_without_our_additions_passes(demo):
    results = run(demo, unmarked(plainer), "fixture", "during a turn", "A body", "GET /status fuzz", "healthz fuzz")
    assert faults(results) == []
    outcomes = {result.check.name: result.skipped for result in results}
    assert outcomes["agentapi GET /healthz fuzz: Made-up requests"] == OURS_ONLY
    assert outcomes["agentapi POST /message scenario: A message during a turn is refused"] == ""
    assert outcomes["chat POST /v1/chat/completions scenario: A body past the limit gets 413"] == ""


def test_one_that_claims_them_must_have_them(demo):
    missing = on("/healthz", lambda *_: answer(404, {}, "application/problem+json"))
    assert len(faults(run(demo, missing, "agentapi GET /healthz"))) >= 2


@pytest.mark.skipif("MOORAGE_CONTRACTS" not in os.environ, reason="MOORAGE_CONTRACTS names no folder")
@pytest.mark.parametrize("api", ["agentapi", "chat"])
def test_what_is_left_without_the_additions_is_the_contract(api):
    def outline(document):
        return {
            (path, method): (
                {
                    status: set(documents.follow(document, each).get("content", ()))
                    for status, each in responses.items()
                },
                [documents.follow(document, each)["name"] for each in node.get("parameters", ())],
                node.get("security", document.get("security")) or [],
            )
            for path, item in document["paths"].items()
            for method, node in item.items()
            if (responses := node["responses"])
        }

    ours = documents.contract(documents.load(api))
    theirs = json.loads(Path(os.environ["MOORAGE_CONTRACTS"], f"{api}.json").read_bytes())
    assert outline(ours) == outline(theirs)
    for name, schema in theirs["components"]["schemas"].items():
        assert ours["components"]["schemas"][name].get("properties", {}).keys() == schema.get("properties", {}).keys()
