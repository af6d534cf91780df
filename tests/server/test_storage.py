"""`--db` through a real server. tests/runner/test_store.py has the file itself."""

import json
import resource
import stat
import subprocess

import pytest

from tests.server.conftest import ACP, content, gone
from tests.serving import ANY_PORTS, MOORAGE, eventually, history, named, serving


def test_what_was_acknowledged_survives_a_kill_and_is_not_run_again(tmp_path):
    db = tmp_path / "moorage.db"
    flags = ("--db", db, "--max-idle-runtimes", 0, *ACP, "--store", tmp_path)
    cut = f"say half; wait {tmp_path}/go; touch {tmp_path}/twice"
    with serving(*flags) as server:
        server.turn("say one")
        server.turn("think hm; say kept", "a")
        server.turn("say secret", "deleted")
        server.api.delete("/conversations/deleted")
        orphan = server.turn("daemon", "a")
        before = server.messages("a")
        second = subprocess.run([*MOORAGE, "server", *ANY_PORTS, *map(str, flags)], capture_output=True, text=True)
        assert (second.returncode, second.stderr) == (1, f"{db}: another program is using it. It is left as it is.\n")
        with server.streaming(cut, name="a") as events:
            next(chunk for chunk in events if content([chunk]))
            server.process.kill()
    eventually(lambda: gone(orphan))
    (tmp_path / "go").touch()
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("moorage.db*")} == {0o600}

    with serving(*flags) as server:
        assert {each["id"] for each in server.api.get("/conversations").json()["conversations"]} == {"default", "a"}
        *kept, asked, failed = server.messages("a")
        assert (kept, asked["content"]) == (before, cut)
        assert "The server stopped during this turn" in failed["content"]
        retry = named("a") | {"x-stainless-retry-count": "1"}
        assert (
            server.chat.post("/v1/chat/completions", json={"messages": history(cut)}, headers=retry).status_code == 409
        )
        assert "say kept" in server.reply("prompt", name="a")
        assert json.loads(server.turn("recall")) == ["say one"]
    assert not (tmp_path / "twice").exists()
    assert b"secret" not in db.read_bytes()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process")
def test_a_full_disk_fails_the_request_and_not_the_file(tmp_path):
    flags = ("--db", tmp_path / "db", "--log-level", "warning", *ACP)
    with serving(*flags) as server:
        server.turn("say one")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
        assert server.post("x" * 400_000).status_code == 503
        assert len(server.messages()) == 3
        assert "not stored" in server.turn("big 400000")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert json.loads(server.turn("recall")) == ["say one", "big 400000"]
        before = server.messages()
    with serving(*flags) as server:
        assert server.messages() == before
