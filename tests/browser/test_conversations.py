"""Opening, starting and ending conversations."""

from playwright.sync_api import expect

from tests.browser.chromium import address, button, draft, reply, say, status_is
from tests.serving import named, serving


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(100):
        page.keyboard.press(key)
        if target.evaluate("(node) => node === document.activeElement"):
            return
    raise AssertionError(f"the keyboard never reaches {target}")


def test_one_is_started_answered_and_ended_by_keyboard_alone(visit, demo):
    page, name = visit(address(demo)), "a/b #1 <i>&+%"
    expect(button(page, "Terminal")).to_be_visible()
    tab_to(page, page.get_by_placeholder("New conversation"), "Shift+Tab")
    page.keyboard.type(f"{name}\n")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(reply(page)).to_contain_text("demo agent")
    page.keyboard.type("ask\n")
    tab_to(page, button(page, "Allow"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(reply(page)).to_contain_text("Allowed.")
    expect(draft(page)).to_be_focused()
    tab_to(page, button(page, "End"), "Shift+Tab")
    page.keyboard.press("Enter")
    tab_to(page, button(page, "End it"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("default")
    expect(page.get_by_role("link", name=name)).to_have_count(0)
    assert demo.api.get("/status", headers=named(name)).status_code == 404


def test_ending_is_asked_first(page):
    say(page, "hello")
    expect(reply(page)).to_have_text("You said: hello")
    status_is(page, "Ready")
    button(page, "End").click()
    button(page, "Keep it").click()
    say(page, "recall")
    expect(reply(page)).to_have_text('["hello"]')


def test_each_keeps_its_own_messages_and_draft(visit, acp):
    acp.turn("say one", "left")
    acp.turn("ask two", "right")
    page = visit(address(acp, "left"))
    expect(reply(page)).to_have_text("one")
    draft(page).fill("unsent")
    page.get_by_role("link", name="right").filter(has_text="Waiting for you").click()
    expect(page.locator("article.user")).to_have_text(["ask two"])
    expect(draft(page)).to_be_empty()
    page.go_back()
    expect(page.locator("article.user")).to_have_text(["say one"])
    expect(draft(page)).to_have_value("unsent")
    expect(button(page, "Allow")).to_be_hidden()


def test_one_that_another_client_ends_is_shown_as_gone(page, acp, name):
    say(page, "hello")
    expect(reply(page)).to_have_text("You said: hello")
    acp.api.delete(f"/conversations/{name}").raise_for_status()
    status_is(page, "Not started")
    expect(page.locator("article")).to_have_count(0)


def test_the_list_has_the_newest_200_and_another_opens_by_its_name(visit):
    with serving("--max-agents", "201", "--", "cat") as server:
        for number in range(200):
            server.post("", f"task-{number}", "raw").raise_for_status()
        page = visit(address(server, "task-199"))
        expect(page.get_by_role("listitem")).to_have_count(200)
        expect(page.get_by_role("navigation")).to_contain_text("1 more.")
        page.get_by_placeholder("New conversation").fill("default")
        button(page, "Start").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("default")
        status_is(page, "Ready")


def test_a_name_that_cannot_exist_says_why(visit, acp):
    expect(visit(address(acp, "日本")).get_by_role("log")).to_contain_text("A header cannot carry")


def test_a_chat_clients_conversation_is_watched_but_not_written_to(visit, acp):
    acp.reply("say from afar")
    page = visit(address(acp))
    page.get_by_role("link", name="anonymous-").click()
    expect(reply(page)).to_have_text("from afar")
    expect(draft(page)).to_be_disabled()
