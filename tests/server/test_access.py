import json
import os

import httpx
import pytest

from tests.server.conftest import ACP, KEY
from tests.serving import eventually, serving

OPEN = {"/openapi.json", "/openapi-3.0.json", "/healthz"}
PREFLIGHT = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}


@pytest.mark.parametrize("offered", [None, "Bearer wrong", f"Basic {KEY}", f"Bearer {KEY}x", "Bearer é".encode()])
def test_a_key_guards_every_operation_but_the_open_ones(acp, offered):
    with httpx.Client(headers={"authorization": offered} if offered else {}, verify=False) as stranger:
        for client in (acp.api, acp.chat):
            document = client.get("/openapi.json").json()
            for path, item in document["paths"].items():
                for method in item:
                    response = stranger.request(method, document["servers"][0]["url"] + path)
                    assert response.status_code == (200 if path in OPEN else 401), path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1"}, 200),
        ({"host": "[::1]:3284"}, 200),
        ({"host": "LOCALHOST"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "localhost:1@rebound.example"}, 403),
        ({"host": "localhost:9", "origin": "http://localhost:9"}, 200),
        ({"host": "localhost:9", "origin": "http://localhost:3000"}, 403),
        ({"origin": "https://proxy.example", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://other.example", "sec-fetch-site": "cross-site"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_a_web_page_cannot_reach_either_port_by_default(demo, headers, status):
    for response in (demo.api.get("/status", headers=headers), demo.chat.get("/v1/models", headers=headers)):
        assert response.status_code == status
        assert "access-control-allow-origin" not in response.headers


def test_a_key_admits_any_host_but_no_foreign_origin(acp):
    assert acp.api.get("/status", headers={"host": "team.example"}).status_code == 200
    assert acp.chat.options("/v1/models", headers={"origin": "https://a.example", **PREFLIGHT}).status_code == 403


def test_listed_hosts_and_origins_a_key_from_a_variable_and_the_log(tmp_path):
    (tmp_path / ".env").write_bytes('\ufeff# note\r\n\r\nexport GREETING="a b$c"\r\n'.encode())
    flags = ["--api-key-env", "TEAM_KEY", "-a", "127.0.0.1,Team.example", "-o", "https://app.example/"]
    flags += ["--cors-origin", r"~https://\w+\.chat\.example", "--log-format", "json"]
    flags += ["--env-from-file", tmp_path / ".env", "--working-dir", tmp_path]
    with serving(*flags, *ACP, env=os.environ | {"TEAM_KEY": KEY, "COPY": f"Bearer {KEY}"}) as server:
        assert server.api.get("/status").status_code == 401
        server.api.headers["authorization"] = server.chat.headers["authorization"] = f"bearer {KEY}"
        hosts = [
            server.api.get("/status", headers={"host": host}).status_code for host in ("team.example", "localhost")
        ]
        assert hosts == [200, 403]
        for client, granted in ((server.api, "https://app.example"), (server.chat, "https://my.chat.example")):
            preflight = client.options("/healthz", headers={"origin": granted, **PREFLIGHT})
            assert preflight.headers["access-control-allow-headers"] == "authorization"
            assert client.get("/nowhere", headers={"origin": granted}).headers["access-control-allow-origin"] == granted
            assert client.get("/healthz", headers={"origin": granted + ".other.example"}).status_code == 403
        assert server.turn("env TEAM_KEY; env COPY; env GREETING; cwd") == f"unsetunseta b$c{tmp_path.resolve()}"

        id = server.complete("say walrus", name="narwhal").headers["x-request-id"]
        server.api.delete("/conversations/narwhal")
        eventually(lambda: "deleteConversation" in server.output)
        lines = [json.loads(line) for line in server.output.splitlines() if id in line]
        assert [(line["event"], line.get("outcome") or line["status"]) for line in lines] == [
            ("turn", "stop"),
            ("request", 200),
        ]
        assert not any(word in server.output for word in (KEY, "walrus", "narwhal"))
