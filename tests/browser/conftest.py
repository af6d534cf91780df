import contextlib

import pytest

from tests.acp import SCRIPTED
from tests.browser.chromium import PATIENCE, address, chromium
from tests.serving import serving

ROOMY = ("--max-agents", "50")


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def acp():
    with serving(*ROOMY, "--acp", "--", *SCRIPTED) as server:
        yield server


@pytest.fixture(scope="session")
def demo():
    with serving(*ROOMY, "--demo") as server:
        yield server


@pytest.fixture
def name(request):
    """A conversation of this test's own."""
    return request.node.name


@pytest.fixture
def visit(browser):
    """Opens a URL in a new profile. An uncaught error, or a breach of the page's policy, fails the test."""
    faults = []

    def hear(message):
        if "Content Security Policy" in message.text and "frame-ancestors" not in message.text:
            faults.append(message.text)

    with contextlib.ExitStack() as stack:

        def visit(url, **options):
            context = stack.enter_context(browser.new_context(**{"reduced_motion": "reduce", **options}))
            context.set_default_timeout(PATIENCE)
            context.on("weberror", lambda fault: faults.append(fault.error))
            context.on("console", hear)
            page = context.new_page()
            page.goto(url)
            return page

        yield visit
    assert not faults


@pytest.fixture
def page(visit, acp, name):
    return visit(address(acp, name))
