"""The recent changes of a conversation, which any number of readers follow at their own pace.

A reader holds a position, not a queue, so a slow one costs nothing and delays nobody.
"""

import asyncio
import contextlib
import itertools
import secrets
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_ENTRIES = 4096
_MOST_CHARACTERS = 4 << 20


class Bell:
    """Wakes whoever waits at that moment."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def ring(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self, seconds: float | None = None) -> bool:
        """Whether it rang in time."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._event.wait()
        return False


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
