"""Gemini generateContent."""

import orjson

from tests.model.request import Message, texts
from tests.model.steps import Call, Think, sse

NAME = "gemini"
PATHS = (":generateContent", ":streamGenerateContent")


def messages(body):
    if body.get("systemInstruction"):
        yield Message("system", texts(body["systemInstruction"]["parts"]))
    for content in body["contents"]:
        parts = content["parts"]
        results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        yield from (Message("tool", (orjson.dumps(result).decode(),)) for result in results)
        if texts(parts) or not results:
            yield Message("assistant" if content.get("role") == "model" else "user", texts(parts))


def tools(body):
    return [function["name"] for tool in body.get("tools") or () for function in tool.get("functionDeclarations", ())]


def error(fail):
    return {"error": {"code": fail.status, "message": fail.message, "status": "INVALID_ARGUMENT"}}


def whole(reply, request):
    return _last(reply, request, reply.content)


def stream(reply, request):
    for step in reply.content:
        yield sse(_response(reply, request, [step]))
        yield None
    yield sse(_last(reply, request, [""]))


def stream_error(fail):
    return orjson.dumps(error(fail))  # Google sends it bare, outside any event.


def _response(reply, request, steps, **fields):
    candidate = {"index": 0, "content": {"role": "model", "parts": [_part(step) for step in steps]}, **fields}
    return {"candidates": [candidate], "modelVersion": request.model, "responseId": reply.id}


def _last(reply, request, steps):
    prompt, completion = reply.usage.prompt, reply.usage.completion
    usage = {"promptTokenCount": prompt, "candidatesTokenCount": completion, "totalTokenCount": prompt + completion}
    finish = reply.ending("STOP", "STOP", "MAX_TOKENS")
    return {**_response(reply, request, steps, finishReason=finish), "usageMetadata": usage}


def _part(step):
    if isinstance(step, Call):
        call = {"id": step.id, "name": step.name, "args": step.arguments}
        return {"functionCall": call, "thoughtSignature": "c2lnbmVk"}
    return {"text": step.text, "thought": True} if isinstance(step, Think) else {"text": step}
