"""One reply of a model, streamed, with retries and fallbacks until its first byte and none after."""

import asyncio
import contextlib
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import httpx2
from pydantic_ai import direct
from pydantic_ai.exceptions import AgentRunError, ModelAPIError, ModelConnectionError, ModelHTTPError, UserError
from pydantic_ai.messages import (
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
from moorage.runner.team.clients import Clients
from moorage.runner.team.members import Fallback
from moorage.runner.team.providers import Choice
from moorage.runner.team.settings import model_settings
from moorage.runner.transport import Emit

LONGEST_WAIT = 60
"""A `Retry-After` beyond this many seconds is not waited for."""
_FAILURES = (AgentRunError, UserError, httpx2.HTTPError)


@dataclass(frozen=True, slots=True)
class Request:
    choice: Choice
    fallback: Fallback
    messages: list[ModelMessage]
    parameters: ModelRequestParameters
    sampling: Sampling


async def reply(request: Request, clients: Clients, say: Callable[[str], None], emit: Emit) -> ModelResponse:
    """Text goes to `say` as it arrives. Raises `TurnFailed` unless the reply is whole, or cut only by its length."""
    async with contextlib.AsyncExitStack() as stack:
        choice, stream = await _open(request, clients, stack)
        try:
            async for event in stream:
                match event.delta if isinstance(event, PartDeltaEvent) else event:
                    case TextPartDelta(content_delta=text) | PartStartEvent(part=TextPart(content=text)) if text:
                        say(text)
                    case (
                        ThinkingPartDelta(content_delta=thought) | PartStartEvent(part=ThinkingPart(content=thought))
                    ) if thought:
                        emit(Thought(thought))
        except _FAILURES as error:
            raise TurnFailed(_explain(choice, error)) from error
        response = stream.get()
    usage = response.usage
    if choice.settings.get("track_usage", True) and (usage.input_tokens or usage.output_tokens):
        emit(Usage(usage.input_tokens, usage.output_tokens))
    if response.finish_reason in (None, "error", "content_filter"):
        details = response.provider_details or {}
        why = details.get("refusal") or details.get("finish_reason") or "its stream broke off"
        raise TurnFailed(f"The model {choice.model} did not finish its reply: {why}.")
    return response


async def _open(
    request: Request, clients: Clients, stack: contextlib.AsyncExitStack
) -> tuple[Choice, StreamedResponse]:
    now = time.monotonic()
    chain = sorted((request.choice, *request.fallback.models), key=lambda choice: clients.resting.get(choice, 0) > now)
    faults = []
    for choice in chain:
        for attempt in range(request.fallback.retries + 1):
            try:
                return choice, await _start(request, choice, clients, stack)
            except _FAILURES as error:
                wait = _wait(error, attempt, last=choice is chain[-1])
                if wait is None or attempt == request.fallback.retries:
                    faults.append(_explain(choice, error))
                    if not isinstance(error, ModelHTTPError) or error.status_code not in (400, 413, 422):
                        # Those three are about this one request, so other conversations keep their model.
                        rest = max(request.fallback.cooldown, _retry_after(error))
                        clients.resting[choice] = time.monotonic() + rest
                    break
            await asyncio.sleep(wait)
    raise TurnFailed("\n".join(faults))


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


def _wait(error: Exception, attempt: int, *, last: bool) -> float | None:
    """The seconds until the same model is tried again, or None to go on to the next."""
    if isinstance(error, ModelHTTPError):
        status = error.status_code
        passing = error.provider_retry_hint is not False and (
            status >= 500 or status == 408 or (status == 429 and last)
        )
    else:
        passing = isinstance(error, ModelConnectionError | httpx2.TransportError)
    if not passing or _retry_after(error) > LONGEST_WAIT:
        return None
    return _retry_after(error) or min(0.25 * 2.0**attempt, 8) * random.uniform(0.75, 1)


def _retry_after(error: Exception) -> float:
    return (error.retry_after or 0) if isinstance(error, ModelAPIError) else 0


def _explain(choice: Choice, error: Exception) -> str:
    if isinstance(error, ModelHTTPError):
        body = error.body
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        later = f" It asks to wait {wait:g} s." if (wait := _retry_after(error)) else ""
        return f"The model {choice.model} answered {error.status_code}: {str(body)[:1000].rstrip('.')}.{later}"
    host = f" at {httpx2.URL(choice.url).netloc.decode()}" if choice.url else ""
    return f"The model {choice.model}{host} failed: {str(error)[:1000] or type(error).__name__}"
