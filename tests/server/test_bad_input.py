import socket

import pytest

from tests.serving import history

JSON = {"content-type": "application/json"}
FORM = {"content-type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\ndata\r\n--b--\r\n'
BODIES = {
    "malformed": b'{"content": ',
    "empty": b"",
    "bad UTF-8": b'{"content": "\xff"}',
    "lone surrogate": rb'{"content": "\ud800", "type": "user", "messages": [{"role": "user", "content": "\ud800"}]}',
    "deep": b"[" * 100_000,
    "not a number": b'{"temperature": NaN}',
}


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    return response.json()


def error(response, status):
    assert (response.status_code, response.json()["error"]["type"]) == (status, "invalid_request_error")
    return response.json()["error"]


@pytest.fixture(autouse=True)
def untouched(acp):
    before = acp.messages()
    yield
    assert acp.messages() == before


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_body_that_is_not_json(acp, body):
    assert problem(acp.api.post("/message", content=body, headers=JSON), 400)["errors"][0]["location"] == "body"
    assert error(acp.chat.post("/v1/chat/completions", content=body, headers=JSON), 400)["param"] == "body"


@pytest.mark.parametrize(
    ("body", "location"),
    [
        ("[]", "body"),
        ("null", "body"),
        ('{"content": "a"}', "body.type"),
        ('{"content": "a", "type": "other"}', "body.type"),
        ('{"content": 1, "type": "user"}', "body.content"),
        ('{"content": "a", "type": "user", "extra": 1}', "body.extra"),
        ('{"type": "user", "content": ' + "[" * 900 + "]" * 900 + "}", "body"),
    ],
    ids=lambda value: value[:40],
)
def test_a_schema_fault_names_the_field_whatever_the_case_of_the_type(acp, body, location):
    response = acp.api.post("/message", content=iter([body.encode()]), headers={"content-type": "Application/JSON"})
    assert problem(response, 422)["errors"][0]["location"].startswith(location)


def test_an_empty_message_or_an_endless_name(acp):
    problem(acp.post(" \n"), 400)
    assert problem(acp.post("a", "n" * 257), 422)["errors"][0]["location"] == "header.X-Conversation-Id"
    error(acp.complete("a", name="n" * 257), 400)


def test_a_wrong_content_type(acp):
    assert "application/json" in problem(acp.api.post("/message", data={"a": "b"}), 415)["detail"]
    assert "application/json" in error(acp.chat.post("/v1/chat/completions", data={"a": "b"}), 400)["message"]
    problem(acp.api.post("/upload", json={}), 415)


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        (FORM, b"rubbish", 400),
        ({"content-type": "multipart/form-data"}, b"rubbish", 400),
        (FORM, (PART % (b"file", b'; filename="a"'))[:-12], 422),
        (FORM, PART % (b"other", b'; filename="a"'), 422),
        (FORM, PART % (b"file", b""), 422),
        (FORM, PART % (b"file", b'; filename=".."'), 400),
        (FORM, PART % (b"file", b'; filename="%b"' % (b"n" * 300)), 400),
        ({}, b"rubbish", 400),
    ],
)
def test_a_broken_upload(acp, headers, body, status):
    problem(acp.api.post("/upload", content=body, headers=headers), status)


def test_an_unknown_route_or_method(acp):
    assert "/status" in problem(acp.api.get("/nowhere"), 404)["detail"]
    error(acp.chat.get("/status"), 404)
    wrong = acp.api.put("/message")
    problem(wrong, 405)
    assert wrong.headers["allow"] == "POST"
    error(acp.chat.get("/v1/chat/completions"), 405)
    assert acp.api.head("/events").status_code == 200


@pytest.mark.parametrize(("keyed", "status"), [(True, b"413"), (False, b"401")])
def test_an_oversized_or_keyless_body_is_refused_before_it_is_read(acp, keyed, status):
    key = acp.api.headers["authorization"] if keyed else ""
    with socket.create_connection((acp.api.base_url.host, acp.api.base_url.port), 60) as client:
        client.sendall(f"POST /message HTTP/1.1\r\nHost: a\r\nAuthorization: {key}\r\n".encode())
        client.sendall(b"Content-Length: 33554433\r\n\r\n")
        assert client.recv(100).split()[1] == status


def test_an_oversized_chunked_body(acp):
    error(acp.chat.post("/v1/chat/completions", content=iter([b" " * (1 << 20)] * 33), headers=JSON), 413)


def test_an_offer_of_http2_as_java_makes_it_is_passed_over(acp):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AAEAAEAAAAIAAAAB"}
    response = acp.chat.post("/v1/chat/completions", json={"messages": history("say hi")}, headers=offer)
    assert response.json()["choices"][0]["message"]["content"] == "hi"
