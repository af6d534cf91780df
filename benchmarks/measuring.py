"""What the benchmarks of the server itself share."""

import statistics
import sys
import time

from tests.serving import named

LINE_PROGRAM = (sys.executable, "-qi")


def timed(action, times=1):
    """The median of `times` runs, in milliseconds."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        taken.append(1000 * (time.perf_counter() - start))
    return statistics.median(taken)


def table(*heads):
    print("\n" + row_text(heads) + "\n" + row_text(["---"] * len(heads)))


def row(*cells):
    print(
        row_text(f"{cell:,.{1 if cell < 100 else 0}f}" if isinstance(cell, float) else cell for cell in cells),
        flush=True,
    )


def row_text(cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def until_stable(events):
    """Read a stream of `/activity` or `/events` up to the next `stable`."""
    for _, data in events:
        if data.get("status") == "stable":
            return


def turn(server, events, text, name=None):
    server.api.post("/message", json={"content": text, "type": "user"}, headers=named(name)).raise_for_status()
    until_stable(events)
