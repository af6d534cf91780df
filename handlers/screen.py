"""The agent's terminal, as text and in colour."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.sse import EventStream, event, subscription
from moorage.runner.errors import Refused
from moorage.runner.transport import Terminal

Picture = TypeVar("Picture")


async def subscribe_screen(call: Call[None]) -> EventStream:
    encode = call.spec.encoder("ScreenUpdateBody")
    return _frames(call, _text, lambda _, text: event("screen", encode(api.ScreenUpdateBody(screen=text))))


async def subscribe_terminal(call: Call[None]) -> EventStream:
    encode = call.spec.encoder("TerminalFrame")
    return _frames(call, _styled, lambda old, new: event("frame", encode(_difference(old, new))))


class _Styled(NamedTuple):
    rows: list[str]
    cursor: tuple[int, int] | None = None
    modes: tuple[bool, bool] = (False, False)


def _text(terminal: Terminal | None) -> str:
    return terminal.text() if terminal else ""


def _styled(terminal: Terminal | None) -> _Styled:
    return _Styled(terminal.styled().split("\n"), terminal.cursor(), terminal.modes()) if terminal else _Styled([])


def _difference(old: _Styled | None, new: _Styled) -> api.TerminalFrame:
    before = dict(enumerate(old.rows if old else ()))
    changed = [api.TerminalRow(index=index, text=row) for index, row in enumerate(new.rows) if before.get(index) != row]
    frame = api.TerminalFrame(height=len(new.rows), rows=changed, paste=new.modes[0], application_keys=new.modes[1])
    if new.cursor:
        frame["cursor"] = {"row": new.cursor[0], "column": new.cursor[1]}
    return frame


@dataclass
class _Reading:
    """One frame, read once for all its viewers."""

    picture: Any
    events: dict[int, bytes] = field(default_factory=dict)
    """By the number of the frame that a viewer has."""


_readings: WeakValueDictionary[object, _Reading] = WeakValueDictionary()


def _frames(
    call: Call[None], read: Callable[[Terminal | None], Picture], tell: Callable[[Picture | None, Picture], bytes]
) -> EventStream:
    conversation = call.conversation
    if call.service.pool.agent.transport != "pty":
        raise Refused("This agent has no terminal. Follow /events or /activity instead.")
    mooring = conversation.mooring
    seen, shown = -1, _Reading(None)

    def news() -> list[bytes] | None:
        nonlocal seen, shown
        if seen == mooring.frames:
            return None
        key = mooring, mooring.frames, read, id(call.spec)
        new = _readings[key] = _readings.get(key) or _Reading(read(mooring.terminal))
        if seen not in new.events:
            new.events[seen] = b"" if new.picture == shown.picture else tell(shown.picture, new.picture)
        before, seen, shown = seen, mooring.frames, new
        return [new.events[before]]

    return subscription(call, conversation, mooring.painted, news)
