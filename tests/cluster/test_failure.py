import contextlib

import httpx
import pytest


def text_of(chunks):
    return (chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks if chunk != "[DONE]")


def test_killing_a_replica_fails_only_its_own_turns(cluster, tmp_path):
    front, names = cluster.front, [f"task-{number}" for number in range(8)]
    with contextlib.ExitStack() as stack:
        prompt = f"say first; wait {tmp_path}/go; say second"
        streams = {name: text_of(stack.enter_context(front.streaming(prompt, name=name))) for name in names}
        assert all("first" in stream for stream in streams.values())
        homes = {name: cluster.holders(name)[0] for name in names}
        victim = homes[names[0]]
        lost = [name for name in names if homes[name] is victim]
        kept = [name for name in names if name not in lost]
        assert len({homes[name] for name in kept}) == 2

        victim.process.kill()
        victim.process.wait()
        (tmp_path / "go").touch()
        for name in lost:
            with pytest.raises(httpx.TransportError):
                list(streams[name])
        for name in kept:
            assert "".join(streams[name]) == "second"

    for name in kept:
        assert prompt in front.reply("recall", name=name)
        assert cluster.holders(name) == [homes[name]]
    for name in lost:
        assert front.post("recall", name).status_code == front.complete("recall", name=name).status_code == 503
        assert not cluster.holders(name)
    for path in ("/chat", "/chat/static/main.js", "/openapi.json", "/healthz") * 3:
        assert front.api.get(path).status_code == 200
    assert front.api.post("/markdown", json={"texts": ["a"]}).status_code == 200

    cluster.restart(victim)
    for name in lost:
        assert [message["role"] for message in front.messages(name)] == ["agent", "user", "agent"]
        assert "failed" in front.settle(name)
        assert front.reply("say again", name=name) == "again"
