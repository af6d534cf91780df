"""Much output, hostile output, and what a terminal owes its program."""

import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from moorage.runner.errors import Busy
from moorage.runner.events import End, Painted
from moorage.runner.prompts import Prompt
from moorage.runner.terminal import message
from moorage.runner.terminal.screen import Screen
from moorage.runner.terminal.signals import Signals
from moorage.runner.terminal.tape import Tape
from tests.driving import driving
from tests.terminal import PYTHON, agent, ready, script

CSI = "?1049h ?1049l ?2004h ?2004l 2J 3J H 6n c 999S 999L 5;9r 9999b ?6h ?7l >4;?m"
OSC = ["0;⠋ t\x07", "9;4;3\x07", "7501;state=error:msg=*\x07", "7501;state=clear\x07", "52;"]
ESC = [*(f"[{code}" for code in CSI.split()), *(f"]{code}" for code in OSC), "c", "#8", "_G", "P", "\\"]
SEQUENCES = [*(f"\x1b{code}" for code in ESC), "\r\n", "\x08", "\t", "語", "👩\u200d👧", "e\u0301", "> ", "1. Yes"]


@pytest.mark.anyio
async def test_long_output_is_whole(tmp_path):
    async with ready(tmp_path, PYTHON) as python:
        for expression in [
            "''.join('row %d\\n' % n + '\\n' * (n % 3) for n in range(60_000)) + 'end'",
            "'ab ' * 300_000 + '.'",
        ]:
            events = await python.turn(f"print({expression})")
            assert events.text == events.view == eval(expression)


@pytest.mark.anyio
async def test_a_reply_past_the_limit_is_cut_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(message, "MAX_REPLY", 200_000)
    async with ready(tmp_path, PYTHON) as python:
        events = await python.turn("print('0123456789\\n' * 100_000)")
        assert events[-1] == End("length") and events.text == events.view
        assert events.text.endswith(message.CUT) and 199_000 < len(events.text) < 201_000
        assert (await python.turn("1 + 1")).text == "2"


@pytest.mark.anyio
@pytest.mark.parametrize("seed", range(3))
async def test_random_sequences_leave_the_terminal_working(tmp_path, seed):
    chance = random.Random(seed)
    noise = b"".join(chance.choice([chance.randbytes(5), *map(str.encode, SEQUENCES)]) for _ in range(3000))
    body = "input('> '); os.write(1, open('noise', 'rb').read()); sys.exit(7)"
    launched = agent(tmp_path, script(body), height=50)
    (tmp_path / "work/noise").write_bytes(noise)
    async with driving(launched) as it:
        await it.until()
        it.transport.send(Prompt("go"))
        while not hasattr(last := (await it.until())[-1], "code"):
            it.transport.terminal.styled()
        assert last.code == 7


@pytest.mark.anyio
async def test_queries_are_answered_in_order_and_truly(tmp_path):
    body = """
        tty.setraw(0)
        write('ab\\x1b[6n\\x1b]7501;?\\x07\\x1b[c')
        write('\\r\\n%a %s\\r\\n> ' % (keys_until(b'c'), tuple(os.get_terminal_size(os.open('/dev/tty', os.O_RDWR)))))
        os.read(0, 1)
    """
    async with ready(tmp_path, script(body), width=67, height=1190) as it:
        assert it.greeting.view == "ab\n" + r"b'\x1b[1;3R\x1b]7501;?\x1b\\\x1b[?62;22c' (67, 1190)"


@pytest.mark.anyio
async def test_a_half_drawn_frame_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.setattr("moorage.runner.terminal.console._LONGEST_FRAME", 60)
    body = """
        input('> '); write('\\x1b[?2026hhalf\\x1b[6n'); tty.setraw(0, termios.TCSANOW); keys_until(b'R')
        write('\\r\\x1b[K\\x1b[31mwhole\\x1b[m\\r\\n> \\x1b[?2026l'); os.read(0, 1)
    """
    async with ready(tmp_path, script(body)) as it:
        terminal = it.transport.terminal
        it.transport.send(Prompt("go"))
        while not (events := await it.until(Painted, End)).of(End):
            assert "half" not in terminal.text() + terminal.styled() + str(events)
        assert terminal.text().endswith("whole\n>") and terminal.cursor() == (2, 2)
        assert "\x1b[38;5;1mwhole" in terminal.styled()
        assert re.sub(r"\x1b\[[\d;:]*m", "", terminal.styled()).rstrip() == terminal.text()


@pytest.mark.anyio
async def test_keys_that_nobody_reads_are_bounded(tmp_path):
    async with ready(tmp_path, script("tty.setraw(0); write('> '); time.sleep(600)")) as it:
        with pytest.raises(Busy, match="has not read"):
            for _ in range(20):
                it.transport.terminal.press("x" * 100_000)


@given(st.lists(st.sampled_from(SEQUENCES)), st.integers(1, 9))
def test_signals_do_not_depend_on_where_output_is_split(sequences, size):
    data = "".join(sequences).encode()
    whole, split = Signals(print), Signals(print)
    whole.scan(data)
    for start in range(0, len(data), size):
        split.scan(data[start : start + size])
    for name in ("title", "titles", "progress", "progressed", "unpasted", "new_line"):
        assert getattr(whole, name) == getattr(split, name)


@settings(max_examples=30)
@example(["", "", "aaaaaaa語語", "aaaaaaaaa語", ""], 73)
@given(st.lists(st.text("ab 語", max_size=35), min_size=1, max_size=6), st.integers(1, 250))
def test_the_tape_keeps_every_line(lines, times):
    screen = Screen(10, 10, print, print)
    tape = Tape(screen)
    tape.start(0)
    for _ in range(times):
        screen.feed("".join(f"{line}\r\n" for line in lines).encode())
        tape.wind()
    screen.feed(b"end")
    assert [line.rstrip() for line in tape.read().split("\n")] == [*map(str.rstrip, lines * times), "end"]
    screen.close()


@pytest.mark.anyio
async def test_a_line_editor_is_not_read_while_it_draws(tmp_path, monkeypatch):
    monkeypatch.setattr("moorage.runner.terminal.console._LONGEST_FRAME", 60)
    body = """
        input('> '); tty.setcbreak(0)
        write('\\x1b[?25l\\x1b[?7l> \\x1b[6n'); keys_until(b'R')
        write('\\r\\x1b[KGo on? [y/n] \\x1b[?7h\\x1b[?25h'); os.read(0, 1)
    """
    async with ready(tmp_path, script(body)) as it:
        assert (await it.turn("go"))[-1].title == "Go on? [y/n]"
