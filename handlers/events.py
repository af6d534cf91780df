"""AgentAPI's event stream: whole messages, the status and errors."""

import functools
from collections.abc import Callable, Iterator

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.sse import EventStream, event, subscription
from moorage.runner.events import Text, Thought, ToolCall
from moorage.runner.log import Edit, Entry, Error, Message, StatusChanged

# AgentAPI's Go client gives up on an event of 128 KiB.
LARGEST_EVENT = 119 << 10
CUT = "[The start of this text is left out here. GET /messages has all of it.]\n"


async def subscribe_events(call: Call[None]) -> EventStream:
    conversation = call.conversation
    log = conversation.log
    position, newest = -1, 0
    reported: Error | None = None

    def news() -> Iterator[bytes] | None:
        nonlocal position, newest, reported
        if position == log.journal.position:
            return None
        entries = log.journal.since(position)
        due: list[Message | Error | StatusChanged]
        if entries is None:
            errors = list(log.errors)
            unseen = errors[errors.index(reported) + 1 :] if reported in errors else errors
            due = [*log.messages[newest:], *unseen, StatusChanged(conversation.status)]
        else:
            due = _newest_versions(entries)
        position, newest, reported = log.journal.position, len(log.messages) - 1, log.errors[-1] if log.errors else None
        return map(encode, due)

    def encode(item: Message | Error | StatusChanged) -> bytes:
        match item:
            case Message():
                return _message_update(updates, item, item.revision)
            case Error():
                return event("agent_error", _fit(lambda text: failures(error_body(item, text)), item.message))
            case StatusChanged():
                return event("status_change", statuses(status_body(call, item)))

    updates, failures, statuses = map(call.spec.encoder, ("MessageUpdateBody", "ErrorBody", "StatusChangeBody"))
    return subscription(call, conversation, log.journal.bell, news)


def error_body(error: Error, text: str | None = None) -> api.ErrorBody:
    return {"level": "error", "message": text or error.message, "time": error.time}


def status_body(call: Call[None], change: StatusChanged) -> api.StatusChangeBody:
    return {"status": change.status, "agent_type": call.service.pool.agent.type}


def _newest_versions(entries: list[Entry]) -> list[Message | Error | StatusChanged]:
    """Each message once, in the place of its last visible change."""
    due: dict[int, Message | Error | StatusChanged] = {}
    for entry in entries:
        match entry:
            case Edit(_, Thought() | ToolCall()):
                pass
            case Edit(message, change) if message.view is None or not isinstance(change, Text):
                due.pop(id(message), None)
                due[id(message)] = message
            case Error() | StatusChanged():
                due[id(entry)] = entry
    return list(due.values())


@functools.lru_cache(maxsize=8)  # All the subscribers of a conversation want the same version at the same time.
def _message_update(encoder: Callable[[object], bytes], message: Message, revision: int) -> bytes:
    def encode(text: str) -> bytes:
        return encoder(api.MessageUpdateBody(id=message.id, role=message.role, message=text, time=message.time))

    return event("message_update", _fit(encode, message.content(last=LARGEST_EVENT)))


def _fit(encode: Callable[[str], bytes], text: str) -> bytes:
    data = encode(text)
    while len(data) > LARGEST_EVENT:
        text = text[-max(1, len(text) * (LARGEST_EVENT - 1024) // len(data)) :]
        data = encode(CUT + text)
    return data
