"""The bound on running agents."""

import asyncio
import logging
import time
from typing import Protocol

from moorage.runner.errors import Full, NotReady
from moorage.runner.journal import Bell
from moorage.runner.transport import Transport

_PATIENCE = 2.0

logger = logging.getLogger(__name__)


class Idler(Protocol):
    def rest(self) -> None:
        """Give up the berth."""


class Berths:
    """A berth is held from before an agent's launch until all its processes are gone."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.taken = 0
        self.closed = False
        self._waiting = 0
        self._closing: dict[asyncio.Task[None], str] = {}
        self._idle: tuple[dict[Idler, None], ...] = ({}, {}, {})
        self._bell = Bell()

    def offer(self, idler: Idler, rank: int | None) -> None:
        """Say that an agent may make room, or with None that it may not. The lowest rank, then the oldest, goes."""
        for index, idlers in enumerate(self._idle):
            if index == rank:
                idlers.setdefault(idler)
            else:
                idlers.pop(idler, None)
        if rank is not None and self._waiting:
            self._bell.ring()

    def take_spare(self) -> bool:
        """Take a berth only if nobody else could want it now."""
        free = not self.closed and self.taken + self._waiting < self.capacity
        self.taken += free
        return free

    async def take(self, name: str, *, evict: bool = True) -> None:
        """A conversation's last process may hold its session's lock, or be writing its file, so that goes first."""
        deadline = time.monotonic() + _PATIENCE
        self._waiting += 1
        try:
            while (leaving := name in self._closing.values()) or self.taken >= self.capacity:
                if not leaving and len(self._closing) < self._waiting:
                    idlers = self._idle if evict else self._idle[:1]
                    if victim := next((idler for rank in idlers for idler in rank), None):
                        victim.rest()
                # A berth that is being cleared is sure to come, so patience does not run out on it.
                sure = leaving or len(self._closing) >= self._waiting
                if not await self._bell.wait(None if sure else deadline - time.monotonic()):
                    raise Full(
                        f"There is no room for another agent: --max-agents is {self.capacity}, "
                        "and each is at work or is kept for good, as that of `default` is."
                    )
            if self.closed:
                raise NotReady("The server is shutting down.")
            self.taken += 1
        finally:
            self._waiting -= 1

    def release(self) -> None:
        self.taken -= 1
        self._bell.ring()

    def clear(self, name: str, transport: Transport) -> None:
        """Close a transport, and then release its berth."""
        task = asyncio.create_task(transport.close())
        self._closing[task] = name
        task.add_done_callback(self._cleared)

    async def drain(self) -> None:
        if self._closing:
            await asyncio.wait(list(self._closing))

    def _cleared(self, task: asyncio.Task[None]) -> None:
        del self._closing[task]
        self.release()
        if not task.cancelled() and (error := task.exception()):
            logger.error("An agent could not be closed.", exc_info=error)
