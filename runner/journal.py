"""The recent changes of a conversation, which any number of readers follow at their own pace.

A reader holds a position, not a queue, so a slow one costs nothing and delays nobody.
"""

import asyncio
import itertools
import secrets
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

_WOKEN_AT_ONCE = 16
_MOST_ENTRIES = 4096
_MOST_CHARACTERS = 4 << 20


class Bell:
    """Wakes whoever waits at that moment. A crowd wakes a few at a time, so that other work runs in between."""

    def __init__(self) -> None:
        self._waiters: dict[asyncio.Future[bool], None] = {}

    def ring(self) -> None:
        if self._waiters:
            waiters, self._waiters = self._waiters, {}
            _wake(iter(waiters))

    async def wait(self, seconds: float | None = None) -> bool:
        """Whether it rang in time."""
        loop = asyncio.get_running_loop()
        rang: asyncio.Future[bool] = loop.create_future()
        self._waiters[rang] = None
        timer = None if seconds is None else loop.call_later(seconds, _settle, rang, False)
        try:
            return await rang
        finally:
            self._waiters.pop(rang, None)
            if timer:
                timer.cancel()


def _wake(waiters: Iterator[asyncio.Future[bool]]) -> None:
    batch = list(itertools.islice(waiters, _WOKEN_AT_ONCE))
    for rang in batch:
        _settle(rang, True)
    if len(batch) == _WOKEN_AT_ONCE:
        asyncio.get_running_loop().call_soon(_wake, waiters)


def _settle(rang: asyncio.Future[bool], value: bool) -> None:
    if not rang.done():
        rang.set_result(value)


class Journal(Generic[T]):
    def __init__(self) -> None:
        self.epoch = secrets.token_hex(4)
        """Tells these positions from those of an earlier server, or an earlier conversation of the same name."""
        self.position = 0
        """How many entries there have been."""
        self.bell = Bell()
        self._entries: deque[tuple[T, int]] = deque()
        self._characters = 0

    def add(self, entry: T, characters: int = 0) -> None:
        self._entries.append((entry, characters))
        self._characters += characters
        self.position += 1
        while len(self._entries) > _MOST_ENTRIES or self._characters > _MOST_CHARACTERS:
            self._characters -= self._entries.popleft()[1]
        self.bell.ring()

    def since(self, position: int) -> list[T] | None:
        """The entries after a position, or None if some are no longer held."""
        count = self.position - position
        if not 0 <= count <= len(self._entries):
            return None
        return [entry for entry, _ in itertools.islice(reversed(self._entries), count)][::-1]
