"""The typed events of a conversation, in deltas."""

from collections.abc import Iterator

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.control import approval_body
from moorage.handlers.events import error_body, status_body
from moorage.handlers.sse import EventStream, event, subscription
from moorage.runner import log
from moorage.runner.conversation import Conversation
from moorage.runner.events import Text, Thought, ToolCall, Usage
from moorage.runner.questions import Approval

_Named = tuple[str, str, object]
"""An event's name, its schema's name, and its data."""


async def subscribe_activity(call: Call[None]) -> EventStream:
    conversation = call.conversation
    journal = conversation.log.journal
    epoch, _, number = call.parameters.get("last-event-id", "").partition("-")
    position = int(number) if epoch == journal.epoch and number.isdecimal() and len(number) < 19 else -1

    def encode(at: int, named: _Named) -> bytes:
        name, schema, data = named
        return f"id: {journal.epoch}-{at}\n".encode() + event(name, call.spec.encoder(schema)(data))

    def news() -> Iterator[bytes] | None:
        nonlocal position
        if position == journal.position:
            return None
        first, entries, position = position + 1, journal.since(position), journal.position
        if entries is None:
            return iter([encode(position, ("snapshot", "ActivitySnapshot", _snapshot(conversation)))])
        return (encode(at, _describe(call, entry)) for at, entry in enumerate(entries, first))

    return subscription(call, conversation, journal.bell, news)


def _snapshot(conversation: Conversation) -> api.ActivitySnapshot:
    return {
        "status": conversation.status,
        "messages": [_message(message) for message in conversation.log.messages],
        "approvals": [approval_body(conversation.approval)] if conversation.approval else [],
        "errors": [error_body(error) for error in conversation.log.errors],
    }


def _message(message: log.Message) -> api.ActivityMessage:
    body = api.ActivityMessage(
        id=message.id,
        role=message.role,
        time=message.time,
        text=str(message.text),
        exact=message.exact,
        note=message.note,
        thought=str(message.thought),
        tool_calls=[_tool(tool) for tool in message.tools.values()],
    )
    if message.view is not None:
        body["view"] = message.view
    if message.outcome:
        body["outcome"] = message.outcome
    return body


def _tool(tool: ToolCall) -> api.ToolCall:
    return {"id": tool.id, "title": tool.title, "status": tool.status, "detail": tool.detail}


def _describe(call: Call[None], entry: log.Entry) -> _Named:
    match entry:
        case log.Edit():
            return _describe_edit(entry)
        case Approval():
            return "question", "Approval", approval_body(entry)
        case log.Answered(id):
            return "answered", "ActivityAnswered", api.ActivityAnswered(id=id)
        case Usage(prompt, completion):
            return "usage", "ActivityUsage", api.ActivityUsage(prompt_tokens=prompt, completion_tokens=completion)
        case log.Ended(outcome):
            return "end", "ActivityEnd", api.ActivityEnd(reason=outcome)
        case log.StatusChanged():
            return "status", "StatusChangeBody", status_body(call, entry)
        case log.Error():
            return "failure", "ErrorBody", error_body(entry)


def _describe_edit(edit: log.Edit) -> _Named:
    id = edit.message.id
    match edit.change:
        case log.Opened(text):
            as_it_began = log.Message(id, edit.message.role, time=edit.message.time)
            return "message", "ActivityMessage", _message(as_it_began) | {"text": text}
        case Text(text, exact):
            return "text", "ActivityText", api.ActivityText(message=id, text=text, exact=exact)
        case log.Redrawn(keep, text):
            return "view", "ActivityView", api.ActivityView(message=id, keep=keep, text=text)
        case log.Noted(text):
            return "note", "ActivityNote", api.ActivityNote(message=id, text=text)
        case Thought(text):
            return "thought", "ActivityThought", api.ActivityThought(message=id, text=text)
        case ToolCall() as tool:
            return "tool_call", "ActivityToolCall", api.ActivityToolCall(message=id, tool_call=_tool(tool))
