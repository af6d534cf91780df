"""What a provider's failure means: whether to try again, and how to say it."""

import random

import httpx2
from pydantic_ai.exceptions import (
    AgentRunError,
    ModelAPIError,
    ModelConnectionError,
    ModelContextWindowExceededError,
    ModelEmptyResponseError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRateLimitError,
    ModelServerError,
    ModelUnavailableError,
    UserError,
)

from moorage.runner.team.providers import Choice

LONGEST_WAIT = 60
"""A `Retry-After` beyond this many seconds is not waited for."""
ANY = (AgentRunError, UserError, httpx2.HTTPError)
_PASSING = (
    ModelConnectionError,
    ModelEmptyResponseError,
    ModelServerError,
    ModelUnavailableError,
    httpx2.TransportError,
)


def wait(error: Exception, attempt: int, *, last: bool) -> float | None:
    """The seconds until the same model is tried again, or None to go on to the next."""
    if isinstance(error, ModelQuotaExceededError) or overflows(error):
        return None
    if isinstance(error, ModelHTTPError):
        status = error.status_code
        passing = error.provider_retry_hint is not False and (
            status >= 500 or status == 408 or (status == 429 and last)
        )
    else:
        passing = isinstance(error, _PASSING) or (isinstance(error, ModelRateLimitError) and last)
    if not passing or retry_after(error) > LONGEST_WAIT:
        return None
    return retry_after(error) or min(0.25 * 2.0**attempt, 8) * random.uniform(0.75, 1)


def overflows(error: Exception) -> bool:
    llama_cpp = isinstance(error, ModelAPIError) and error.provider_error_type == "exceed_context_size_error"
    return llama_cpp or isinstance(error, ModelContextWindowExceededError)


def retry_after(error: Exception) -> float:
    return (error.retry_after or 0) if isinstance(error, ModelAPIError) else 0


def explain(choice: Choice, error: Exception) -> str:
    if isinstance(error, ModelHTTPError):
        body = error.body
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        later = f" It asks to wait {seconds:g} s." if (seconds := retry_after(error)) else ""
        return f"The model {choice.model} answered {error.status_code}: {str(body)[:1000].rstrip('.')}.{later}"
    host = f" at {httpx2.URL(choice.url).netloc.decode()}" if choice.url else ""
    return f"The model {choice.model}{host} failed: {str(error)[:1000] or type(error).__name__}"
