"""One reply of a model, streamed, with retries and fallbacks until its first byte and none after."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic_ai import direct
from pydantic_ai.exceptions import (
    ModelHTTPError,
)
from pydantic_ai.messages import (
    FinishReason,
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)
from pydantic_ai.models import ModelRequestParameters, StreamedResponse

from moorage.runner.errors import TurnFailed
from moorage.runner.events import Thought, Usage
from moorage.runner.prompts import Sampling
from moorage.runner.team import failures
from moorage.runner.team.bench import Bench
from moorage.runner.team.clients import Clients
from moorage.runner.team.members import Fallback
from moorage.runner.team.providers import Choice
from moorage.runner.team.settings import model_settings

_OTHER_ENDINGS: dict[str, FinishReason] = {
    "eos": "stop",
    "eos_token": "stop",
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_length": "length",
}
"""What compatible servers say where OpenAI says `stop` or `length`."""


class TooLong(TurnFailed):
    """The messages do not fit the model's context. It has said nothing."""


@dataclass(frozen=True, slots=True)
class Request:
    choice: Choice
    fallback: Fallback
    messages: list[ModelMessage]
    parameters: ModelRequestParameters
    sampling: Sampling


async def reply(request: Request, bench: Bench, say: Callable[[str], None]) -> ModelResponse:
    """Text goes to `say` as it arrives. Raises `TurnFailed` unless the reply is whole, or cut only by its length."""
    async with contextlib.AsyncExitStack() as stack:
        choice, stream = await _open(request, bench.clients, stack)
        try:
            async for event in stream:
                match event.delta if isinstance(event, PartDeltaEvent) else event:
                    case TextPartDelta(content_delta=text) | PartStartEvent(part=TextPart(content=text)) if text:
                        say(text)
                    case (
                        ThinkingPartDelta(content_delta=thought) | PartStartEvent(part=ThinkingPart(content=thought))
                    ) if thought:
                        bench.emit(Thought(thought))
        except failures.ANY as error:
            too_long = failures.overflows(error) and not stream.get().parts
            raise (TooLong if too_long else TurnFailed)(failures.explain(choice, error)) from error
        response = stream.get()
    usage = response.usage
    if choice.settings.get("track_usage", True) and (usage.input_tokens or usage.output_tokens):
        bench.emit(Usage(usage.input_tokens, usage.output_tokens))
    details = response.provider_details or {}
    response.finish_reason = response.finish_reason or _OTHER_ENDINGS.get(details.get("finish_reason", ""))
    if response.finish_reason in (None, "error", "content_filter"):
        why = details.get("refusal") or details.get("finish_reason") or "its stream broke off"
        raise TurnFailed(f"The model {choice.model} did not finish its reply: {why.rstrip('.')}.")
    # Claude refuses to be given back the blank text that it may write before a call.
    response.parts = [p for p in response.parts if type(p) is not TextPart or p.content.strip() or p.provider_details]
    return response


async def _open(
    request: Request, clients: Clients, stack: contextlib.AsyncExitStack
) -> tuple[Choice, StreamedResponse]:
    now = time.monotonic()
    chain = sorted((request.choice, *request.fallback.models), key=lambda choice: clients.resting.get(choice, 0) > now)
    faults, failure = [], TurnFailed
    for choice in chain:
        for attempt in range(request.fallback.retries + 1):
            try:
                return choice, await _start(request, choice, clients, stack)
            except failures.ANY as error:
                wait = failures.wait(error, attempt, last=choice is chain[-1])
                if wait is None or attempt == request.fallback.retries:
                    faults.append(failures.explain(choice, error))
                    if failures.overflows(error):
                        failure = TooLong
                    elif not isinstance(error, ModelHTTPError) or error.status_code not in (400, 413, 422):
                        # Those three are about this one request, so other conversations keep their model.
                        rest = max(request.fallback.cooldown, failures.retry_after(error))
                        clients.resting[choice] = time.monotonic() + rest
                    break
            await asyncio.sleep(wait)
    raise failure("\n".join(faults))


async def _start(
    request: Request, choice: Choice, clients: Clients, stack: contextlib.AsyncExitStack
) -> StreamedResponse:
    model, parameters = await clients.model(choice), request.parameters
    if parameters.output_object:
        native = model.profile.get("supports_json_schema_output")
        parameters = replace(parameters, output_mode="native" if native else "prompted")
    settings = model_settings(choice, model.profile, request.sampling)
    return await stack.enter_async_context(
        direct.model_request_stream(
            model, request.messages, model_settings=settings, model_request_parameters=parameters, instrument=False
        )
    )
