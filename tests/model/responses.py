"""OpenAI Responses."""

import itertools

from tests.model import chat
from tests.model.request import Message, texts
from tests.model.steps import Call, Think, sse

NAME = "responses"
PATHS = ("/responses",)
error = chat.error


def messages(body):
    if body.get("instructions"):
        yield Message("system", (body["instructions"],))
    items = body["input"]
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if "content" in item and "role" in item:
            yield Message(item["role"].replace("developer", "system"), texts(item["content"]))
        elif "output" in item:
            yield Message("tool", texts(item["output"]))


def tools(body):
    return [tool.get("name", tool["type"]) for tool in body.get("tools") or ()]


def whole(reply, request):
    prompt, completion = reply.usage.prompt, reply.usage.completion
    return {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": 1,
        "model": request.model,
        "status": "incomplete" if reply.truncated else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if reply.truncated else None,
        "output": [_item(f"{reply.id}{index}", *block) for index, block in enumerate(reply.blocks())],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": prompt,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": completion,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": prompt + completion,
        },
    }


def stream(reply, request):
    numbers = itertools.count()

    def event(name, /, **fields):
        return sse({"type": f"response.{name}", "sequence_number": next(numbers), **fields}, named=True)

    response = whole(reply, request)
    yield event("created", response={**response, "status": "in_progress", "output": [], "usage": None})
    for index, (item, (kind, pieces)) in enumerate(zip(response["output"], reply.blocks(), strict=True)):
        at = {"item_id": item["id"], "output_index": index}
        if kind is Call:
            yield event("output_item.added", output_index=index, item={**item, "arguments": ""})
            yield event("function_call_arguments.delta", **at, delta=item["arguments"])
            yield event("function_call_arguments.done", **at, name=item["name"], arguments=item["arguments"])
            yield None
        else:
            field, part_name, text_name = _THOUGHT if kind is Think else _TEXT
            at[f"{field}_index"], part = 0, item[field][0]
            yield event("output_item.added", output_index=index, item={**item, field: []})
            yield event(f"{part_name}.added", **at, part={**part, "text": ""})
            for piece in pieces:
                yield event(f"{text_name}.delta", **at, delta=piece, logprobs=[])
                yield None
            yield event(f"{text_name}.done", **at, text=part["text"], logprobs=[])
            yield event(f"{part_name}.done", **at, part=part)
        yield event("output_item.done", output_index=index, item=item)
    yield event(response["status"], response=response)


def stream_error(fail):
    fault = {"code": "server_error", "message": fail.message}
    response = {"id": "resp_failed", "object": "response", "status": "failed", "output": [], "error": fault}
    return sse({"type": "response.failed", "response": response}, named=True)


_THOUGHT = "summary", "reasoning_summary_part", "reasoning_summary_text"
_TEXT = "content", "content_part", "output_text"


def _item(id, kind, pieces):
    if kind is Call:
        [call] = pieces
        fields = {"call_id": call.id, "name": call.name, "arguments": call.json}
        return {"type": "function_call", "id": f"fc_{id}", "status": "completed", **fields}
    if kind is Think:
        return {"type": "reasoning", "id": f"rs_{id}", "summary": [{"type": "summary_text", "text": "".join(pieces)}]}
    part = {"type": "output_text", "text": "".join(pieces), "annotations": []}
    return {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed", "content": [part]}
