"""A model's settings from the team file and from the request, in the terms of its provider."""

from collections.abc import Mapping
from typing import Any, cast

from pydantic_ai.settings import ModelSettings

from moorage.runner.prompts import Sampling
from moorage.runner.team.providers import Choice

_AS_THEY_ARE = ("max_tokens", "temperature", "top_p", "frequency_penalty", "presence_penalty", "parallel_tool_calls")
_CLAUDE_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 32768, "max": 32768}
_SAMPLING = {"temperature", "top_p"}
_INTERLEAVED = "interleaved-thinking-2025-05-14"
_ANTHROPIC_CACHE = {"anthropic_cache_instructions": True, "anthropic_cache_messages": True}
"""Marks on blocks, which proxies and compatible servers know, unlike the automatic kind."""


def model_settings(choice: Choice, profile: Mapping[str, Any], sampling: Sampling) -> ModelSettings:
    asked = {"temperature": sampling.temperature, "top_p": sampling.top_p, "max_tokens": sampling.max_tokens}
    settings = {key: choice.settings[key] for key in _AS_THEY_ARE if key in choice.settings}
    settings |= {key: value for key, value in asked.items() if value is not None}
    if sampling.stop and choice.api != "responses":  # That API has no such setting; the conversation cuts the reply.
        settings["stop_sequences"] = list(sampling.stop)
    budget = choice.settings.get("thinking_budget")
    if choice.api == "anthropic" or (choice.api == "bedrock" and "claude" in choice.model):
        _claude(settings, choice, profile, sampling)
        _claude_limits(settings)
        if not choice.settings.get("disable_prompt_caching"):  # Else each round of a turn pays for all before it again.
            settings |= _ANTHROPIC_CACHE if choice.api == "anthropic" else {"cache": True}
        if choice.api == "anthropic" and _SAMPLING & settings.keys():
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # Later versions take no such settings.
    elif choice.api == "google" and isinstance(budget, int) and budget:
        settings["google_thinking_config"] = {"thinking_budget": budget, "include_thoughts": True}
    elif choice.api == "chat" and choice.provider not in ("openai", "azure") and isinstance(_effort(budget or 0), str):
        settings["openai_reasoning_effort"] = _effort(budget or 0)  # Nothing tells which of its models can think.
    elif budget is not None:
        settings["thinking"] = _effort(budget)
    elif profile.get("supports_thinking") and choice.api == "google":
        settings["thinking"] = True
    elif profile.get("supports_thinking") and choice.provider == "openai" and not _SAMPLING & settings.keys():
        settings["thinking"] = "medium"
    return cast(ModelSettings, settings)


def _effort(budget: int | str) -> str | bool:
    if budget in (0, "none", -1, "adaptive"):
        return budget in (-1, "adaptive")
    if isinstance(budget, str):
        return budget
    return "low" if budget < 4096 else "medium" if budget < 16384 else "high"


def _claude_limits(settings: dict[str, Any]) -> None:
    """OpenAI's clients send values that Claude refuses. The conversation still cuts the reply at a blank stop text."""
    if "temperature" in settings:
        settings["temperature"] = min(settings["temperature"], 1)
    if stops := [stop for stop in settings.pop("stop_sequences", ()) if stop.strip()]:
        settings["stop_sequences"] = stops


def _claude(settings: dict[str, Any], choice: Choice, profile: Mapping[str, Any], sampling: Sampling) -> None:
    """Claude cannot both think and sample, and thinks out of `max_tokens`. The request wins, then the file's budget."""
    budget = choice.settings.get("thinking_budget")
    can_sample = not profile.get("anthropic_disallows_sampling_settings")
    samples = can_sample and (sampling.temperature is not None or sampling.top_p is not None)
    adaptive = profile.get("anthropic_supports_adaptive_thinking") or profile.get("bedrock_supports_adaptive_thinking")
    if budget is None:  # docker-agent's default, where nothing speaks against it.
        if choice.api != "anthropic" or not profile.get("supports_thinking") or _SAMPLING & settings.keys():
            return
        budget = "adaptive" if adaptive else 8192
    tokens = max(budget, 1024) if isinstance(budget, int) and budget > 0 else _CLAUDE_BUDGETS.get(str(budget), 8192)
    if not _effort(budget) or samples or settings.get("max_tokens", tokens + 1) <= tokens:
        settings["thinking"] = False
        return
    settings.pop("temperature", None)
    settings.pop("top_p", None)
    if adaptive and (isinstance(budget, str) or budget < 0 or profile.get("anthropic_disallows_budget_thinking")):
        settings["thinking"] = _effort(budget)
        return
    thinking = {"type": "enabled", "budget_tokens": tokens}
    betas = [_INTERLEAVED] if choice.settings.get("interleaved_thinking", True) else []
    if choice.api == "anthropic":
        settings |= {"anthropic_thinking": thinking, "anthropic_betas": betas}
    else:
        settings.setdefault("max_tokens", tokens + 8192)
        fields = {"thinking": thinking, "anthropic_beta": betas} if betas else {"thinking": thinking}
        settings["bedrock_additional_model_requests_fields"] = fields
