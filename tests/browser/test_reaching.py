"""Keys, proxies, lost connections, frames and the API viewer."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import moorage.specs
from tests.acp import SCRIPTED
from tests.browser.chromium import address, button, reply, say, status_is
from tests.browser.sites import ForeignSite, Proxy
from tests.serving import eventually, serving

KEY = "sésame-key"
PREFIX = "/@me/work.main/apps/agent"


@pytest.fixture
def proxy():
    with Proxy(PREFIX) as proxy:
        yield proxy


def test_behind_a_prefix_with_a_key_and_a_spec_of_ones_own(visit, proxy, tmp_path):
    specs = shutil.copytree(Path(moorage.specs.__file__).parent, tmp_path / "specs")
    document = json.loads((specs / "agentapi.json").read_text())
    document["servers"][0]["url"] += "/v9"
    document["paths"]["/say"] = document["paths"].pop("/message")
    (specs / "agentapi.json").write_text(json.dumps(document))
    flags = "--specs", specs, "--chat-base-path", f"{PREFIX}/chat", "--api-key", KEY
    with serving(*flags, "--acp", "--", *SCRIPTED) as server:
        proxy.upstream = server.api.base_url.port
        page = visit(f"{proxy.url}{PREFIX}/")
        expect(page).to_have_url(f"{proxy.url}{PREFIX}/chat/embed")
        page.get_by_role("textbox", name="Key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("That key was not accepted.")
        page.get_by_role("textbox", name="Key").fill(KEY)
        page.keyboard.press("Enter")
        status_is(page, "Ready")
        say(page, "say *hello*")
        expect(reply(page).locator("em")).to_have_text("hello")
        page.reload()
        expect(reply(page)).to_have_text("hello")
        page.goto(f"{proxy.url}{PREFIX}/docs")
        expect(page.locator(".servers")).to_contain_text(f"{proxy.url}{PREFIX}/v9")
    paths = {path for path, _ in proxy.requests}
    assert f"{PREFIX}/v9/say" in paths
    assert all(path.startswith(PREFIX) and "same-key" not in path for path in paths)


def test_a_lost_connection_resumes_with_nothing_lost_or_doubled(visit, proxy, acp, name, tmp_path):
    proxy.upstream = acp.api.base_url.port
    page = visit(f"{proxy.url}{PREFIX}/chat#{name}")
    say(page, f"chunks 3 a; wait {tmp_path}/go; chunks 3 b")
    expect(reply(page)).to_have_text("a0 a1 a2")
    proxy.cut()
    status_is(page, "Reconnecting")
    (tmp_path / "go").touch()
    acp.settle(name)
    acp.turn("say missed", name)
    proxy.down = False
    expect(page.locator("article.agent")).to_have_text(["", "a0 a1 a2 b0 b1 b2", "missed"])
    status_is(page, "Ready")
    assert [headers for path, headers in proxy.requests if path.endswith("/activity")][-1]["Last-Event-ID"]


def test_after_too_much_was_missed_a_snapshot_replaces_the_log(visit, proxy, acp, name):
    proxy.upstream = acp.api.base_url.port
    acp.turn("say before", name)
    page = visit(f"{proxy.url}{PREFIX}/chat#{name}")
    expect(reply(page)).to_have_text("before")
    proxy.cut()
    acp.api.delete(f"/conversations/{name}").raise_for_status()
    acp.turn("say after", name)
    proxy.down = False
    expect(page.locator("article.agent")).to_have_text(["", "after"])


def test_a_page_that_opens_in_an_outage_still_learns_of_the_terminal(visit, demo):
    page = visit("about:blank")
    page.route(lambda url: "/chat" not in url, lambda route: route.abort())
    page.goto(address(demo))
    status_is(page, "Reconnecting")
    page.unroute_all()
    expect(button(page, "Terminal")).to_be_visible()


def test_a_hidden_tab_gives_its_connection_back_and_catches_up(visit, demo, name):
    def set_hidden(hidden):  # A headless browser counts every tab as visible.
        page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    def subscribers(count):
        eventually(lambda: f"\nmoorage_subscribers {count}.0" in demo.api.get("/metrics").text)

    demo.turn("one", name)
    page = visit(address(demo, name))
    button(page, "Terminal").click()
    subscribers(2)
    set_hidden(True)
    subscribers(0)
    demo.turn("two", name)
    set_hidden(False)
    expect(page.locator("#rows")).to_contain_text("You said: two")
    expect(page.locator("article.user")).to_have_text(["one", "two"])


def test_only_coders_dashboard_and_allowed_origins_can_frame_it(visit):
    with ForeignSite() as dashboard, ForeignSite() as allowed, ForeignSite() as foreign:
        environment = {**os.environ, "CODER_AGENT_URL": f"{dashboard.url}/"}
        with serving("--allowed-origins", allowed.url, "--demo", env=environment) as server:
            page = visit(f"{foreign.url}/?frame={address(server, path='/')}&frame={address(server)}")
            assert [frame.url for frame in page.main_frame.child_frames] == ["chrome-error://chromewebdata/"] * 2
            for site in (dashboard, allowed):
                page.goto(f"{site.url}/?frame={address(server, path='/')}")
                frame = page.frame_locator("iframe")
                status_is(frame, "Ready")
                say(frame, site.url)
                expect(reply(frame)).to_have_text(f"You said: {site.url}")


@pytest.mark.parametrize(("port", "path"), [("api", "/status"), ("chat", "/v1/models")])
def test_docs_shows_the_ports_own_document_and_can_call_it(visit, demo, port, path):
    client = getattr(demo, port)
    page = visit(str(client.base_url.join("/docs")))
    document = client.get("/openapi.json").json()
    expect(page.locator(".opblock")).to_have_count(sum(map(len, document["paths"].values())))
    page.locator(f'[data-path="{path}"]').click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(url.startswith(str(client.base_url)) for url in loaded)
