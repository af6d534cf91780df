"""Watching a conversation, and steering it."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.chromium import PHONE, address, button, draft, reply, say, status_is
from tests.browser.sites import ForeignSite
from tests.serving import serving


def update(**fields):
    return f"update {json.dumps(fields)}"


def says(text):
    """A step of the scripted agent, for text with line breaks."""
    return update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def test_a_reply_shows_as_it_streams_with_a_true_status(page, tmp_path):
    status_is(page, "Not started")
    say(page, f"say **first** ; wait {tmp_path}/go; say  `second`")
    expect(reply(page).locator("strong")).to_have_text("first")
    status_is(page, "Working")
    (tmp_path / "go").touch()
    expect(reply(page).locator("code")).to_have_text("second")
    status_is(page, "Ready")
    expect(button(page, "Stop")).to_be_hidden()


def test_thoughts_and_tool_calls_are_folded(page):
    diff = {"type": "diff", "path": "a.py", "oldText": "old", "newText": "new"}
    edit = update(sessionUpdate="tool_call", toolCallId="e", title="Edit a.py", status="failed", content=[diff])
    say(page, f"think pondering; tool grep 3; {edit}; say done")
    expect(reply(page).locator(".body")).to_have_text("done")
    expect(reply(page).locator("summary")).to_have_text(["Thought", "grepdone", "Edit a.pyfailed"])
    for summary, inside in (("Thought", "pondering"), ("grep", "ooo"), ("Edit a.py", "+new")):
        expect(reply(page).get_by_text(inside)).to_be_hidden()
        reply(page).locator("summary", has_text=summary).click()
        expect(reply(page).get_by_text(inside)).to_be_visible()
    expect(reply(page).locator(".removed")).to_have_text("-old")


def test_a_failure_is_in_plain_sight_once_and_after_a_reload(page):
    say(page, "say half; exit 7")
    for _ in range(2):
        expect(page.locator(".error")).to_contain_text(["the scripted agent gives up"])
        expect(page.locator(".error")).to_have_count(1)
        expect(page.locator(".error")).to_be_in_viewport()
        status_is(page, "Not running")
        page.reload()


def test_allow_deny_and_other_options_answer_the_question_shown(page):
    question = page.get_by_role("region", name="Question")
    for clicks, outcome in ((["Allow"], "allowed"), (["Deny"], "denied"), (["All options", "Allow always"], "always")):
        say(page, f"ask rm -r {outcome}")
        expect(question.locator("pre")).to_have_text(f"rm -r {outcome}")
        status_is(page, "Waiting for you")
        for label in clicks:
            question.get_by_text(label, exact=True).click()
        expect(reply(page)).to_have_text(outcome)
        expect(question).to_be_hidden()
        expect(page.get_by_role("log").locator("summary").last).to_have_text(f"rm -r {outcome}")
        status_is(page, "Ready")


def test_a_double_click_allows_only_one_command(page):
    say(page, "ask first,second")
    button(page, "Allow").click()
    expect(page.locator("#question pre")).to_have_text("second")
    button(page, "Allow").dispatch_event("click", {"detail": 2})
    button(page, "Deny").click()
    expect(reply(page)).to_have_text("allowed denied")


def test_an_option_of_a_closed_question_does_not_answer_the_next(page, acp, name):
    say(page, "ask first,second")
    page.get_by_text("All options").click()
    stale = button(page, "Allow always").element_handle()
    acp.post("no", name).raise_for_status()
    expect(page.locator("#question pre")).to_have_text("second")
    stale.evaluate("(node) => node.click()")
    expect(page.get_by_role("alert")).to_contain_text("No question with the id")
    button(page, "Deny").click()
    expect(reply(page)).to_have_text("denied denied")


def test_a_command_cannot_hide_a_part_of_itself(page):
    say(page, "ask echo \u202egnp.x")
    expect(page.locator("#question pre")).not_to_contain_text("\u202e")
    expect(page.locator("#question pre")).to_contain_text("202e")


def test_a_refused_message_is_kept_and_stop_ends_the_turn(page):
    say(page, "stall 100")
    status_is(page, "Working")
    say(page, "too early")
    expect(page.get_by_role("alert")).to_contain_text("in a turn")
    expect(draft(page)).to_have_value("too early")
    button(page, "Stop").click()
    status_is(page, "Ready")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator(".ending")).to_have_text("Stopped.")
    page.reload()
    expect(page.locator(".ending")).to_have_text("Stopped.")


def test_a_reply_that_was_cut_off_says_so(page, tmp_path):
    say(page, f"say half; wait {tmp_path}/go; stop max_tokens")
    expect(reply(page)).to_have_text("half")
    (tmp_path / "go").touch()
    expect(reply(page)).to_contain_text("Cut off: the agent reached a limit.")


def test_files_are_uploaded_by_drop_paste_and_picker(page):
    hand_over = """([type, name, size]) => {
        const data = new DataTransfer();
        data.items.add(new File([type.padEnd(size)], name));
        const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
        draft.dispatchEvent(type === "drop" ? new DragEvent(type, options) : new ClipboardEvent(type, options));
    }"""
    status_is(page, "Not started")
    for way in ("drop", "paste", "pick"):
        draft(page).fill("")
        if way == "pick":
            page.locator("#files").set_input_files({"name": "pick.txt", "mimeType": "text/plain", "buffer": b"pick"})
        else:
            page.evaluate(hand_over, [way, f"{way}.txt", 0])
        expect(draft(page)).not_to_be_empty()
        assert Path(draft(page).input_value().strip()).read_text() == way
    page.evaluate(hand_over, ["drop", "huge.bin", (10 << 20) + 1])
    expect(page.get_by_role("alert")).to_contain_text("huge.bin was not uploaded. An upload is limited to 10 MiB.")


def test_an_agents_text_stays_text(page):
    with ForeignSite() as site:
        text = (
            f"<script>alert(1)</script> <img src={site.url}/a onerror=alert(1)> ![b]({site.url}/b) "
            f"[c](javascript:alert(1)) <iframe src={site.url}/d></iframe>"
        )
        say(page, f"think {text}; tool {text}; say **{text} bold**; ask {text}")
        expect(reply(page).locator("strong")).to_contain_text("<script>alert(1)</script>")
        status_is(page, "Waiting for you")
        expect(page.locator("main").locator("script, img, iframe")).to_have_count(0)
        expect(page.locator("main a")).to_have_attribute("href", f"{site.url}/b")
        assert not site.requests


def test_the_policy_would_stop_markup_that_slipped_through(browser, acp):
    with ForeignSite() as site, browser.new_context() as context:
        page = context.new_page()
        page.goto(address(acp))
        breached = page.evaluate(
            """async (url) => {
                const seen = [];
                const all = new Promise((done) => addEventListener("securitypolicyviolation", (event) => {
                    if (seen.push(event.effectiveDirective) === 3) done(seen.sort());
                }));
                new Image().src = url;
                fetch(url).catch(() => {});
                try { document.body.innerHTML = "<b>"; } catch {}
                return all;
            }""",
            site.url,
        )
        assert breached == ["connect-src", "img-src", "require-trusted-types-for"]
        assert not site.requests


def test_a_reply_too_long_for_markdown_is_whole_as_plain_text(page, tmp_path):
    say(page, f"say *a*; wait {tmp_path}/go; big 200000; say end")
    expect(reply(page).locator("em")).to_have_text("a")
    (tmp_path / "go").touch()
    expect(reply(page)).to_have_text(f"*a*{'x' * 200_000}end")


def test_ten_megabytes_are_whole_but_laid_out_only_near_the_eye(page):
    say(page, f"big 19999; say 🌊; big 10000000; {says(chr(10) + 'end')}")
    expect(reply(page).locator(".piece").last).to_contain_text("end")
    expect(reply(page).locator(".piece").last).to_be_in_viewport()
    assert reply(page).evaluate("(node) => node.textContent === `${'x'.repeat(19999)}🌊${'x'.repeat(1e7)}\\nend`")
    assert reply(page).evaluate(
        "(node) => [...node.querySelectorAll('.piece')].every((p) => p.textContent.isWellFormed())"
    )
    expect(reply(page).locator(".piece").first).to_have_css("content-visibility", "auto")


def test_the_log_follows_the_end_unless_the_reader_went_up(page, tmp_path):
    lines, heading = says("\n".join(["line"] * 200)), says("\n# last")
    say(page, f"{lines}; wait {tmp_path}/go; {heading}")
    expect(reply(page).locator("br")).to_have_count(199)
    expect(page.locator("article.user")).not_to_be_in_viewport()
    page.get_by_role("log").press("Home")
    expect(page.locator("#log")).to_have_js_property("scrollTop", 0)
    (tmp_path / "go").touch()
    expect(reply(page).get_by_role("heading")).to_have_text("last")
    status_is(page, "Ready")
    expect(page.locator("#log")).to_have_js_property("scrollTop", 0)
    say(page, "say bottom")
    expect(page.get_by_text("bottom", exact=True)).to_be_in_viewport()


def test_two_thousand_messages_open_at_the_last(visit, tmp_path):
    messages = [
        {"role": ("agent", "user")[id % 2], "message": f"message {id}", "time": "2026-01-01T00:00:00Z"}
        for id in range(2000)
    ]
    (tmp_path / "state.json").write_text(json.dumps({"version": 1, "messages": messages}))
    with serving("--state-file", tmp_path / "state.json", "--demo") as server:
        page = visit(address(server))
        expect(page.locator("article")).to_have_count(2000)
        expect(page.locator("article").last).to_be_in_viewport()
        page.get_by_role("log").press("Home")
        expect(page.locator("article").first).to_be_in_viewport()


def test_old_messages_are_rendered_when_the_reader_nears_them(visit, acp, name):
    for number in range(45):
        acp.turn(f"say **bold {number}** {'filler ' * 150}", name)
    page = visit(address(acp, name))
    expect(reply(page).locator("strong")).to_have_text("bold 44")
    expect(reply(page)).to_be_in_viewport()
    page.get_by_role("log").press("Home")
    expect(page.locator("strong", has_text="bold 0")).to_be_in_viewport()


def test_it_fits_a_phone(visit, acp, name):
    code = says("```\n" + "wide " * 80)
    acp.post(f"{code}; ask {'long' * 2000}", name)
    page = visit(address(acp, name), **PHONE)
    for label in ("Allow", "Deny", "Send", "End"):
        expect(button(page, label)).to_be_in_viewport(ratio=1)
    assert page.evaluate("[document.documentElement, log].map((node) => node.scrollWidth)") == [375, 375]
    button(page, "Conversations").tap()
    page.get_by_role("link", name="default").tap()
    expect(page.get_by_role("heading", level=1)).to_have_text("default")
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_it_follows_the_colour_scheme(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        style = "(property) => +getComputedStyle(document.documentElement)[property].match(/\\d+/)[0]"
        return page.evaluate(style, "backgroundColor") - page.evaluate(style, "color")

    assert brightness("light") > 150
    assert brightness("dark") < -150
