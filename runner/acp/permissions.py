"""The agent's permission requests, put as questions one at a time."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from moorage.runner.acp.tools import LONGEST_TITLE
from moorage.runner.acp.wording import shown
from moorage.runner.events import Decision, Option, Question, Withdrawn
from moorage.runner.transport import Emit

MOST_WAITING = 100

_DECISIONS: Mapping[str, Decision] = {"allow_once": "allow", "reject_once": "deny"}


class Permissions:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._floor = asyncio.Lock()
        self._waiting: set[asyncio.Future[Option | None]] = set()
        self._open: asyncio.Future[Option | None] | None = None
        self.denied = False
        """One was denied since the last `dismiss`."""

    async def ask(self, title: str, detail: str, offered: Sequence[Mapping[str, Any]]) -> str | None:
        """The id of the chosen option, or None for ACP's `cancelled`."""
        if len(self._waiting) >= MOST_WAITING:
            return None
        ids = {_option(option): option["optionId"] for option in reversed(offered)}
        options = tuple(dict.fromkeys(map(_option, offered)))
        answer: asyncio.Future[Option | None] = asyncio.get_running_loop().create_future()
        self._waiting.add(answer)
        try:
            async with self._floor:
                if not answer.done():
                    self._open = answer
                    self._emit(Question(title, options, detail))
                chosen = await answer
        except asyncio.CancelledError:  # The agent took its request back.
            if self._open is answer:
                self._open = None
                self._emit(Withdrawn())
            raise
        finally:
            self._waiting.discard(answer)
        return ids.get(chosen) if chosen else None

    def answer(self, chosen: Option | None) -> None:
        self.denied |= not chosen or chosen.decision == "deny"
        answer, self._open = self._open, None
        if answer and not answer.done():
            answer.set_result(chosen)

    def dismiss(self) -> None:
        """Cancel the open question and all behind it."""
        self._open, self.denied = None, False
        for answer in self._waiting:
            if not answer.done():
                answer.set_result(None)


def _option(offered: Mapping[str, Any]) -> Option:
    label = shown(str(offered.get("name") or offered["optionId"]), LONGEST_TITLE)
    return Option(label, _DECISIONS.get(str(offered.get("kind"))))
