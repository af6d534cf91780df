"""How quickly the page opens a long conversation and takes keys during a stream, and how quickly attach echoes."""

import statistics
import time

from benchmarks.measuring import row, table
from tests.acp import SCRIPTED
from tests.attaching import seated
from tests.browser.chromium import address, chromium, draft, reply, status_is
from tests.serving import MOORAGE, serving

MESSAGES = 2000
REPLY = "The **test** fails because `retry()` sleeps for a fixed time, so [all](https://example.com) wake at once. "

# The time from navigation to the frame that shows the last reply as markdown.
OPENED = """
window.opened = new Promise((resolve) => {
    const look = () => {
        const shown = document.querySelector(".group:last-child article:last-child .rendered");
        if (shown) setTimeout(() => resolve(performance.now()));
        else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
});
"""
# The time from each key to the end of the next frame, with the time that it waited for the page.
KEY_DELAYS = """() => {
    window.delays = [];
    addEventListener("keydown", ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp))));
}"""


def opening(browser, url):
    """Each time in a new profile, with nothing cached."""
    for _ in range(7):
        with browser.new_context() as context:
            context.add_init_script(OPENED)
            page = context.new_page()
            page.goto(url, wait_until="commit")
            yield page.evaluate("window.opened")
            assert page.locator("article").count() > MESSAGES


def typing(browser, server, prompt=None):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address(server))
        status_is(page, "Ready")
        if prompt:
            server.post(prompt).raise_for_status()
            reply(page).get_by_text("streamed9").wait_for()
        page.evaluate(KEY_DELAYS)
        draft(page).press_sequentially("The quick brown fox jumps over the lazy dog. " * 3, delay=50)
        status_is(page, "Working" if prompt else "Ready")
        server.api.post("/interrupt").raise_for_status()
        return page.evaluate("delays")


def echoes(server):
    """From writing a key into attach's terminal to reading it back there."""
    with seated(*MOORAGE, "attach", "-u", server.api.base_url) as seat:
        seat.shows("demo>")
        typed = ""
        for key in "abcdefghij" * 6:
            typed += key
            began = time.perf_counter()
            seat.type(key)
            while f"demo> {typed}" not in seat.screen(wait=1):
                assert seat.process.poll() is None, seat.screen()
            yield (time.perf_counter() - began) * 1000
            time.sleep(0.05)


def report(what, milliseconds):
    times = list(milliseconds)
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    row(what, float(statistics.median(times)), slow, len(times))


def main():
    table("what", "median (ms)", "p95 (ms)", "samples")
    with chromium() as browser, serving("--acp", "--", *SCRIPTED) as server:
        for _ in range(MESSAGES // 2):
            server.reply(f"say {REPLY * 4}", name="default")
        report(f"the page opens {MESSAGES:,} messages", opening(browser, address(server)))
        report("a key shows there, with the agent idle", typing(browser, server))
        stream = "chunks 100000 streamed 0.005"
        report("the same, during a stream of 200 chunks a second", typing(browser, server, stream))
    with serving("--demo") as server:
        report("attach echoes a key", echoes(server))
        server.turn("count 2000")
        report("the same, on a full screen of 1,000 rows", echoes(server))


if __name__ == "__main__":
    main()
