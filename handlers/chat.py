"""The OpenAI-compatible operations."""

import secrets
import time
from collections.abc import AsyncGenerator, Iterable, Iterator
from typing import Literal

from moorage.generated import chat as api
from moorage.handlers import chat_request
from moorage.handlers.call import Call
from moorage.handlers.problems import Problem
from moorage.handlers.sse import EventStream
from moorage.runner.errors import RunnerError
from moorage.runner.events import Usage
from moorage.runner.turn import Turn

# JSON spends at most 6 bytes on a character, and some clients cannot read a line of 64 KiB.
_LONGEST_DELTA = 8000


async def list_models(call: Call[None]) -> api.ModelsResponse:
    return {"data": [{"id": name, "created": call.service.started} for name in call.service.pool.agent.models]}


async def create_chat_completion(call: Call[api.ChatCompletionRequest]) -> api.ChatCompletionResponse | EventStream:
    chat = chat_request.read(call)
    turn = await call.cleanup.enter_async_context(call.service.chats.turn(chat))
    id, created = f"chatcmpl-{secrets.token_hex(12)}", int(time.time())
    if call.body.get("stream"):
        return EventStream(_stream(call, turn, {"id": id, "created": created, "model": chat.model, "choices": []}))
    while not turn.outcome:
        await turn.bell.wait()
    await _deliver(call, turn)
    if turn.error:
        raise _failure(turn.error)
    message = api.ChatCompletionMessage(role="assistant", content=str(turn.text))
    if turn.reasoning:
        message["reasoning_content"] = str(turn.reasoning)
    choice = api.ChatCompletionChoice(index=0, message=message, finish_reason=_finish_reason(turn))
    response = api.ChatCompletionResponse(id=id, created=created, model=chat.model, choices=[choice])
    if turn.usage:
        response["usage"] = _usage(turn.usage)
    return response


async def _stream(
    call: Call[api.ChatCompletionRequest], turn: Turn, blank: api.ChatCompletionChunk
) -> AsyncGenerator[Iterable[bytes], None]:
    encode = call.spec.encoder("ChatCompletionChunk")

    def line(data: bytes) -> bytes:
        return b"data: %b\n\n" % data

    def chunk(delta: api.ChatCompletionDelta, reason: Literal["stop", "length", "error"] | None = None) -> bytes:
        return line(encode(blank | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}))

    def deltas(reasoning: str, text: str) -> Iterator[bytes]:
        yield from (chunk({"reasoning_content": piece}) for piece in _pieces(reasoning))
        yield from (chunk({"content": piece}) for piece in _pieces(text))

    yield [chunk({"role": "assistant", "content": ""})]
    thought = said = 0
    beat = time.monotonic() + call.service.heartbeat
    while True:
        reasoning, text = turn.reasoning.tail(len(turn.reasoning) - thought), turn.text.tail(len(turn.text) - said)
        thought, said = len(turn.reasoning), len(turn.text)
        if reasoning or text:
            yield deltas(reasoning, text)
        elif turn.outcome:
            break
        elif await turn.bell.wait(beat - time.monotonic()):
            continue
        else:
            yield [chunk({})]
        beat = time.monotonic() + call.service.heartbeat
    await _deliver(call, turn)
    ending = [chunk({}, _finish_reason(turn))]
    if turn.error:
        _, failure = _failure(turn.error).for_chat(call.scope)
        ending.insert(0, line(call.spec.encoder("ErrorResponse")(failure)))
    if (call.body.get("stream_options") or {}).get("include_usage"):
        ending.append(line(encode(blank | {"usage": _usage(turn.usage or Usage(0, 0))})))
    yield [*ending, line(b"[DONE]")]


async def _deliver(call: Call[api.ChatCompletionRequest], turn: Turn) -> None:
    """Free the conversation before the last bytes go out, since the client's next request may follow at once."""
    turn.delivered = True
    await call.cleanup.aclose()


def _failure(error: RunnerError) -> Problem:
    problem = Problem.of(error)
    problem.headers["x-should-retry"] = "false"  # The agent had the prompt.
    return problem


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + _LONGEST_DELTA] for start in range(0, len(text), _LONGEST_DELTA))


def _finish_reason(turn: Turn) -> Literal["stop", "length", "error"]:
    return "error" if turn.error else "length" if turn.outcome == "length" else "stop"


def _usage(usage: Usage) -> api.ChatCompletionUsage:
    prompt, completion = usage.prompt_tokens, usage.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
