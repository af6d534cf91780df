import asyncio
import contextlib
import os
import select
import signal
import socket
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyghostty import Terminal

from moorage.runner.errors import SetupError
from moorage.server import attach_window
from moorage.server.attach_remote import connect
from moorage.server.attach_window import Window
from tests.attaching import DETACH, seated
from tests.serving import MOORAGE, eventually, serving

KEY = "sesame"


@pytest.fixture(scope="module")
def server():
    with serving("--max-agents", "20", "--demo", key=KEY) as server:
        yield server


def attached(server, name):
    server.turn("first", name)
    flags = "-u", f"127.0.0.1:{server.api.base_url.port}", "-c", name, "--api-key-env", "THE_KEY"
    proxied = {"http_proxy": str(server.chat.base_url), "no_proxy": "none.invalid"}  # It must go direct all the same.
    return seated(*MOORAGE, "attach", *flags, env={**os.environ, "THE_KEY": KEY, **proxied})


def test_it_shows_the_screen_passes_keys_and_detaches(server):
    with attached(server, "keys") as seat:
        seat.shows("You said: first")
        seat.shows("Ctrl+] detaches | keys")
        assert b"\x1b[1mdemo>" in seat.output
        assert seat.terminal.mode(2004), "the demo asks for marked pastes"
        seat.type("héllo \u2028 wörld\r")
        seat.shows("You said: héllo")
        seat.type("wait 100\r")
        eventually(lambda: server.status("keys") == "running")
        seat.type("\x03")
        server.settle("keys")
        seat.type(f"last words\r{DETACH}unheard\r")
        assert seat.ends() == 0
        assert seat.screen().strip() == "Detached. The agent is still running."
    eventually(lambda: server.settle("keys") == "You said: last words")
    heard = server.turn("recall", "keys")
    assert "- first" in heard
    assert "unheard" not in heard


def test_a_high_screen_follows_its_end_scrolls_and_fits_a_resize(server):
    with attached(server, "high") as seat:
        server.turn("count 40", "high")
        seat.shows("39\n40\n")
        assert "You said: first" not in seat.screen()
        seat.type("\x1b[5~\x1b[5~")
        seat.shows("You said: first")
        seat.type("x")
        seat.shows("demo> x")
        seat.resize(100, 70)
        seat.shows("You said: first")
        seat.process.send_signal(signal.SIGTERM)
        assert seat.ends() == 128 + signal.SIGTERM


def test_the_terminal_is_restored_when_the_conversation_ends(server):
    with attached(server, "ended") as seat:
        seat.shows("demo>")
        server.api.delete("/conversations/ended").raise_for_status()
        assert seat.ends() == 1
        assert seat.screen().strip() == "The conversation was ended, or the server stopped."


def test_it_gives_up_when_the_server_takes_no_keys(server):
    with attached(server, "stalled") as seat:
        seat.shows("demo>")
        server.process.send_signal(signal.SIGSTOP)
        try:
            os.set_blocking(seat.keyboard, False)
            eventually(lambda: flood(seat))
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert seat.ends() == 1
        assert "The server has not taken the last 1 MiB of keys." in seat.screen()


def flood(seat):
    with contextlib.suppress(BlockingIOError):
        while select.select([], [seat.keyboard], [], 0.05)[1] and seat.process.poll() is None:
            seat.type("x" * 4096)
    return "has not taken" in seat.screen()


def test_viewers_that_come_and_lag_at_different_times_all_get_the_whole_screen(server):
    def rows_until(text, frames):
        rows = {}
        while text not in rows.values():
            rows |= {row["index"]: row["text"] for row in next(frames)[1]["rows"]}
        return [row for _, row in sorted(rows.items())]

    server.turn("one", "viewers")
    with contextlib.ExitStack() as stack:
        viewers = []
        for prompt in ("two", "count 500", "last"):
            viewers += [stack.enter_context(server.events("/terminal", "viewers")) for _ in range(2)]
            server.turn(prompt, "viewers")
        viewers.append(stack.enter_context(server.events("/terminal", "viewers")))
        screens = [rows_until("You said: last", frames) for frames in viewers]
    above = [screen[: screen.index("You said: last")] for screen in screens]
    assert "500" in above[-1]
    assert above == above[-1:] * 7


def test_it_needs_a_terminal():
    result = subprocess.run([*MOORAGE, "attach", "-u", ":"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "moorage attach needs a terminal as its input and its output.\n")


def test_each_way_to_fail_names_its_cause(server):
    async def cause(url, key=KEY, name="default"):
        with pytest.raises(SetupError) as caught:
            async with connect(str(url), key, name):
                pass
        return str(caught.value)

    async def check(unheard):
        assert "Give --api-key" in await cause(server.api.base_url, key="wrong")
        assert "There is no conversation 'nobody'" in await cause(server.api.base_url, name="nobody")
        assert "a header cannot" in await cause(server.api.base_url, name="two\nlines")
        assert "describes no terminal" in await cause(server.chat.base_url)
        assert "is not an address" in await cause("127.0.0.1:port")
        assert f"No connection to {unheard}" in await cause(unheard)

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        asyncio.run(check(f"127.0.0.1:{unheard.getsockname()[1]}"))


def frame(rows, before=()):
    old = dict(enumerate(before))
    changed = [{"index": index, "text": text} for index, text in enumerate(rows) if old.get(index) != text]
    return {"height": len(rows), "rows": changed, "paste": False, "application_keys": False}


def drawn(*screens):
    """The lines above the bar, after each screen in turn."""
    window, terminal, before = Window("name"), Terminal(12, 6), []
    terminal.feed(attach_window.ENTER.encode())
    for rows in screens:
        window.take(frame(rows, before))
        terminal.feed(window.draw(12, 6).encode())
        before = rows
    lines = [line.rstrip() for line in terminal.text().split("\n")]
    terminal.close()
    return lines[:5]


@given(st.lists(st.lists(st.text("ab", min_size=1, max_size=12), max_size=9), min_size=1, max_size=6))
def test_any_series_of_frames_leaves_the_end_of_the_last(screens):
    assert drawn(*screens) == [*screens[-1][-5:], *[""] * 5][:5]


def test_a_gap_of_a_full_screen_program_is_closed_up():
    assert drawn(["text", *["|"] * 900, "prompt"]) == ["text", "|", "|", "prompt", ""]


def test_no_control_but_colour_reaches_the_terminal():
    window = Window("\x1b]0;name\x07")
    window.take(frame(["\x1b[31mred\x1b]52;c;eA==\x07\x9b2J"]))
    output = window.draw(80, 24)
    assert "\x1b[31mred]52;c;eA==2J" in output
    assert "\x1b]" not in output
