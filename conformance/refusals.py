"""The only cases in which a request that fits its schema may be refused. Each has its reason."""

import re
from typing import Any

from moorage.conformance.documents import Operation, objects
from moorage.conformance.harmless import PROMPTING, is_raw
from moorage.conformance.target import NAME, Target
from moorage.conformance.wire import Exchange

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_INSTRUCTIONS = ("system", "developer")


def is_rightful(target: Target, operation: Operation, body: Any, exchange: Exchange) -> bool:
    match exchange.status, operation.id:
        case 404, "decideApproval" | "deleteConversation":
            return True  # A made-up id names nothing. The fixtures use real ones.
        case 404, id if id not in PROMPTING:
            # Reading an unknown name. Only the first message under a name starts its conversation.
            return exchange.request.headers.get(NAME, "") not in ("", "default", target.conversation)
        case 429, id if id in PROMPTING:
            return not target.demo  # How many agents a server runs at once is its owner's choice.
        case 400, id if id in PROMPTING and b"control character" in exchange.content:
            return _has_control(body)  # A terminal would take it as a key, and a user's message is only text.
        case 400, "post-message" if body.get("type") == "user":
            return not body.get("content", "").strip()  # There is nothing to tell the agent.
        case 400, "post-message" | "subscribeScreen" | "subscribeTerminal":
            # Keys and screens need a terminal.
            return bool(target.call("get-status", 200, headers={NAME: None}).body["transport"] != "pty")
        case 400 | 422, "post-upload":
            return any(map(_CONTROL.search, body))  # In a part's name it breaks the MIME header, which no schema shows.
        case 400, "createChatCompletion":
            return _is_rightful_in_chat(target, body, exchange)
    return False


def _is_rightful_in_chat(target: Target, body: Any, exchange: Exchange) -> bool:
    messages = body.get("messages", ())
    said = [message for message in messages if message.get("role") not in _INSTRUCTIONS]
    if not said or said[-1].get("role") != "user" or not _has_words(said[-1].get("content")):
        return True  # The contract gives 400 for a missing user message.
    if not target.extended:
        # Our document lets an option be null, which the contract does not.
        return any(None in node.values() for node in objects(body))
    # A program with no profile might run a history or an instruction as commands, so moorage does not type them.
    return len(messages) > 1 and b"has no profile" in exchange.content


def _has_words(content: Any) -> bool:
    if isinstance(content, list):
        return any(_has_words(part.get("text")) for part in content if part.get("type") == "text")
    return bool(content and content.strip())


def _has_control(body: Any) -> bool:
    texts = (value for node in objects(body) for value in node.values() if isinstance(value, str))
    return not is_raw(body) and any(map(_CONTROL.search, texts))
