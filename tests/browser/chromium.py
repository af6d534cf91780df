"""The Chromium on PATH, and the page as its user meets it."""

import contextlib
import shutil
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

PATIENCE = 30_000
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=PATIENCE)


@contextlib.contextmanager
def chromium():
    path = shutil.which("chromium")
    assert path, "Install Chromium: apt-get install chromium"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


def address(server, name=None, path="/chat"):
    return str(server.api.base_url.join(path)) + (f"#{quote(name)}" if name else "")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def draft(page):
    return page.get_by_role("textbox", name="Message")


def reply(page):
    return page.locator("article.agent").last


def status_is(page, text):
    expect(page.get_by_role("status")).to_have_text(text)


def say(page, text):
    expect(page.locator("#composer")).not_to_have_attribute("aria-busy", "true")
    draft(page).fill(text)
    draft(page).press("Enter")
