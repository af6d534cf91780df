"""OpenAI chat completions. Every dialect has these names.

`stream` yields bytes, and None after the bytes of each step of content, where the server may stall.
"""

from tests.model.request import Message, texts
from tests.model.steps import Call, Think, sse

NAME = "chat"
PATHS = ("/chat/completions",)


def messages(body):
    for message in body["messages"]:
        yield Message(message["role"].replace("developer", "system"), texts(message.get("content")))


def tools(body):
    return [tool[tool["type"]]["name"] for tool in body.get("tools") or ()]


def error(fail):
    return {"error": {"message": fail.message, "type": "invalid_request_error", "param": None, "code": None}}


def whole(reply, request):
    message = {"role": "assistant", "content": "".join(s for s in reply.content if isinstance(s, str)) or None}
    if thought := "".join(step.text for step in reply.content if isinstance(step, Think)):
        message["reasoning_content"] = thought
    if reply.calls:
        message["tool_calls"] = [_call(call, call.json) for call in reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": _finish(reply)}
    return {**_head(reply, request, "chat.completion"), "choices": [choice], "usage": _usage(reply)}


def stream(reply, request):
    head = _head(reply, request, "chat.completion.chunk")

    def chunk(finish=None, **delta):
        return sse({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk(role="assistant", content="")
    for step in reply.content:
        if isinstance(step, Call):
            index = reply.calls.index(step)
            yield chunk(tool_calls=[{"index": index, **_call(step, "")}])
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": step.json}}])
        else:
            yield chunk(content=step) if isinstance(step, str) else chunk(reasoning_content=step.text)
        yield None
    yield chunk(_finish(reply))
    if (request.body.get("stream_options") or {}).get("include_usage"):
        yield sse({**head, "choices": [], "usage": _usage(reply)})
    yield b"data: [DONE]\n\n"


def stream_error(fail):
    return sse(error(fail))


def _head(reply, request, kind):
    return {"id": f"chatcmpl-{reply.id}", "object": kind, "created": 1, "model": request.model}


def _call(call, arguments):
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _finish(reply):
    return reply.ending("stop", "tool_calls", "length")


def _usage(reply):
    prompt, completion = reply.usage.prompt, reply.usage.completion
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
