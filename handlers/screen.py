"""The agent's terminal, as text and in colour."""

from collections.abc import Callable

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.sse import EventStream, event, subscription
from moorage.runner.errors import Refused
from moorage.runner.transport import Terminal


async def subscribe_screen(call: Call[None]) -> EventStream:
    encode = call.spec.encoder("ScreenUpdateBody")
    shown: str | None = None

    def draw(terminal: Terminal | None) -> bytes:
        nonlocal shown
        before, shown = shown, terminal.text() if terminal else ""
        return b"" if shown == before else event("screen", encode(api.ScreenUpdateBody(screen=shown)))

    return _frames(call, draw)


async def subscribe_terminal(call: Call[None]) -> EventStream:
    encode = call.spec.encoder("TerminalFrame")
    shown: tuple[list[str], object, object] | None = None

    def draw(terminal: Terminal | None) -> bytes:
        nonlocal shown
        rows, cursor = (terminal.styled().split("\n"), terminal.cursor()) if terminal else ([], None)
        paste, application_keys = modes = terminal.modes() if terminal else (False, False)
        if shown == (rows, cursor, modes):
            return b""
        before, shown = dict(enumerate(shown[0] if shown else ())), (rows, cursor, modes)
        changed = [api.TerminalRow(index=index, text=row) for index, row in enumerate(rows) if before.get(index) != row]
        frame = api.TerminalFrame(height=len(rows), rows=changed, paste=paste, application_keys=application_keys)
        if cursor:
            frame["cursor"] = {"row": cursor[0], "column": cursor[1]}
        return event("frame", encode(frame))

    return _frames(call, draw)


def _frames(call: Call[None], draw: Callable[[Terminal | None], bytes]) -> EventStream:
    conversation = call.conversation
    if call.service.pool.agent.transport != "pty":
        raise Refused("This agent has no terminal. Follow /events or /activity instead.")
    mooring = conversation.mooring
    seen = -1

    def news() -> list[bytes] | None:
        nonlocal seen
        if seen == mooring.frames:
            return None
        seen = mooring.frames
        return [draw(mooring.terminal)]

    return subscription(call, conversation, mooring.painted, news)
