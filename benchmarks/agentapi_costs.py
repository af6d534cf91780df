"""What each server costs around a line program, which itself takes next to no time."""

import re
import statistics
import subprocess
import time

from benchmarks.agentapi_servers import LINE_PROGRAM, OURS, SERVERS, THEIRS, Stuck, print_table, running

METHOD = """
Turns and delays are medians. CPU and memory are the server's own, with one `/events` subscriber. Requests come from
`wrk`, over 32 connections."""


def start_up(server):
    stable = server.settle()
    yield "start to first answer, ms", 1000 * (server.listening - server.began)
    yield "start to `stable`, ms", 1000 * (stable - server.began)
    yield "memory at start, MB", server.process.memory_info().rss / 1e6


def overhead(server, turns):
    times = []
    for count in range(1, turns + 1):  # AgentAPI never ends a turn whose reply equals the one before.
        posted, stable = server.turn(f"lines {count}")
        server.expect(f"line {count - 1} of {count}")
        times.append(stable - posted)
    yield "overhead a turn, ms", 1000 * statistics.median(times)


def delay(server, ticks=30):
    delays = {}

    def note(arrived, text):
        for written in re.findall(r"at ([\d.]+);", text):
            delays.setdefault(written, 1000 * (arrived - float(written)))

    server.on_message = note
    server.turn(f"ticks {ticks}")
    server.on_message = lambda arrived, text: None
    assert len(delays) == ticks
    yield "output to an `/events` subscriber, ms", statistics.median(delays.values())
    yield "the slowest of those, ms", max(delays.values())


def idle(server, seconds):
    cpu, memory = server.cpu(), server.process.memory_info().rss
    time.sleep(seconds)
    yield "idle CPU, % of a core", 100 * (server.cpu() - cpu) / seconds
    yield f"memory growth in {seconds:g} idle s, MB", (server.process.memory_info().rss - memory) / 1e6


def status_requests(server):
    report = subprocess.check_output(["wrk", "-t1", "-c32", "-d5", str(server.http.base_url.join("status"))], text=True)
    assert "Non-2xx" not in report, report
    yield "`GET /status`, requests a second", float(re.search(r"Requests/sec: +(\S+)", report)[1])


def long_output(server):
    used = []
    for count in (10_000, 100_000):
        cpu = server.cpu()
        try:
            server.turn(f"lines {count}")
        except Stuck as stuck:
            yield f"CPU for {count:,} lines, ms", str(stuck)
            return
        used.append(server.cpu() - cpu)
        yield f"CPU for {count:,} lines, ms", 1000 * used[-1]
        yield f"lines of those {count:,} in the reply", server.messages()[-1]["content"].count(f" of {count}, ")
    yield "CPU for 100,000 lines over that for 10,000", used[1] / used[0]


def measure(name, options):
    with running(name, "--", *LINE_PROGRAM) as server:
        yield from start_up(server)
        yield from overhead(server, options.turns[name])
        yield from delay(server)
        yield from idle(server, options.idle)
        yield from status_requests(server)
        yield from long_output(server)


def shown(value):
    return value if isinstance(value, str) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(options):
    results = {name: dict(measure(name, options)) for name in SERVERS}
    rows = []
    for label in results[OURS] | results[THEIRS]:
        ours, theirs = values = [results[name].get(label, "not reached") for name in SERVERS]
        comparable = all(not isinstance(value, str) and value > 0 for value in values)
        rows.append([label, *map(shown, values), shown(theirs / ours) if comparable else ""])
    print_table("A line program with no profile", ["", *SERVERS, f"{THEIRS} over {OURS}"], rows)
    print(METHOD)
