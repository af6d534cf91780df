"""Completions, plain and streamed."""

import re
import time
from typing import Any

from moorage.conformance.findings import Skip
from moorage.conformance.harmless import COUNT, HELLO, PAUSES
from moorage.conformance.scenarios import Scenario
from moorage.conformance.target import NAME, Target
from moorage.conformance.wire import Exchange

_CHAT = "createChatCompletion"
_TRIES = 3
# How long the first turn must outlast the second, to be sure that they ran side by side.
_OVERLAP = 0.4


def chunks_come_in_order(target: Target) -> None:
    """A stream is the role, deltas, a finish and [DONE], under one id."""
    _expect_order(target, "role( delta)* finish done", "the role once, deltas, a finish chunk, then [DONE]")


def usage_comes_last(target: Target) -> None:
    """Usage, when asked for, comes alone just before [DONE]."""
    expected = "a finish chunk, one with the usage and no choices, then [DONE]"
    _expect_order(target, ".* finish usage done", expected, stream_options={"include_usage": True})


def streamed_equals_plain(target: Target) -> None:
    """Streamed text adds up to the plain reply."""
    plain, streamed = set(), set()
    for _ in range(_TRIES):
        plain.add(_reply(_complete(target, COUNT, 200)))
        stream, chunks = _stream(target)
        streamed.add("".join(choice["delta"].get("content", "") for each in chunks for choice in _choices(each)))
        if plain & streamed:
            return
        if len(plain) > 1:
            raise Skip("the agent does not give the same reply twice")
    raise stream.fault(f"the text of {_TRIES} equal plain replies, {plain.pop()!r}", repr(streamed.pop()))


def unknown_model_is_the_default(target: Target) -> None:
    """An unknown model runs the default agent."""
    _reply(_complete(target, HELLO, 200, model=HELLO))


def no_user_message(target: Target) -> None:
    """A request with no user message gets 400."""
    target.call(_CHAT, 400, headers={NAME: None}, json={"messages": [{"role": "assistant", "content": HELLO}]})


def busy_is_409(target: Target) -> None:
    """A second request to a conversation in a turn gets 409."""
    name, overlaps = target.elsewhere().conversation, 0
    for pause in PAUSES:
        with _complete(target, pause, 200, name=name, stream=True) as first:
            second = _complete(target, HELLO, 200, 409, name=name)
            answered = time.monotonic()
            list(target.events(_CHAT, first))
        if second.status == 409:
            return
        overlaps += time.monotonic() - answered > _OVERLAP
    if overlaps < len(PAUSES):
        raise Skip("the agent's turn was over before a second request could reach it")
    raise second.fault(f"status 409, since {pause!r} was still streaming under that name")


def _complete(target: Target, text: str, *statuses: int, name: str | None = None, **fields: Any) -> Exchange:
    body = {"messages": [{"role": "user", "content": text}], **fields}
    return target.call(_CHAT, *statuses, headers={NAME: name}, json=body)


def _reply(exchange: Exchange) -> str:
    match exchange.body:
        case {"choices": [{"index": 0, "message": {"role": "assistant", "content": str(text)}}]}:
            return text
    with exchange:
        raise exchange.fault("one choice, with the assistant's text")


def _stream(target: Target, **fields: Any) -> tuple[Exchange, list[Any]]:
    with _complete(target, COUNT, 200, stream=True, **fields) as stream:
        events = list(target.events(_CHAT, stream))
    if named := next((event for event in events if event.name), None):
        raise stream.fault("events with no name, as OpenAI's SDKs need", named)
    return stream, [event.data for event in events]


def _choices(chunk: Any) -> Any:
    return chunk.get("choices", ()) if isinstance(chunk, dict) else ()


def _expect_order(target: Target, pattern: str, expected: str, **fields: Any) -> None:
    stream, chunks = _stream(target, **fields)
    if not re.fullmatch(pattern, order := " ".join(map(_kind, chunks))):
        raise stream.fault(expected, re.sub(r"(delta )+", "delta... ", order))
    if len(ids := {chunk.get("id") for chunk in chunks[:-1]}) != 1:
        raise stream.fault("one id on every chunk", f"{len(ids)} ids")


def _kind(chunk: Any) -> str:
    match chunk:
        case "[DONE]":
            return "done"
        case {"choices": [], "usage": dict()}:
            return "usage"
        case {"choices": [{"delta": {"role": str()}}]}:
            return "role"
        case {"choices": [{"finish_reason": str()}]}:
            return "finish"
        case {"choices": [_]}:
            return "delta"
    return "error" if "error" in chunk else "other"


SCENARIOS = tuple(
    Scenario(_CHAT, play)
    for play in (
        *(chunks_come_in_order, usage_comes_last, streamed_equals_plain),
        *(unknown_model_is_the_default, no_user_message, busy_is_409),
    )
)
