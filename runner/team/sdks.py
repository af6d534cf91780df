"""Each provider's SDK, set up as a model of pydantic-ai.

Each takes about a second to import, so only those that the team uses are. None of them retries: `replies` does.
"""

import os
from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic_ai.models import Model

from moorage.runner.team.providers import Choice

PATIENCE = httpx2.Timeout(600, connect=10)


def model_for(choice: Choice, http: httpx2.AsyncClient, environment: Mapping[str, str]) -> Model:
    if choice.api == "bedrock":
        return _bedrock(choice, environment)
    return {"anthropic": _anthropic, "google": _google}.get(choice.api, _openai)(choice, http)


def _headers(choice: Choice, maker: str, omit: object, own: Mapping[str, str], *implied: str) -> dict[str, Any]:
    """An SDK adds headers from the environment, which are meant for its maker alone and may hold a gateway's key."""
    lines = os.environ.get(f"{maker.upper()}_CUSTOM_HEADERS", "").splitlines()
    names = [*implied, *(line.partition(":")[0].strip() for line in lines)]
    return {} if choice.provider == maker else {name: own.get(name.lower(), omit) for name in names}


def _openai(choice: Choice, http: httpx2.AsyncClient) -> Model:
    import openai
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # With no key of ours, the SDK would send the one in the server's own environment.
    shared: dict[str, Any] = {"api_key": choice.key or "none", "http_client": http, "max_retries": 0}
    own = {"authorization": f"Bearer {shared['api_key']}"}
    shared["default_headers"] = _headers(choice, "openai", openai.omit, own, "OpenAI-Organization", "OpenAI-Project")
    client: openai.AsyncOpenAI
    if choice.provider == "azure":
        version = choice.settings.get("api_version", "2025-04-01-preview")
        where: dict[str, Any] = {"base_url" if "/openai" in choice.url else "azure_endpoint": choice.url}
        client = openai.AsyncAzureOpenAI(api_version=version, **where, **shared)
    else:
        client = openai.AsyncOpenAI(base_url=choice.url, **shared)
    official = choice.provider in ("openai", "azure")
    provider = (
        OpenAIProvider(openai_client=client)
        if official
        else OpenAICompatibleProvider(choice.provider, openai_client=client)
    )
    # The SDK imports each of its APIs at the first use, which would be on the event loop.
    _ = client.responses if choice.api == "responses" else client.chat.completions
    if choice.api == "responses":
        return OpenAIResponsesModel(choice.model, provider=provider)
    reasons = (provider.model_profile(choice.model) or {}).get("openai_supports_reasoning")
    profile = OpenAIModelProfile(
        # Else a stream that broke off would pass for a whole reply.
        openai_chat_streaming_requires_finish_reason=True,
        # Some servers repeat the running total in every chunk, which must not be added up.
        openai_chat_streaming_repeats_usage_totals=True,
        # Many compatible servers know only `max_tokens`, and ignore the newer name.
        openai_chat_supports_max_completion_tokens=official or bool(reasons),
    )
    return OpenAIChatModel(choice.model, provider=provider, profile=profile)


def _anthropic(choice: Choice, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic, omit
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = choice.url.rstrip("/").removesuffix("/v1")
    key = choice.key or "none"
    headers = _headers(choice, "anthropic", omit, {"x-api-key": key})
    client = AsyncAnthropic(api_key=key, base_url=url, http_client=http, max_retries=0, default_headers=headers)
    return AnthropicModel(choice.model, provider=AnthropicProvider(anthropic_client=client))


def _google(choice: Choice, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=choice.key or "none", base_url=choice.url, http_client=http)
    return GoogleModel(choice.model, provider=provider, settings={"max_retries": 0})


def _bedrock(choice: Choice, environment: Mapping[str, str]) -> Model:
    import botocore.session  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    profile = choice.settings.get("profile")
    session = botocore.session.Session(profile=profile or environment.get("AWS_PROFILE"))
    for name, variable in (("config_file", "AWS_CONFIG_FILE"), ("credentials_file", "AWS_SHARED_CREDENTIALS_FILE")):
        session.set_config_variable(name, environment.get(variable) or session.get_config_variable(name))
    if not profile and (key_id := environment.get("AWS_ACCESS_KEY_ID")):
        session.set_credentials(key_id, environment.get("AWS_SECRET_ACCESS_KEY"), environment.get("AWS_SESSION_TOKEN"))
    regions = (choice.settings.get("region"), *map(environment.get, ("AWS_REGION", "AWS_DEFAULT_REGION")))
    config = Config(
        region_name=next(filter(None, regions), None) or session.get_config_variable("region") or "us-east-1",
        signature_version=botocore.UNSIGNED if choice.key else None,
        max_pool_connections=256,
        retries={"total_max_attempts": 1},
        connect_timeout=PATIENCE.connect,
        read_timeout=PATIENCE.read,
    )
    client = session.create_client("bedrock-runtime", endpoint_url=choice.url or None, config=config)
    if choice.key:
        bearer = {"Authorization": f"Bearer {choice.key}"}
        client.meta.events.register("before-send", lambda request, **_: request.headers.update(bearer))
    return BedrockConverseModel(choice.model, provider=BedrockProvider(bedrock_client=client))
