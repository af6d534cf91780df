"""The providers' clients, which all the conversations of a team share.

Each SDK takes about a second to import, so only those that the team uses are. None of them retries: `replies` does.
"""

import asyncio
import shlex
from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic_ai.models import Model

from moorage.runner.team.file import Team
from moorage.runner.team.providers import Choice

_PATIENCE = httpx2.Timeout(600, connect=10)
_RUNNER_OPTIONS = {
    "speculative_draft_model": "draft_model",
    "speculative_num_tokens": "num_tokens",
    "speculative_acceptance_rate": "min_acceptance_rate",
}


class Clients:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._models: dict[Choice, Model] = {}
        self._configured: set[Choice] = set()
        self._opening: asyncio.Future[None] | None = None
        self.http = httpx2.AsyncClient(timeout=_PATIENCE, limits=httpx2.Limits(max_connections=None))
        self.resting: dict[Choice, float] = {}
        """Models that have failed, and until when their fallbacks go first."""
        self.catalog: dict[str, Any] = {}
        """Docker's MCP servers, once one was needed."""

    async def open(self) -> None:
        if not self._opening or (self._opening.done() and self._opening.exception()):
            self._opening = asyncio.ensure_future(asyncio.to_thread(self._build))
        await asyncio.shield(self._opening)

    async def model(self, choice: Choice) -> Model:
        if choice.provider == "dmr" and choice not in self._configured:
            await self._configure_runner(choice)
            self._configured.add(choice)
        return self._models[choice]

    async def close(self) -> None:
        await self.http.aclose()

    def _build(self) -> None:
        builders = {"anthropic": _anthropic, "google": _google, "chat": _openai, "responses": _openai}
        for choice in self._team.choices:
            if choice.api == "bedrock":
                self._models[choice] = _bedrock(choice, self._team.workplace.environment)
            else:
                self._models[choice] = builders[choice.api](choice, self.http)

    async def _configure_runner(self, choice: Choice) -> None:
        """Docker Model Runner takes its engine's options apart from any request."""
        flags = choice.settings.get("runtime_flags", [])
        options = {
            "runtime-flags": shlex.split(flags) if isinstance(flags, str) else flags,
            "speculative": {to: choice.settings[key] for key, to in _RUNNER_OPTIONS.items() if key in choice.settings},
        }
        if options := {key: value for key, value in options.items() if value}:
            url = f"{choice.url.rstrip('/').removesuffix('/v1')}/_configure"
            (await self.http.post(url, json={"model": choice.model, **options})).raise_for_status()


def _openai(choice: Choice, http: httpx2.AsyncClient) -> Model:
    import openai
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # With no key of ours, the SDK would send the one in the server's own environment.
    shared: dict[str, Any] = {"api_key": choice.key or "none", "http_client": http, "max_retries": 0}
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
    if choice.api == "responses":
        return OpenAIResponsesModel(choice.model, provider=provider)
    reasons = (provider.model_profile(choice.model) or {}).get("openai_supports_reasoning")
    profile = OpenAIModelProfile(
        # Else a stream that broke off would pass for a whole reply.
        openai_chat_streaming_requires_finish_reason=True,
        # Many compatible servers know only `max_tokens`, and ignore the newer name.
        openai_chat_supports_max_completion_tokens=official or bool(reasons),
    )
    return OpenAIChatModel(choice.model, provider=provider, profile=profile)


def _anthropic(choice: Choice, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = choice.url.rstrip("/").removesuffix("/v1")
    client = AsyncAnthropic(api_key=choice.key or "none", base_url=url, http_client=http, max_retries=0)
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
        retries={"total_max_attempts": 1},
        connect_timeout=_PATIENCE.connect,
        read_timeout=_PATIENCE.read,
    )
    client = session.create_client("bedrock-runtime", endpoint_url=choice.url or None, config=config)
    if choice.key:
        bearer = {"Authorization": f"Bearer {choice.key}"}
        client.meta.events.register("before-send", lambda request, **_: request.headers.update(bearer))
    return BedrockConverseModel(choice.model, provider=BedrockProvider(bedrock_client=client))
