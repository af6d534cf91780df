"""Start-up, memory, idleness, a turn on a line program, validation and each plain operation."""

import contextlib
import os
import subprocess
import time

import orjson
import psutil

from benchmarks.measuring import LINE_PROGRAM, row, table, timed, turn, until_stable
from moorage.server import bodies, spec
from tests.serving import MOORAGE, history, serving

IDLE_SECONDS = 20


def start_up():
    with contextlib.ExitStack() as stack:
        return timed(lambda: stack.enter_context(serving("--", *LINE_PROGRAM)).status())


def validation():
    validator = spec.load(None)["chat"].validator({"$ref": "#/components/schemas/ChatCompletionRequest"})
    body = orjson.dumps({"messages": history(*(f"Message {number}. " * 20 for number in range(200)))})
    return timed(lambda: bodies.validate(validator, bodies.parse_json(body), "body"), 500)


def command(*arguments):
    return timed(lambda: subprocess.run([*MOORAGE, *arguments], check=True, capture_output=True), 3)


def main():
    table("what", "figure", "goal")
    row("launch to first answer, ms", sorted(start_up() for _ in range(5))[2], "under 1,500")
    row("parsing and validating 200 messages, µs", validation() * 1000, "under 1,000")
    with serving("--", *LINE_PROGRAM) as server, server.events() as events:
        process = psutil.Process(server.process.pid)
        server.settle()
        until_stable(events)
        row(
            "a turn of `python -i`, POST to `stable`, ms",
            timed(lambda: turn(server, events, "6 * 7"), 200),
            "under 100",
        )
        row("resident memory, MB", process.memory_info().rss / 1e6, "under 120")
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        row(f"CPU in {IDLE_SECONDS} idle seconds, ms", 1000 * (sum(process.cpu_times()[:2]) - before), "none")

        table("operation, with the client's own time", "ms")
        for path in ("/healthz", "/status", "/approvals", "/conversations", "/metrics", "/openapi.json", "/chat"):
            row(f"`GET {path}`", timed(lambda path=path: server.api.get(path).raise_for_status(), 100))
        row("`GET /v1/models`", timed(lambda: server.chat.get("/v1/models").raise_for_status(), 100))
        row("a named chat completion", timed(lambda: server.reply("6 * 7", name="default"), 100))
        for size in (1 << 10, 10 << 20):
            files = iter({"file": (f"{number}.bin", bytes(size))} for number in range(5))
            upload = timed(lambda files=files: server.api.post("/upload", files=next(files)).raise_for_status(), 5)
            row(f"`POST /upload` of {size >> 10:,} KiB", upload)
    os.environ.setdefault("ANTHROPIC_API_KEY", "only-checked-for")
    for line in ("--version", "server --help", "check", "check examples/assistant.yaml", "conform --seed 1"):
        row(f"`moorage {line}`", command(*line.split()))


if __name__ == "__main__":
    main()
