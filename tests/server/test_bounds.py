"""Input with no end, at a server whose memory is capped. Each must be refused, and the server must go on."""

import contextlib
import itertools
import resource
import socket
import sys

import pytest

from moorage.handlers.sse import MOST_SUBSCRIBERS
from tests.server.conftest import ACP
from tests.serving import MOORAGE, eventually, history, serving

CAP_KIB = 900_000
CAPPED = ("sh", "-c", f'ulimit -d {CAP_KIB} && exec "$@"', "sh", *MOORAGE)
MEGABYTE = b"a" * (1 << 20)
POST = b"POST /message HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


@pytest.fixture(scope="module")
def capped():
    with serving("--max-idle-runtimes", 0, "--log-level", "warning", *ACP, program=CAPPED) as server:
        yield server
        assert server.turn("say alive") == "alive"


def connect(server):
    return socket.create_connection((server.api.base_url.host, server.api.base_url.port), 60)


@pytest.mark.parametrize("opening", [b"GET /", POST + b"Cookie: "], ids=["address", "header"])
def test_an_endless_head(capped, opening):
    with connect(capped) as client, pytest.raises(ConnectionError):
        for piece in [opening, *[MEGABYTE] * 100]:
            client.sendall(piece)


def test_a_body_that_goes_on_after_its_refusal(capped):
    with connect(capped) as client:
        client.sendall(POST + b"Transfer-Encoding: chunked\r\n\r\n")
        for _ in range(CAP_KIB >> 10):
            client.sendall(b"100000\r\n%b\r\n" % MEGABYTE)
        assert client.recv(100).split()[1] == b"413"


def test_the_largest_body_and_the_largest_upload_pass(capped):
    size = (32 << 20) - 100
    text = '\\"[{,' * 500_000 + "a" * (size - 3_500_007) + "\nlength"
    assert capped.reply(text) == str(len(text))
    for size, status in [(10 << 20, 200), ((10 << 20) + 1, 400)]:
        assert capped.api.post("/upload", files={"file": ("a", bytes(size))}).status_code == status


def test_a_body_of_the_smallest_values(capped):
    body = b'{"messages": [%b{}]}' % (b"{}," * (10 << 20))
    response = capped.chat.post("/v1/chat/completions", content=body, headers={"content-type": "application/json"})
    assert response.status_code == 413
    assert "values" in response.json()["error"]["message"]


def test_a_history_far_longer_than_any_chat(capped):
    messages = history(*["a"] * 50_000, "say end")
    assert capped.chat.post("/v1/chat/completions", json={"messages": messages}).status_code == 200


@pytest.mark.parametrize(
    ("prompt", "limit"),
    [("; ".join(["big 8000000"] * 80), "limit of 67108864 characters"), ("big 70000000", "longer than 64 MiB")],
    ids=["reply", "line"],
)
def test_an_agent_that_floods(capped, prompt, limit):
    assert limit in capped.complete(prompt).json()["error"]["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs more descriptors than others allow")
def test_one_subscriber_too_many(capped):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * MOST_SUBSCRIBERS), hard))
    with contextlib.ExitStack() as stack:
        for client in map(connect, itertools.repeat(capped, MOST_SUBSCRIBERS)):
            stack.enter_context(client).sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12).endswith(b"200")
        refused = capped.api.get("/events")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    eventually(lambda: "moorage_subscribers 0.0" in capped.api.get("/metrics").text)
