"""Programs that print from top to bottom, with no profile."""

import asyncio

import psutil
import pytest

from moorage.runner.errors import Refused
from moorage.runner.events import Began, End, Exit, Option, Question, Ready, Text, View
from moorage.runner.prompts import Prompt
from tests.driving import driving
from tests.terminal import PYTHON, agent, ready, script

pytestmark = pytest.mark.anyio


async def holds(driver, seconds):
    """The turn does not end in that time."""
    with pytest.raises(AssertionError, match="still waiting"):
        await driver.until(End, patience=seconds)


@pytest.mark.parametrize("command", [PYTHON, [PYTHON[0], "-Iq", "-i"]], ids=["cooked", "readline"])
async def test_python(tmp_path, command):
    async with ready(tmp_path, command) as python:
        for prompt, reply in [
            ("x = 6", ""),
            ("x * 7", "42"),
            ("x * 7", "42"),
            ("for i in range(2):\n    print(i)\n", "0\n1"),
            ("print('no line end', end='')", "no line end"),
            ("print('>>> x')", ">>> x"),
            ("print('語' * 100)", "語" * 100),
            ("print('a\\n\\n\\n\\n\\nb')", "a\n\n\n\n\nb"),
            ("name = input('Name: ')", "Name:"),
            ("Ada", ""),
            ("name", "'Ada'"),
        ]:
            events = await python.turn(prompt)
            assert (events.text, events.view, events[-1]) == (reply, reply, End())


WAYS_TO_READ = {
    "prompt": "write('ready> '); line = sys.stdin.readline()",
    "no prompt": "line = sys.stdin.readline()",
    "select": "write('ready> '); select.select([0], [], []); line = sys.stdin.readline()",
    "paste mode": "write('\\x1b[?2004h%d$ ' % time.time_ns()); line = sys.stdin.readline(); write('\\x1b[?2004l')",
}


@pytest.mark.parametrize("read", WAYS_TO_READ.values(), ids=WAYS_TO_READ)
async def test_a_silent_program_is_still_at_work(tmp_path, impatient, read):
    async with ready(tmp_path, script(f"while True: {read}; write('one\\n'); wait_for('go'); write('two\\n')")) as it:
        it.transport.send(Prompt("work"))
        assert (await it.until(Text)).text == "one"
        await holds(it, impatient)
        (it.work / "go").touch()
        assert (await it.until()).view == "one\ntwo"


async def test_output_that_looks_like_the_prompt_does_not_end_the_turn(tmp_path, impatient):
    body = "while True: input('> '); write('a\\n> '); wait_for('go'); write('b\\n')"
    async with ready(tmp_path, script(body)) as it:
        it.transport.send(Prompt("work"))
        await holds(it, impatient)
        (it.work / "go").touch()
        assert (await it.until()).view == "a\n> b"


async def test_quiet_ends_a_turn_only_as_a_last_resort_and_late_output_is_a_turn(tmp_path, impatient):
    body = """
        threading.Thread(target=lambda: (wait_for('go'), write('late\\n'))).start()
        while True: write(input().upper() + '\\n')
    """
    async with ready(tmp_path, script(body)) as it:
        assert (await it.turn("one\ntwo")).text.split().count("TWO") == 1
        (it.work / "go").touch()
        events = await it.until()
        assert events.of(Began) and events.text == "late"


async def test_nothing_is_ready_before_it_reads(tmp_path, impatient):
    async with driving(agent(tmp_path, script("write('Loading\\n'); wait_for('go'); input()"))) as it:
        with pytest.raises(AssertionError, match="still waiting"):
            await it.until(Ready, patience=impatient)
        (tmp_path / "work/go").touch()
        assert (await it.until())[-1] == Ready()


@pytest.mark.parametrize(("mode", "keys"), [("", "{}\r"), ("\\x1b[?2004h", "\x1b[200~{}\x1b[201~\r")])
async def test_only_the_text_and_enter_are_typed(tmp_path, mode, keys):
    body = f"tty.setcbreak(0); write('{mode}> '); keys = keys_until(b'\\n'); write('\\n%a\\n> ' % keys); os.read(0, 1)"
    async with ready(tmp_path, script(body)) as it:
        events = await it.turn("pull alpine:3.23")
        assert events.text == ascii(keys.format("pull alpine:3.23").replace("\r", "\n").encode())


async def test_a_menu_that_quits_on_escape_is_answered_by_its_number(tmp_path):
    body = """
        tty.setraw(0)
        write('Pick a colour\\r\\n> 1. Red\\r\\n  2. Green\\r\\n')
        key = os.read(0, 10)
        sys.exit(9) if b'\\x1b' in key else write('\\x1b[H\\x1b[2JPicked %s\\r\\nnext> ' % key.decode())
        os.read(0, 1)
    """
    async with driving(agent(tmp_path, script(body))) as it:
        question = (await it.until())[-1]
        assert question == Question("Pick a colour", (Option("Red"), Option("Green")), kind="setup")
        it.transport.answer(question.options[1])
        events = await it.until()
        assert (events.view, events[-1]) == ("Picked 2", Ready())


@pytest.mark.parametrize(("answer", "key"), [("allow", "y"), ("deny", "n")])
async def test_a_yes_or_no_line_is_a_question(tmp_path, answer, key):
    body = "while True: input('> '); print('About to.'); print('Got', input('Delete it? [y/N] '))"
    async with ready(tmp_path, script(body)) as it:
        events = await it.turn("go")
        assert (events.view, events[-1].title, events[-1].kind) == ("About to.", "Delete it? [y/N]", "permission")
        it.transport.answer(answer)
        events = await it.until()
        assert (events.view, events.text) == (f"Got {key}", f"\n\nGot {key}")


async def test_with_echo_off_a_reply_may_equal_the_prompt(tmp_path):
    body = """
        mode = termios.tcgetattr(0); mode[3] &= ~termios.ECHO; termios.tcsetattr(0, termios.TCSANOW, mode)
        while True: print(input('> '))
    """
    async with ready(tmp_path, script(body)) as it:
        assert (await it.turn("same")).text == "same"


async def test_what_could_not_arrive_whole_and_as_text_is_refused(tmp_path):
    async with ready(tmp_path, script("while True: print(len(input('> ').encode()))")) as it:
        assert (await it.turn("x" * 4095)).text == "4095"
        assert (await it.turn("a\tb\r\ncd")).text == "3\n2"
        assert (await it.turn("/bin/ls")).text == "7"
        for prompt, cause in [
            (Prompt("語" * 1366), "4,095 bytes"),
            (Prompt("a\x03"), "U\\+0003"),
            (Prompt("\x1b[201~"), "U\\+001B"),
            (Prompt("\x9b"), "U\\+009B"),
            (Prompt("a\n" * 600_000), "at most"),
            (Prompt("!rm x", literal=True), "its own command"),
        ]:
            with pytest.raises(Refused, match=cause):
                it.transport.check(prompt)


async def test_a_tab_is_refused_where_it_would_be_a_key(tmp_path):
    async with ready(tmp_path, script("tty.setcbreak(0); write('> '); os.read(0, 1)")) as it:
        with pytest.raises(Refused, match="tab"):
            it.transport.check(Prompt("a\tb"))


async def test_interrupt_stops_the_work_and_drops_the_later_lines(tmp_path):
    async with ready(tmp_path, PYTHON) as python:
        python.transport.send(Prompt("import time; print('asleep'); time.sleep(600)\nreached = True"))
        await python.until(Text)
        python.transport.interrupt()
        assert (await python.until())[-1] == End("interrupted")
        assert (await python.turn("'reached' in dir()")).text == "False"


async def test_raw_keys_begin_a_turn(tmp_path):
    async with ready(tmp_path, PYTHON) as python:
        python.transport.terminal.press("6 * ")
        python.transport.terminal.press("7\r")
        events = await python.until()
        assert (len(events.of(Began)), events.view) == (1, "42")


async def test_a_cleared_screen_does_not_hide_the_reply(tmp_path):
    async with ready(tmp_path, PYTHON) as python:
        await python.turn("print('old\\n' * 30)")
        assert (await python.turn("print('\\x1b[H\\x1b[2Jnew')")).of(View)[-1].text == "new"


@pytest.mark.parametrize(
    ("last", "code", "how"), [("sys.exit(3)", 3, "exited with code 3"), ("os.kill(os.getpid(), 9)", 137, "signal 9")]
)
async def test_a_death_gives_its_cause_and_last_output(tmp_path, last, code, how):
    async with ready(tmp_path, script(f"input('> '); write('partial\\n'); {last}")) as it:
        events = await it.turn("go")
        assert (events.text, type(events[-1]), events[-1].code) == ("partial", Exit, code)
        assert how in events[-1].message and events[-1].message.endswith("partial")


async def test_a_command_that_cannot_be_run_exits(tmp_path):
    (broken := tmp_path / "broken").write_text("#!/no/such/interpreter\n")
    broken.chmod(0o755)
    async with driving(agent(tmp_path, [str(broken)])) as it:
        assert "could not be run" in (await it.until())[-1].message


async def test_closing_leaves_no_process_descriptor_task_or_file(tmp_path):
    body = """
        import subprocess
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        print(os.getpid(), subprocess.Popen(['sleep', '600'], start_new_session=True).pid)
        input('> ')
    """
    descriptors, tasks = psutil.Process().num_fds(), asyncio.all_tasks()
    async with ready(tmp_path, script(body)) as it:
        family = [psutil.Process(int(pid)) for pid in it.greeting.view.split()]
    assert not [member for member in family if member.is_running() and member.status() != psutil.STATUS_ZOMBIE]
    assert psutil.Process().num_fds() <= descriptors and asyncio.all_tasks() == tasks
    assert [path.name for path in (tmp_path / "scratch").iterdir()] == ["uploads"]


async def test_an_idle_program_costs_no_looks(tmp_path, monkeypatch):
    async with ready(tmp_path, PYTHON) as python:
        await python.turn("1")
        timers = []
        monkeypatch.setattr("moorage.runner.terminal.watch.Watch.stirs", lambda _: timers.append(1))
        await holds(python, 0.4)
        assert len(timers) <= 1


async def test_a_block_of_several_lines_is_closed_and_run(tmp_path):
    async with ready(tmp_path, PYTHON) as python:
        for block in ("for n in 1, 2:\n    print(n)", "for n in 1, 2:\n    print(n)\n"):
            assert (await python.turn(block)).text == "1\n2"


async def test_enter_comes_apart_for_an_editor_that_takes_all_that_waits_as_the_paste(tmp_path):
    body = """
        tty.setcbreak(0); write('\\x1b[?2004h>>> ')
        pasted = os.read(0, 999); write('a\\n... b')
        write('\\n%a\\n>>> ' % [pasted, os.read(0, 999)]); os.read(0, 1)
    """
    async with ready(tmp_path, script(body)) as it:
        assert (await it.turn("a\nb")).text == r"[b'\x1b[200~a\nb\x1b[201~', b'\n']"
