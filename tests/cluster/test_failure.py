import contextlib

import httpx
import pytest

from tests.serving import eventually, named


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

    # Once HAProxy has noticed, the lost names are unknown, so no turn was run a second time.
    for name in lost:
        eventually(lambda name=name: front.api.get("/status", headers=named(name)).status_code == 404)
        assert front.reply("recall", name=name) == "[]"
        assert front.messages(name)[-1]["content"] == "[]"
    for name in kept:
        assert prompt in front.reply("recall", name=name)
        assert cluster.holders(name) == [homes[name]]
