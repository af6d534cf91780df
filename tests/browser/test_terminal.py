"""The live terminal, and messages that were read off a screen."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import address, button, reply, say, status_is
from tests.serving import serving

SHOWS_KEYS = r"""
import os, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004h\x1b[?1h")
os.write(1, b"\x1b[1;38;2;1;2;3mdirect\x1b[m \x1b[31mred\x1b[m \x1b[7;38;5;196minverse\x1b[m <b>\xe6\x97\xa5\r\n")
while keys := os.read(0, 4096):
    os.write(1, b"".join(b"%02x" % key if key < 32 or key > 126 else bytes([key]) for key in keys))
"""


@pytest.fixture(scope="module")
def keys():
    with serving("-W", "200", "--", sys.executable, "-c", SHOWS_KEYS) as server:
        yield server


def terminal(page):
    button(page, "Terminal").click()
    return page.locator("#rows")


def test_text_from_a_screen_is_monospace_and_not_markdown(visit, demo, name):
    page = visit(address(demo, name))
    say(page, "**stars**")
    expect(reply(page)).to_have_text("You said: **stars**")
    status_is(page, "Ready")
    assert "monospace" in reply(page).locator(".body").evaluate("(node) => getComputedStyle(node).fontFamily")


def test_a_message_that_is_redrawn_ends_as_the_api_has_it(visit, demo, name):
    page = visit(address(demo, name))
    for count in (15, 20_000):
        say(page, f"count {count}")
        expect(reply(page)).to_contain_text(str(count))
        expect(reply(page).locator(".body")).to_have_js_property("textContent", demo.settle(name))


def test_a_view_that_is_rewritten_keeps_the_lines_above(visit, tmp_path):
    script = rf"""printf '> '; read _; printf 'a\n\nb\nc\nd'
        until [ -e {tmp_path}/go ]; do sleep 0.01; printf '\rd'; done; printf '\033[2A\r\033[JB\n> '; read _"""
    with serving("--", "sh", "-c", script) as server:
        server.post("go").raise_for_status()
        body = reply(visit(address(server))).locator(".body")
        expect(body).to_contain_text("c")
        (tmp_path / "go").touch()
        expect(body).to_have_js_property("textContent", "a\n\nB")


def test_a_dialog_is_finished_by_keys(visit, demo, name):
    page = visit(address(demo, name))
    screen = terminal(page)
    button(page, "Start it").click()
    expect(screen).to_contain_text("demo>")
    screen.click()
    page.keyboard.type("asx")
    page.keyboard.press("Backspace")
    page.keyboard.type("k\n")
    expect(screen).to_contain_text("Do you want to proceed?")
    page.keyboard.type("2")
    expect(screen).to_contain_text("Denied. Nothing was done.")
    expect(screen).not_to_contain_text("Do you want to proceed?")
    page.keyboard.press("F6")
    expect(button(page, "Terminal")).to_be_focused()


def test_colours_show_and_markup_does_not(visit, keys):
    screen = terminal(visit(address(keys)))
    expect(screen.get_by_text("direct")).to_have_css("color", "rgb(1, 2, 3)")
    expect(screen.get_by_text("direct")).to_have_css("font-weight", "700")
    expect(screen.get_by_text("red")).to_have_css("color", "rgb(240, 113, 107)")
    expect(screen.get_by_text("inverse")).to_have_css("background-color", "rgb(255, 0, 0)")
    expect(screen).to_contain_text("<b>")
    expect(screen.locator(".wide")).to_have_text(["日"])


def test_keys_and_pastes_arrive_in_order_as_a_terminal_sends_them(visit, keys, name):
    keys.post("", name, "raw")
    page = visit(address(keys, name))
    screen = terminal(page)
    expect(screen).to_contain_text("direct")
    page.keyboard.type("the quick brown fox é")
    for key in ("Control+c", "Escape", "Tab", "Shift+Tab", "ArrowUp", "Control+ArrowLeft", "Delete", "Alt+b"):
        page.keyboard.press(key)
    button(page, "Enter").click()
    page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "a\\nb\\x1b[201~");
        keyboard.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }""")
    pressed = "03 1b 09 1b[Z 1bOA 1b[1;5D 1b[3~ 1bb 0d 1b[200~ a0db[201~ 1b[201~".replace(" ", "")
    expect(screen.locator("> div").last).to_have_text(f"the quick brown fox c3a9{pressed}")


def test_the_gap_of_a_full_screen_program_is_closed_up(visit):
    with serving("--", "sh", "-c", r"printf 'top\033[900Hprompt> '; cat") as server:
        page = visit(address(server))
        screen = terminal(page)
        for seen in (screen.get_by_text("top"), screen.get_by_text("prompt>"), page.locator("#keyboard")):
            expect(seen).to_be_in_viewport()


def test_an_agent_with_no_terminal_offers_none(page):
    say(page, "hello")
    status_is(page, "Ready")
    expect(button(page, "Terminal")).to_be_hidden()
