from collections import Counter
from pathlib import Path

from tests.serving import named

NAMES = [*(f"task-{number}" for number in range(8)), "with, a comma", "with/a slash"]


def uploads_of(client, name):
    """Each replica has a folder of its own."""
    response = client.post("/upload", files={"file": ("a.txt", b"a")}, headers=named(name))
    return Path(response.json()["filePath"]).parents[1]


def test_names_stay_with_their_replica_across_both_ports(cluster):
    front, used = cluster.front, set()
    for name in NAMES:
        pid = front.turn("pid", name)
        assert front.reply("pid", name=name) == pid
        assert [message["content"] for message in front.messages(name)[1:]] == ["pid", pid] * 2
        [holder] = cluster.holders(name)
        used.add(holder)
        front.api.delete(f"/conversations/{name}").raise_for_status()
        assert not cluster.holders(name)
    assert len(used) == 3


def test_no_name_is_default_on_the_agentapi_port(cluster):
    pid = cluster.front.turn("pid")
    assert cluster.front.reply("pid", name="default") == pid
    assert (
        cluster.front.api.get("/messages", headers={"X-Conversation-Id": ""}).json()["messages"][-1]["content"] == pid
    )


def test_a_chat_client_with_no_name_always_meets_the_same_files(cluster):
    assert len({cluster.front.reply("cwd") for _ in range(4)}) == 1


def test_an_upload_lands_where_its_conversation_is(cluster):
    for name in NAMES[:3]:
        cluster.front.turn("hello", name)
        [holder] = cluster.holders(name)
        assert uploads_of(cluster.front.api, name) == uploads_of(holder.api, name)
        holder.api.delete(f"/conversations/{name}").raise_for_status()


def test_each_replica_gets_about_a_third_of_the_names(cluster):
    shares = Counter(uploads_of(cluster.front.api, f"name-{number}") for number in range(300))
    assert len(shares) == 3
    assert all(80 <= share <= 120 for share in shares.values()), shares


def test_streams_are_not_buffered(cluster, tmp_path):
    """The turn goes on only once both streams have shown its first word."""
    front = cluster.front
    front.turn("hello", "streams")
    with (
        front.events(name="streams") as events,
        front.streaming(f"say first; wait {tmp_path}/go; say second", name="streams") as chunks,
    ):
        texts = (chunk["choices"][0]["delta"].get("content") for chunk in chunks if chunk != "[DONE]")
        assert next(filter(None, texts)) == "first"
        assert any(data.get("message") == "first" for _, data in events)
        (tmp_path / "go").touch()
        assert "".join(filter(None, texts)) == "second"
