"""Anthropic Messages."""

from tests.model.request import Message, texts
from tests.model.steps import Call, Think, sse

NAME = "anthropic"
PATHS = ("/messages",)


def messages(body):
    if body.get("system"):
        yield Message("system", texts(body["system"]))
    for message in body["messages"]:
        content = message["content"]
        results = [] if isinstance(content, str) else [part for part in content if part["type"] == "tool_result"]
        yield from (Message("tool", texts(result.get("content"))) for result in results)
        if texts(content) or not results:
            yield Message(message["role"], texts(content))


def tools(body):
    return [tool["name"] for tool in body.get("tools") or ()]


def error(fail):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": fail.message}}


def whole(reply, request):
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [_block(*block) for block in reply.blocks()],
        "stop_reason": reply.ending("end_turn", "tool_use", "max_tokens"),
        "stop_sequence": None,
        "usage": {"input_tokens": reply.usage.prompt, "output_tokens": reply.usage.completion},
    }


def stream(reply, request):
    def event(name, **fields):
        return sse({"type": name, **fields}, named=True)

    def delta(index, name, **fields):
        return event("content_block_delta", index=index, delta={"type": f"{name}_delta", **fields})

    message = whole(reply, request)
    usage = {**message["usage"], "output_tokens": 0}
    yield event("message_start", message={**message, "content": [], "stop_reason": None, "usage": usage})
    for index, (block, (kind, pieces)) in enumerate(zip(message["content"], reply.blocks(), strict=True)):
        name = block["type"]
        empty = {"input": {}} if kind is Call else {name: ""}
        yield event("content_block_start", index=index, content_block={**block, **empty})
        for piece in pieces:
            yield (
                delta(index, "input_json", partial_json=piece.json)
                if kind is Call
                else delta(index, name, **{name: piece})
            )
            yield None
        if kind is Think:
            yield delta(index, "signature", signature=block["signature"])
        yield event("content_block_stop", index=index)
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield event("message_delta", delta=stop, usage=message["usage"])
    yield event("message_stop")


def stream_error(fail):
    return sse(error(fail), named=True)


def _block(kind, pieces):
    if kind is Call:
        [call] = pieces
        return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
    if kind is Think:
        return {"type": "thinking", "thinking": "".join(pieces), "signature": "c2lnbmVk"}
    return {"type": "text", "text": "".join(pieces)}
