"""An edit to a copy of the specs changes behaviour, with no edit to Python."""

import json

import httpx
import pytest

from moorage.server.spec import NAMES, OWN
from tests.server.conftest import ACP, KEY
from tests.serving import eventually, serving


def documents():
    return {name: json.loads((OWN / f"{name}.json").read_text()) for name in NAMES}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    agentapi, chat = documents().values()
    schemas, paths = chat["components"]["schemas"], agentapi["paths"]
    options = schemas["ChatCompletionRequest"]["properties"]
    options["temperature"]["maximum"] = 5
    options["top_p"]["maximum"] = 0.5
    options["stop"]["default"] = "STOP"
    schemas["ChatCompletionMessage"]["properties"]["role"]["enum"].append("function")
    schemas["Model"]["properties"]["owned_by"]["const"] = "our-team"
    schemas["Model"]["properties"]["tier"] = {"type": "string", "default": "gold"}
    schemas["Model"]["required"].append("tier")
    schemas["ChatCompletionChunk"]["properties"]["object"]["const"] = "piece"
    chat["paths"]["/v1/models"]["get"]["security"] = []
    schemas = agentapi["components"]["schemas"]
    schemas["MessageType"]["enum"] = ["user"]
    schemas["MessageRequestBody"]["required"] = ["content"]
    schemas["ApprovalDecision"]["required"] = ["reason"]
    agentapi["components"]["parameters"]["ConversationId"]["schema"]["maxLength"] = 8
    agentapi["servers"] = [{"url": "http://127.0.0.1:3284/api/"}]
    paths["/state"] = paths.pop("/status")
    paths["/ping"] = {"get": paths["/healthz"]["get"] | {"operationId": "get-health"}}
    del paths["/upload"], paths["/healthz"]["get"]["security"]
    folder = tmp_path_factory.mktemp("specs")
    (folder / "chat.json").write_text(json.dumps(chat))
    (folder / "AgentAPI.JSON").write_text("\n" + json.dumps(agentapi, indent=2), "utf-8-sig", newline="\r\n")
    with serving("--specs", folder, *ACP, key=KEY) as server:
        server.api.base_url = server.api.base_url.join("/api")
        yield server, agentapi, chat


def test_each_port_serves_its_edited_document_with_a_server_that_works(edited):
    server, *expected = edited
    for client, document in zip((server.api, server.chat), expected, strict=True):
        reached = [document["servers"][0] | {"url": str(client.base_url).rstrip("/")}]
        assert client.get("/openapi.json").json() == document | {"servers": reached}
        legacy = client.get("/openapi-3.0.json").json()
        assert (legacy["openapi"], legacy["paths"].keys()) == ("3.0.3", document["paths"].keys())


def test_a_looser_and_a_tighter_bound(edited, acp):
    server = edited[0]
    assert [each.complete("hi", temperature=4).status_code for each in (acp, server)] == [400, 200]
    assert [each.complete("hi", top_p=0.9).status_code for each in (acp, server)] == [200, 400]
    assert server.post("hi", "nine-long").status_code == 422


def test_a_wider_and_a_narrower_enum(edited, acp):
    messages = [{"role": "function", "content": "say a"}]
    assert [each.complete(messages=messages).status_code for each in (acp, edited[0])] == [400, 200]
    assert edited[0].post("x", type="raw").status_code == 422


def test_a_default(edited):
    assert edited[0].reply("say aSTOPb") == "a"
    assert edited[0].reply("say aSTOPb", stop="b") == "aSTOP"


def test_a_constant_and_a_new_field_with_a_default(edited):
    (model,) = edited[0].chat.get("/v1/models").json()["data"]
    assert (model["owned_by"], model["tier"]) == ("our-team", "gold")
    with edited[0].streaming("hi") as events:
        assert next(events)["object"] == "piece"


def test_a_shorter_and_a_longer_required_list(edited):
    assert edited[0].api.post("/message", json={"content": "hi"}).status_code == 200
    refused = edited[0].api.post("/approvals/1", json={"decision": "deny"})
    assert refused.json()["errors"][0]["location"] == "body.reason"


def test_an_opened_and_a_closed_operation(edited):
    assert httpx.get(edited[0].chat.base_url.join("/v1/models"), verify=False).status_code == 200
    assert httpx.get(edited[0].api.base_url.join("healthz"), verify=False).status_code == 401


def test_a_moved_a_removed_and_an_added_path_under_the_servers_url(edited):
    api = edited[0].api
    statuses = [api.get(path).status_code for path in ("/state", "/ping", "/status", "/upload")]
    assert statuses == [200, 200, 404, 404]
    assert api.get(api.base_url.join("/state")).status_code == 404


def test_reload_applies_a_saved_spec_and_keeps_the_agent_and_the_last_good_spec(tmp_path):
    path, document = tmp_path / "agentapi.json", documents()["agentapi"]
    path.write_text(json.dumps(document))
    with serving("--specs", tmp_path, "--reload", *ACP) as server:
        server.turn("say before")
        document["components"]["schemas"]["MessageRequestBody"]["properties"]["content"]["maxLength"] = 6
        path.write_text(json.dumps(document))
        eventually(lambda: "is reloaded" in server.output)
        assert server.post("say too long").status_code == 422
        path.write_text("{\n  oops")
        eventually(lambda: f"{path}:2:3: this is not JSON" in server.output)
        assert server.post("say too long").status_code == 422
        assert server.turn("recall") == '["say before"]'
