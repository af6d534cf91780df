"""Agents with an input box, under the general rules and under a user's profile."""

import json

import pytest

from moorage.runner.errors import Refused
from moorage.runner.events import Began, End, Question, Ready, View, Withdrawn
from moorage.runner.prompts import Prompt, Said
from moorage.runner.terminal.message import LOST
from tests.driving import driving
from tests.terminal import BOXED, agent, ready, script
from tests.terminal.test_lines import holds

pytestmark = pytest.mark.anyio

PROFILE = r"""
    input: '^─+\n❯.*\n─+\n.*\Z'
    margin: '^(● |  )'
    enter_after: 0
    answer_after: 0
"""


def heard(driver, field="text"):
    return [json.loads(line)[field] for line in (driver.work / "heard.jsonl").read_text().splitlines()]


async def replying(driver, reply, prompt="hello"):
    (driver.work / "reply.txt").write_text(reply, "utf-8")
    return await driver.turn(prompt)


@pytest.mark.parametrize(
    ("signal", "style"),
    [("status", "rules"), ("progress", "dashes"), ("spinner", "frame"), ("title", "bare"), ("hint", "bar")],
)
async def test_each_signal_holds_a_turn_and_each_box_is_left_out(tmp_path, impatient, signal, style):
    async with ready(tmp_path, [*BOXED, signal, style]) as it:
        assert it.greeting.view == "Welcome."
        (it.work / "reply.txt").write_text("One.STALLTwo.")
        it.transport.send(Prompt("hello"))
        await holds(it, impatient)
        (it.work / "go").touch()
        events = await it.until()
        assert (events.view, events[-1]) == ("● One.\n\n● Two.", End())


@pytest.mark.parametrize("screen", ["inline", "alternate"])
async def test_replies_that_resemble_something_else(tmp_path, screen):
    async with ready(tmp_path, [*BOXED, "status", "rules", screen], height=30) as it:
        box = f"Look:\n{'─' * 40}\n❯ type here\n{'─' * 40}"
        menu = "Do you want to proceed?\n❯ 1. Yes\n  2. No"
        for reply in ["hello", "hello", "❯ hello\nagain", box, menu, "(esc to interrupt)", "hello"]:
            events = await replying(it, reply)
            assert (events.view, events[-1]) == ("● " + reply.replace("\n", "\n  "), End())
            assert all(events.view.startswith(view.text) for view in events.of(View))


async def test_text_painted_after_the_signal_is_kept(tmp_path):
    async with ready(tmp_path, [*BOXED, "status", "rules", "late"]) as it:
        assert (await it.turn("hello")).view == "● Got it."


async def test_a_long_reply_is_whole_or_says_that_it_is_not(tmp_path):
    lines = [f"line {number}" for number in range(15_000)]
    async with ready(tmp_path, [*BOXED, "status", "rules"], profile=PROFILE) as it:
        assert (await replying(it, "\n".join(lines))).text.split("\n") == lines
    async with ready(tmp_path, [*BOXED, "status", "rules", "alternate"], profile=PROFILE, height=50) as it:
        for _ in range(2):
            first, *rest = (await replying(it, "\n".join(lines))).text.split("\n")
            assert (first, rest) == (LOST, lines[-len(rest) :]) and len(rest) > 40


async def test_prompts_arrive_whole_and_once(tmp_path):
    prompts = ["日本語 🎉\n\n  second\tline", "\n".join(f"row {n} " + "x" * 90 for n in range(1000)), "1. Yes\n2. No"]
    async with ready(tmp_path, [*BOXED, "status", "rules"]) as it:
        for prompt in [*prompts, "back\\", "see @file"]:
            assert (await it.turn(prompt)).view == "● Got it."
        assert heard(it) == [*prompts, "back\\ ", "see @file "]


async def test_a_profile_splits_pastes_and_disarms_commands(tmp_path):
    profile = PROFILE + "    paste_limit: 4\n    commands: [{pattern: '!', escape: ' '}, {pattern: /}]\n"
    async with ready(tmp_path, [*BOXED, "status", "rules"], profile=profile) as it:
        await it.turn("abcdef\ng")
        assert heard(it, "keys") == ["\x1b[200~abcd\x1b[201~\x1b[200~ef\n\x1b[201~\x1b[200~g\x1b[201~\r"]
        await it.turn("!ls", literal=True)
        await it.turn("!ls")
        await it.turn("/go", literal=True, history=(Said("assistant", "\x1b[201~"),))
        assert heard(it)[1:3] == [" !ls", "!ls"]
        assert "\ufffd[201~" in heard(it)[3] and heard(it)[3].endswith("/go ")
        with pytest.raises(Refused, match="'/clear' as its own command"):
            it.transport.check(Prompt("/clear", literal=True))


@pytest.mark.parametrize("prompt", ["hello", "/tmp/x is no command"])
async def test_a_missed_enter_is_pressed_again(tmp_path, prompt):
    async with ready(tmp_path, [*BOXED, "status", "rules", "deaf"]) as it:
        assert (await it.turn(prompt)).view == "● Got it."
        assert heard(it) == [prompt]


async def test_a_dialog_is_answered_once_and_never_with_always(tmp_path):
    async with ready(tmp_path, [*BOXED, "hint", "rules"], profile=PROFILE) as it:
        for answer, key in [("allow", "2"), ("deny", "3")]:
            question = (await it.turn("ask"))[-1]
            assert (question.title, question.detail) == ("Do you want to proceed?", "touch made.txt")
            assert (question.kind, [o.decision for o in question.options]) == ("permission", [None, "allow", "deny"])
            it.transport.answer(answer)
            events = await it.until(End)
            assert events.view == f"● You pressed '{key}'." and not events.of(Question)


async def test_raw_keys_begin_a_turn_and_withdraw_its_question(tmp_path):
    async with ready(tmp_path, [*BOXED, "hint", "rules"], profile=PROFILE + "    busy: esc to\n") as it:
        it.transport.terminal.press("ask\r")
        events = await it.until()
        assert events.of(Began) and isinstance(events[-1], Question)
        it.transport.terminal.press("1")
        events = await it.until()
        assert events.of(Withdrawn) and events.view == "● You pressed '1'."


async def test_interrupt_keeps_the_agent(tmp_path):
    async with ready(tmp_path, [*BOXED, "status", "rules"]) as it:
        (it.work / "reply.txt").write_text("One.STALLTwo.")
        it.transport.send(Prompt("hello"))
        it.transport.interrupt()
        assert (await it.until())[-1] == End("interrupted") and not (it.work / "heard.jsonl").exists()
        it.transport.send(Prompt("hello"))
        await it.until(View)
        it.transport.interrupt()
        events = await it.until()
        assert (events.view, events[-1]) == ("● One.\n\n■ Interrupted.", End("interrupted"))
        assert (await replying(it, "Back.")).view == "● Back."


async def test_an_idle_animation_needs_a_rule(tmp_path, impatient):
    command = [*BOXED, "progress", "rules", "glyph"]
    async with driving(agent(tmp_path, command)) as it:
        with pytest.raises(AssertionError, match="still waiting"):
            await it.until(Ready, patience=impatient)
    async with ready(tmp_path, command, profile=PROFILE + "    chrome: ['^[◜◝◞◟]$']\n") as it:
        assert (await it.turn("hello")).text == "Got it."


async def test_a_restyled_box_still_works_under_the_old_profile(tmp_path):
    async with ready(tmp_path, [*BOXED, "status", "dashes"], type="claude") as it:
        assert (await it.turn("hello")).text == "Got it."


async def test_a_still_screen_with_no_box_is_ready_only_without_a_profile(tmp_path, impatient):
    command = script("tty.setraw(0); write('Welcome aboard\\r\\n\\r\\nPress any key\\r\\n'); time.sleep(600)")
    async with driving(agent(tmp_path, command, type="claude")) as it:
        with pytest.raises(AssertionError, match="still waiting"):
            await it.until(Ready, patience=impatient)
    async with ready(tmp_path, command) as it:
        assert "Press any key" in it.transport.terminal.text()


async def test_a_failure_on_the_screen_is_not_a_reply(tmp_path):
    profile = PROFILE + "    failure: '^● Error: (.*)\\Z'\n"
    async with ready(tmp_path, [*BOXED, "progress", "rules"], profile=profile) as it:
        events = await replying(it, "Error: HTTP 400")
        assert (events.text, events.view, events[-1].message) == ("", "", "HTTP 400")
