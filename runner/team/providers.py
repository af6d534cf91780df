"""The providers of models: where each is served, and which variables hold its key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from moorage.runner.team import variables
from moorage.runner.team.parts import Expand

Api = Literal["chat", "responses", "anthropic", "google", "bedrock"]


class Provider(NamedTuple):
    api: Api
    url: str
    url_variable: str
    keys: tuple[str, ...] = ()
    default_model: str = ""
    """For `auto`, which takes the first provider here that has one and whose key is set."""


PROVIDERS = {
    "anthropic": Provider(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), "claude-sonnet-5-5"
    ),
    "openai": Provider("chat", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "gpt-5.6-terra"),
    "google": Provider(
        "google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "gemini-3.8-flash",
    ),
    "mistral": Provider(
        "chat", "https://api.mistral.ai/v1", "MISTRAL_BASE_URL", ("MISTRAL_API_KEY",), "mistral-small-latest"
    ),
    "amazon-bedrock": Provider(
        "bedrock",
        "",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "global.anthropic.claude-sonnet-5-5",
    ),
    "azure": Provider("chat", "", "AZURE_OPENAI_ENDPOINT", ("AZURE_API_KEY",)),
    "dmr": Provider("chat", "http://127.0.0.1:12434", "MODEL_RUNNER_HOST"),
    "ollama": Provider("chat", "http://localhost:11434/v1", "OLLAMA_BASE_URL"),
    "minimax": Provider("chat", "https://api.minimax.io/v1", "MINIMAX_BASE_URL", ("MINIMAX_API_KEY",)),
    "nebius": Provider("chat", "https://api.studio.nebius.com/v1", "NEBIUS_BASE_URL", ("NEBIUS_API_KEY",)),
    "openrouter": Provider("chat", "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",)),
    "requesty": Provider("chat", "https://router.requesty.ai/v1", "REQUESTY_BASE_URL", ("REQUESTY_API_KEY",)),
    "xai": Provider("chat", "https://api.x.ai/v1", "XAI_BASE_URL", ("XAI_API_KEY",)),
}
AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    """A model that an agent may call."""

    provider: str
    """A key of `PROVIDERS`, or `custom`."""
    model: str
    api: Api
    url: str
    key: str = field(repr=False)
    settings: Mapping[str, Any]
    """As the file has them, with the `provider_opts` among them."""


def web_address(text: str, environment: Mapping[str, str], expand: Expand = variables.setting) -> str:
    url = expand(text, environment).strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise variables.BadTemplate(f"{text[:80]!r} is not an http:// or https:// address")
