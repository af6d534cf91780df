"""What a reply is made of. A plain string is one chunk of text."""

import asyncio
import itertools
import secrets
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

import orjson


@dataclass(frozen=True)
class Think:
    """One chunk of reasoning."""

    text: str


@dataclass(frozen=True)
class Call:
    """A tool call. Arguments given as a string are sent as they are, where the dialect can."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}")

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else orjson.dumps(self.arguments).decode()


@dataclass(frozen=True)
class Usage:
    prompt: int = 10
    completion: int = 5


@dataclass(frozen=True)
class Truncated:
    """The reply ends because of the token limit."""


@dataclass(frozen=True)
class Fail:
    """An HTTP error; after a stream's first chunk, an error event."""

    status: int = 400
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """Drop the connection."""


@dataclass(frozen=True)
class Stall:
    seconds: float

    async def wait(self):
        await asyncio.sleep(self.seconds)


class Gate:
    """A stall that lasts until the test calls `release`. `reached` is set once all before it has been sent."""

    def __init__(self):
        self.reached = threading.Event()
        self._released = Future()

    def release(self):
        self._released.set_result(None)

    async def wait(self):
        self.reached.set()
        await asyncio.shield(asyncio.wrap_future(self._released))


class Reply:
    """Steps, sorted for the dialects to spell out."""

    def __init__(self, steps):
        self.id = secrets.token_hex(8)
        self.content = [step for step in steps if isinstance(step, str | Think | Call)]
        self.calls = [step for step in steps if isinstance(step, Call)]
        self.usage = next((step for step in steps if isinstance(step, Usage)), Usage())
        self.truncated = Truncated() in steps

    def blocks(self):
        """Each run of text, run of thought, or call, as its kind and its pieces."""
        runs = itertools.groupby(self.content, lambda step: step if isinstance(step, Call) else type(step))
        for _, run in runs:
            pieces = list(run)
            yield type(pieces[0]), [piece.text if isinstance(piece, Think) else piece for piece in pieces]

    def ending(self, stop, calls, length):
        return length if self.truncated else calls if self.calls else stop


def sse(data, named=False):
    name = b"event: %b\n" % data["type"].encode() if named else b""
    return b"%bdata: %b\n\n" % (name, orjson.dumps(data))
