"""From a chat completion's body to what the runner takes."""

import base64
import itertools
import urllib.parse

from moorage.generated import chat as api
from moorage.handlers.call import Call
from moorage.handlers.problems import Problem
from moorage.runner.chats import Chat
from moorage.runner.prompts import Image, Prompt, Said, Sampling

MOST_STOPS = 64
LONGEST_STOP = 1024


def read(call: Call[api.ChatCompletionRequest]) -> Chat:
    body = call.body
    instructions, messages = [], []
    for index, message in enumerate(body.get("messages", ())):
        said = _said(message, index)
        if message.get("role") in ("system", "developer"):
            instructions.append(said.text)
        else:
            messages.append(said)
    # A turn is one prompt and one reply, however many messages a client makes of either.
    history = [_joined(list(run)) for _, run in itertools.groupby(messages, lambda said: said.role)]
    last = history.pop() if history else None
    if not last or last.role != "user" or not (last.text.strip() or last.images):
        raise Problem.invalid(("body.messages", "must end with a user message that has some content"))
    system = "\n\n".join(filter(str.strip, instructions))
    models = call.service.pool.agent.models
    retries = call.parameters.get("x-stainless-retry-count", "0")
    return Chat(
        Prompt(last.text, last.images, system, tuple(history), literal=True, sampling=_sampling(body)),
        model=model if (model := body.get("model")) and model in models else models[0],
        name=call.parameters.get("x-conversation-id"),
        user=body.get("user") or "",
        side_job=not history and last.text.lstrip().startswith("### Task:") and "<chat_history>" in last.text,
        retry=retries.isdecimal() and bool(retries.strip("0")),
    )


def _sampling(body: api.ChatCompletionRequest) -> Sampling:
    stop = body.get("stop") or ()
    stops = (stop,) if isinstance(stop, str) else tuple(stop)
    if len(stops) > MOST_STOPS or any(len(each) > LONGEST_STOP for each in stops):
        raise Problem.invalid(("body.stop", f"is limited to {MOST_STOPS} texts of {LONGEST_STOP} characters"))
    tokens = body.get("max_completion_tokens") or body.get("max_tokens")
    return Sampling(body.get("temperature"), body.get("top_p"), int(tokens) if tokens else None, stops)


def _said(message: api.ChatCompletionMessage, index: int) -> Said:
    content = message.get("content") or ""
    texts, images = [content] if isinstance(content, str) else [], []
    for place, part in enumerate(() if isinstance(content, str) else content):
        url = (part.get("image_url") or {"url": ""}).get("url", "") if part.get("type") == "image_url" else ""
        if url[:5].lower() == "data:":
            images.append(_image(url, f"body.messages[{index}].content[{place}].image_url.url"))
        else:
            texts.append(f"Image: {url}" if url else part.get("text") or "")
    for tool in message.get("tool_calls") or ():
        function = tool.get("function", {})
        texts.append(f"[Called the tool {function.get('name')} with {function.get('arguments') or '{}'}]")
    if message.get("role") == "tool":
        texts.insert(0, "[The tool's result:]")
    role = message.get("role")
    return Said("assistant" if role == "assistant" else "user", "\n".join(filter(None, texts)), tuple(images))


def _image(url: str, location: str) -> Image:
    head, _, payload = url[5:].partition(",")
    media_type, *options = head.lower().split(";")
    data = urllib.parse.unquote_to_bytes(payload)
    try:
        data = base64.b64decode(b"".join(data.split()), validate=True) if "base64" in options else data
    except ValueError as error:
        raise Problem.invalid((location, f"is not valid base64: {error}")) from error
    if not data or not media_type.startswith("image/"):
        raise Problem.invalid((location, "must hold an image, as in data:image/png;base64,…"))
    return Image(media_type, data)


def _joined(run: list[Said]) -> Said:
    if len(run) == 1:
        return run[0]
    images = tuple(image for said in run for image in said.images)
    return Said(run[0].role, "\n\n".join(said.text for said in run if said.text), images)
