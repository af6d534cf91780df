"""Each transport on a usual input and one ten times larger, while another conversation's status is polled."""

import argparse
import contextlib
import http.client
import multiprocessing
import resource
import selectors
import socket
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.measuring import row, table, timed, turn, until_stable
from tests.serving import serving
from tests.soak import agents


def poll(port, worst, stop):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    while not stop.wait(0.005):
        start = time.perf_counter()
        connection.request("GET", "/status")
        connection.getresponse().read()
        worst.value = max(worst.value, 1000 * (time.perf_counter() - start))


@contextlib.contextmanager
def onlooker(server):
    """The longest wait for `default`'s status, measured in a process of its own."""
    spawning = multiprocessing.get_context("spawn")
    worst, stop = spawning.Value("d", 0), spawning.Event()
    process = spawning.Process(target=poll, args=(server.api.base_url.port, worst, stop))
    process.start()
    try:
        while not worst.value:
            time.sleep(0.01)
        yield worst
    finally:
        stop.set()
        process.join()


def reply_by_agentapi(server, name, size):
    with server.events("/activity", name) as events:
        until_stable(events)
        yield
        server.post(f"say a; big {size}", name)
        assert len(server.settle(name)) > size * 0.98


def reply_by_chat(server, name, size):
    yield
    assert len(server.reply(f"say a; big {size}", name=name)) > size * 0.98


def reply_streamed(server, name, size):
    yield
    with server.streaming(f"say a; big {size}", name=name) as chunks:
        assert sum(len(str(chunk)) for chunk in chunks) > size


def long_history(server, name, count):
    texts = [f"say message {number} " + "words " * 30 for number in range(count)]
    yield
    assert server.reply(*texts, "say end").strip() == "end"


def many_turns(server, name, count):
    with server.events(name=name) as events:
        until_stable(events)
        yield
        for number in range(count):
            turn(server, events, f"say {number}", name)
    assert len(server.messages(name)) > 2 * count


def subscribers(server, name, count):
    """Ten turns, until all but one stalled subscriber have the last."""
    url = server.api.base_url
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as readers:
        for number in range(count):
            reader = stack.enter_context(socket.create_connection((url.host, url.port)))
            reader.sendall(f"GET /events HTTP/1.1\r\nHost: localhost\r\nX-Conversation-Id: {name}\r\n\r\n".encode())
            reader.recv(1)
            if number:
                readers.register(reader, selectors.EVENT_READ)
        yield
        for number in range(10):
            server.turn(f"say turn-{number}; big 2000", name)
        server.turn("say the-last", name)
        while readers.get_map():
            for key, _ in readers.select():
                if b'"message":"the-last"' in key.fileobj.recv(1 << 20):
                    readers.unregister(key.fileobj)


def among_many(server, name, count):
    """Twenty turns of one anonymous chat, found by its history among this many idle ones."""
    for number in range(count):
        server.reply(f"say {name}-{number}")
    texts = [f"say {name}-0", f"{name}-0"]
    yield
    for number in range(20):
        texts += f"say {number}", server.reply(*texts, f"say {number}")


JOBS = [
    ("a reply of 1 and 10 MB, AgentAPI", reply_by_agentapi, (10**6, 10**7)),
    ("the same, chat", reply_by_chat, (10**6, 10**7)),
    ("the same, streamed", reply_streamed, (10**6, 10**7)),
    ("a history of 200 and 2,000 messages", long_history, (200, 2000)),
    ("100 and 1,000 turns", many_turns, (100, 1000)),
    ("11 turns to 100 and 1,000 subscribers", subscribers, (100, 1000)),
    ("20 turns among 10 and 1,000 chats", among_many, (10, 1000)),
]


def measure(kind, folder, only, db):
    with getattr(agents, kind)(folder) as (arguments, _):
        for title, job, sizes in JOBS:
            if only not in job.__name__ or (job is among_many and kind != "team"):  # 1,000 processes would not fit.
                continue
            flags = "--max-idle-runtimes", 0
            flags += ("--db", folder / f"{job.__name__}.db") if db else ()
            flags += ("--max-agents", 2000) if job is among_many else ()
            with serving(*flags, *arguments) as server, onlooker(server) as worst:
                times, waits = [], []
                for size in sizes:
                    server.turn("say hello", name := f"n{size}")
                    steps = job(server, name, size)
                    next(steps)
                    worst.value = 0
                    times.append(timed(lambda steps=steps: next(steps, None)))
                    waits.append(worst.value)
                row(kind, title, *times, max(waits), psutil.Process(server.process.pid).memory_info().rss / 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["pty", "acp", "team"])
    parser.add_argument("--only", default="", help="part of a job's name")
    parser.add_argument("--db", action="store_true")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    table("transport", "job", "small, ms", "large, ms", "longest `/status`, ms", "memory after, MB")
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            measure(kind, Path(folder), options.only, options.db)


if __name__ == "__main__":
    main()
