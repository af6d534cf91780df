import json
import re
import shutil

import pytest

from moorage.conformance import documents, replay
from moorage.conformance.findings import perform
from moorage.conformance.judge import Judge
from moorage.conformance.recording.__main__ import record, stage
from moorage.conformance.recording.sessions import SESSIONS
from moorage.conformance.target import Target, Terms
from moorage.conformance.wire import Event
from tests.acp import SCRIPTED
from tests.conformance.proxied import faults

FIXTURES = replay.fixtures()


def steps(api):
    return [step for fixture in FIXTURES for step in fixture["exchanges"] if step["api"] == api]


@pytest.mark.parametrize("api", ["agentapi", "chat"])
def test_they_cover_every_operation_status_and_event(api):
    document = documents.load(api)
    recorded = {(step["operation"], str(step["response"]["status"])) for step in steps(api)}
    for id, operation in documents.operations(document).items():
        assert {(id, status) for status in operation.statuses - {"default"}} <= recorded
    refusals = document["components"]["responses"].get("Problem", {}).get("description", "")
    assert set(re.findall(r"\b[45]\d\d\b", refusals)) <= {status for _, status in recorded}
    named = (node.get("properties", {}).get("event", {}).get("const") for node in documents.objects(document))
    events = {event.get("event") for step in steps(api) for event in step["response"].get("events", ())}
    assert set(named) - {None} == events - {None}


@pytest.mark.parametrize("api", ["agentapi", "chat"])
def test_they_fit_the_spec_as_recorded(api):
    judge, operations = Judge(documents.load(api)), documents.operations(documents.load(api))
    for step in steps(api):
        operation, request, response = operations[step["operation"]], step["request"], step["response"]
        wrong = judge.request(operation, request["path"], request["headers"], replay.body(request))
        assert request["valid"] == (not wrong) == (response["status"] not in (400, 401, 415, 422)), (step, wrong)
        for event in response.get("events", ()):
            assert judge.event(operation, Event(event.get("event"), event["data"], event.get("id"))) is None
        if "events" not in response:
            assert judge.answer(operation, response["status"], response["headers"], replay.body(response)) is None


@pytest.mark.parametrize("needs", ["scripted", "locked"])
def test_those_that_the_demo_cannot_give_replay_on_an_acp_agent(needs):
    with stage(needs, SCRIPTED) as targets:
        results = [perform(check) for check in replay.checks(targets, [needs])]
    assert faults(results) == []
    assert len(results) >= 2
    assert not any(result.skipped for result in results)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_recording_again_gives_the_same_file(demo):
    terms = Terms(demo.key, unsafe=True)
    targets = {api: Target(api, url, documents.load(api), terms) for api, url in demo.urls().items()}
    for name in ("agentapi-upload", "agentapi-interrupt", "chat-plain"):
        session = next(session for session in SESSIONS if f"{session.api}-{session.name}" == name)
        stored = json.loads((replay.FOLDER / f"{name}.json").read_bytes())
        assert record(session, targets)["exchanges"] == stored["exchanges"]
