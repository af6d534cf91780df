"""The first reply of a new chat, which gets a spare agent, beside the later ones."""

import contextlib
import statistics
import time

import psutil

from benchmarks.agentapi_agents import agent_and_model
from benchmarks.agentapi_servers import print_table
from tests.serving import serving


def rest(server):
    """Wait until no agent is starting any more, as between one person's chat and the next."""

    def used():
        with contextlib.suppress(psutil.NoSuchProcess):
            return sum(sum(child.cpu_times()[:2]) for child in psutil.Process(server.process.pid).children(True))

    time.sleep(1)  # The server waits that long before it replaces a spare.
    for _ in range(120):
        before = used()
        time.sleep(0.5)
        if before and 0 <= (used() or 0) - before < 0.05:
            return


def first_replies(chats=4):
    first, later = [], []
    with (
        agent_and_model("claude") as (setup, model),
        serving("--", *setup.terminal, cwd=setup.work, env=setup.env) as server,
    ):
        model.default = lambda request: ["Noted."]
        server.reply("Spares are started once the chat port has been used.")
        for chat in range(chats):
            rest(server)
            texts = []
            for times in (first, later, later, later):
                texts.append(f"Chat {chat}, message {len(texts)}.")
                start = time.monotonic()
                texts.append(server.reply(*texts))
                times.append(1000 * (time.monotonic() - start))
                assert texts[-1] == "Noted."
    return statistics.median(first), statistics.median(later)


def report(options):
    first, later = first_replies()
    head = ["first reply, ms", "a later one, ms", "difference, ms"]
    print_table(
        "A new chat on Claude Code, with a spare", head, [[f"{ms:.0f}" for ms in (first, later, first - later)]]
    )
