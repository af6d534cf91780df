import itertools
import json
import socket

from tests.server.conftest import KEY
from tests.serving import named


def until_stable(events):
    seen = []
    for event in events:
        seen.append(event)
        if event[1].get("status") == "stable":
            return seen
    raise AssertionError(seen)


def with_ids(server, name, last=None):
    """The (id, name, data) of /activity's events, up to the next `stable`."""
    headers = named(name) | ({"Last-Event-ID": last} if last else {})
    with server.api.stream("GET", "/activity", headers=headers) as response:
        lines = (line.partition(": ")[2] for line in response.iter_lines() if line and line[0] != ":")
        seen = []
        while not seen or seen[-1][2].get("status") != "stable":
            seen.append((next(lines), next(lines), json.loads(next(lines))))
        return seen


def test_events_open_at_once_unbuffered_and_beat(acp):
    with acp.api.stream("GET", "/events") as response:
        assert response.headers["cache-control"] == "no-cache"
        assert response.headers["x-accel-buffering"] == "no"
        lines = list(itertools.takewhile(lambda line: line != ": heartbeat", response.iter_lines()))
    assert lines[0] == "event: message_update"
    assert "event: status_change" in lines


def test_a_turn_is_running_then_text_then_stable(acp, name):
    acp.turn("say first", name)
    with acp.events(name=name) as events:
        until_stable(events)
        acp.post("say second", name)
        seen = [data.get("message") or data.get("status") for _, data in until_stable(events)]
    assert [word for word in seen if word] == ["say second", "running", "second", "stable"]


def test_a_reconnected_stream_alone_rebuilds_every_turn_and_error(acp, name):
    acp.turn("say one", name)
    with acp.events(name=name) as events:
        until_stable(events)
        acp.turn("error the model broke", name)
    acp.turn("say three", name)
    with acp.events(name=name) as events:
        seen = until_stable(events)
    updates = [(data["id"], data["message"]) for kind, data in seen if kind == "message_update"]
    assert updates == [(message["id"], message["content"]) for message in acp.messages(name)]
    (error,) = (data for kind, data in seen if kind == "agent_error")
    assert "the model broke" in error["message"]


def test_a_long_message_shows_its_marked_tail(acp, name):
    whole = acp.turn("chunks 20000 é\x7f漢字", name)
    with acp.api.stream("GET", "/events", headers=named(name)) as response:
        line = next(line for line in response.iter_lines() if line.startswith('data: {"id":2'))
    marker, _, tail = json.loads(line[6:])["message"].partition("\n")
    assert 100 << 10 < len(line.encode()) < 120 << 10
    assert "/messages" in marker
    assert whole.endswith(tail)
    assert whole.startswith("é\x7f漢字0 ")


def test_a_stalled_subscriber_delays_nobody_and_misses_no_final_text(acp, name):
    acp.turn("say hello", name)
    url = acp.api.base_url
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect((url.host, url.port))
        headers = f"Host: localhost\r\nAuthorization: Bearer {KEY}\r\nX-Conversation-Id: {name}"
        stalled.sendall(f"GET /events HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert acp.turn(f"chunks 6000 {'x' * 200}; say the-end", name).endswith("the-end")
        stalled.settimeout(60)
        received = b""
        while b'5999 the-end","time' not in received:
            received += stalled.recv(1 << 20)
    assert received.count(b"message_update") < 3000


def test_activity_is_a_snapshot_and_resumes_with_deltas(acp, name):
    acp.turn("think hm; say one", name)
    ((last, kind, snapshot),) = with_ids(acp, name)
    assert kind == "snapshot"
    assert [(m["text"], m["thought"]) for m in snapshot["messages"][1:]] == [("think hm; say one", ""), ("one", "hm")]
    acp.turn("tool Read; say a; say b; usage 2 1", name)
    resumed = with_ids(acp, name, last)
    kinds = [kind for kind, _ in itertools.groupby(kind for _, kind, _ in resumed)]
    assert kinds == ["message", "status", "message", "tool_call", "text", "usage", "end", "status"]
    assert [data["text"] for _, kind, data in resumed if kind == "text"] == ["a", "b"]
    assert with_ids(acp, name, resumed[2][0]) == resumed[3:]
    assert with_ids(acp, name, "stale-3")[0][1] == "snapshot"


def test_activity_deltas_add_up_to_the_screens_text(demo, name):
    demo.turn("hello", name)
    ((last, _, _),) = with_ids(demo, name)
    shown = demo.turn("count 12", name)
    view = ""
    for _, kind, data in with_ids(demo, name, last):
        if kind == "view":
            view = "".join(view.splitlines(keepends=True)[: data["keep"]]) + data["text"]
    assert view == shown == "\n".join(map(str, range(1, 13)))


def test_streams_end_with_their_conversation(acp, name):
    acp.turn("say hi", name)
    with acp.events(name=name) as events:
        until_stable(events)
        acp.api.delete(f"/conversations/{name}").raise_for_status()
        assert list(events) == []
