"""Making room, expiry and time limits."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.server.conftest import ACP, PYTHON
from tests.serving import eventually, named, serving

NO_SPARES = ("--max-idle-runtimes", 0)


def live(server):
    conversations = server.api.get("/conversations").json()["conversations"]
    return sorted("anonymous" if each["anonymous"] else each["id"] for each in conversations if each["live"])


def test_the_longest_idle_makes_room_anonymous_first_and_is_resumed(tmp_path):
    with serving("--max-agents", 3, *NO_SPARES, *ACP, "--store", tmp_path) as server:
        server.turn("say a", "a")
        server.reply("say anonymous")
        server.turn("say b", "b")
        assert live(server) == ["a", "b", "default"]
        server.turn("say c", "c")
        assert live(server) == ["b", "c", "default"]
        assert json.loads(server.turn("recall", "a")) == ["say a"]

        server.post("stall 600", "a")
        with ThreadPoolExecutor() as threads:
            side_job = threads.submit(server.complete, "### Task:\n<chat_history>\nsay title")
            assert side_job.result().status_code == 429
            assert live(server) == ["a", "c", "default"]
            server.post("stall 600", "c")
            for refused in [threads.submit(server.complete, "say x"), threads.submit(server.post, "say x", "d")]:
                assert (refused.result().status_code, refused.result().headers["retry-after"]) == (429, "2")
        assert server.api.get("/status", headers=named("d")).status_code == 404


def test_idle_agents_expire_logs_are_bounded_and_a_turn_times_out():
    flags = ("--conversation-ttl", "100ms", "--conversations-max", 2, "--request-timeout", "200ms")
    with serving(*flags, *NO_SPARES, *ACP) as server:
        for name in "abc":
            server.turn(f"say {name}", name)
        eventually(lambda: live(server) == ["default"])
        assert server.api.get("/messages", headers=named("a")).status_code == 404
        assert "say b" in server.turn("prompt", "b")
        late = server.complete("stall 600")
        assert (late.status_code, late.headers["x-should-retry"]) == (500, "false")
        assert "--request-timeout" in late.json()["error"]["message"]


def test_a_named_program_with_no_profile_is_spared():
    with serving("--conversation-ttl", "50ms", "--conversations-max", 0, *NO_SPARES, *PYTHON) as server:
        server.turn("x = 42", "kept")
        server.turn("1", "newer")
        server.reply("1")
        eventually(lambda: "anonymous" not in live(server))
        assert server.turn("x", "kept") == "42"


def test_spares_start_once_the_chat_port_is_used_and_stay_under_the_bound():
    with serving("--max-agents", 4, "--demo") as server:
        server.turn("hello")
        assert "moorage_agents 1.0" in server.api.get("/metrics").text
        server.reply("hello")
        eventually(lambda: "moorage_agents 4.0" in server.api.get("/metrics").text)
        assert server.reply("recall") == "Nothing yet."
        assert "moorage_agents 4.0" in server.api.get("/metrics").text
        assert live(server) == ["anonymous", "anonymous", "default"]
