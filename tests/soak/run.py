"""Several lives of one server, all but the last ended by SIGKILL in the middle of turns."""

import collections
import contextlib
import itertools
import os
import random
import re
import secrets
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from tests.serving import eventually, serving
from tests.soak import agents
from tests.soak.caller import Caller

CALLERS = 6
FLAGS = ("--max-agents", CALLERS + 3, "--max-idle-runtimes", 1, "--conversations-max", 4, "--log-level", "warning")


def marked(mark):
    return [each for each in psutil.process_iter(["environ"]) if (each.info["environ"] or {}).get("SOAK") == mark]


def work(server, callers, turns, *, kill):
    counter = itertools.count(1)

    def keep_calling(caller):
        with contextlib.suppress(httpx.TransportError if kill else ()):
            while (count := next(counter)) <= turns or kill:
                if count == turns and kill:
                    server.process.kill()
                caller.act(server)

    with ThreadPoolExecutor(len(callers)) as threads:
        list(threads.map(keep_calling, callers))


def at_rest(server, callers):
    """The server's memory in MB and its descriptors other than sockets, with every conversation ended."""
    for caller in callers:
        caller.verify(server)
        caller.leave(server)
    for conversation in server.api.get("/conversations").json()["conversations"]:
        server.api.delete(f"/conversations/{conversation['id']}")
    eventually(lambda: re.search(r"(?s)\nmoorage_agents [01]\.0.*subscribers 0\.0", server.api.get("/metrics").text))
    process = psutil.Process(server.process.pid)
    return process.memory_info().rss / 1e6, process.num_fds() - len(process.net_connections())


def soak(kind, folder, turns, kills, seed):
    """Half of the turns are spread over the lives that are killed. The rest show whether anything grows."""
    mark = secrets.token_hex(8)
    callers = [Caller(f"c{number}", random.Random(f"{seed} {number}")) for number in range(CALLERS)]
    with getattr(agents, kind)(folder) as (arguments, ran):
        for life in range(kills + 1):
            with serving(*FLAGS, "--db", folder / "db", *arguments, env=os.environ | {"SOAK": mark}) as server:
                for caller in callers:
                    caller.verify(server)
                if life < kills:
                    work(server, callers, turns // 2 // kills, kill=True)
                else:
                    work(server, callers, turns // 4, kill=False)
                    early = at_rest(server, callers)
                    work(server, callers, turns // 4, kill=False)
                    late = at_rest(server, callers)
            eventually(lambda: not marked(mark))
        counts = collections.Counter(ran())
    assert len(counts) > turns // 2
    assert [mark for mark, count in counts.items() if count > 1] == [], "these turns ran twice"
    assert late[1] <= early[1] + 8, f"descriptors grew from {early[1]} to {late[1]}"  # A spare may be half started.
    return early, late
