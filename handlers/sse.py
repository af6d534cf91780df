"""Server-sent events."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from moorage.handlers.call import Call
from moorage.runner.conversation import Conversation
from moorage.runner.errors import Full
from moorage.runner.journal import Bell

MOST_SUBSCRIBERS = 4096
_BLOCK = 1 << 16
_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


def event(name: str, data: bytes) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), data)


class EventStream(Response):
    """Sends batches of events. A batch is read no faster than the client takes it, so it may be lazy and large."""

    def __init__(self, batches: AsyncGenerator[Iterable[bytes], None]) -> None:
        self._batches = batches

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        if scope["method"] != "HEAD":
            async with contextlib.aclosing(self._batches):
                async for batch in self._batches:
                    for block in _blocks(batch):
                        await send({"type": "http.response.body", "body": block, "more_body": True})
                        if len(block) >= _BLOCK:
                            await asyncio.sleep(0)  # Sending to a quick reader never waits, and would starve others.
        await send({"type": "http.response.body"})


def subscription(
    call: Call[Any], conversation: Conversation, bell: Bell, news: Callable[[], Iterable[bytes] | None]
) -> EventStream:
    """Send `news` until it gives None, then again at each ring, for as long as the conversation lives."""
    metrics = call.service.metrics
    if metrics.subscribers >= MOST_SUBSCRIBERS:
        raise Full(f"The server has its limit of {MOST_SUBSCRIBERS} open event streams.")
    metrics.subscribers += 1

    @call.cleanup.callback
    def leave() -> None:
        metrics.subscribers -= 1

    async def batches() -> AsyncGenerator[Iterable[bytes], None]:
        clock = asyncio.get_running_loop().time
        beat = clock() + call.service.heartbeat
        while True:
            if (batch := news()) is not None:
                yield batch
            elif conversation.closed:
                return
            elif not await bell.wait(beat - clock()):
                beat = clock() + call.service.heartbeat
                yield [b": heartbeat\n\n"]

    return EventStream(batches())


def _blocks(events: Iterable[bytes]) -> Iterator[bytes]:
    block, size = [], 0
    for piece in events:
        block.append(piece)
        size += len(piece)
        if size >= _BLOCK:
            yield b"".join(block)
            block, size = [], 0
    if size:
        yield b"".join(block)
