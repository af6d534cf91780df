"""Which model a team file means, where it is served, and with which key."""

import re
import shutil

from moorage.runner.documents import suggestion
from moorage.runner.team import variables
from moorage.runner.team.parts import Part
from moorage.runner.team.providers import AWS_KEYS, PROVIDERS, Choice, web_address

_NEEDS_RESPONSES = re.compile(r"gpt-4\.1|gpt-[5-9]|o[1-9]|.*codex")


class Models:
    def __init__(self, root: Part) -> None:
        self._environment = root.environment
        self._models, self._providers = root.part("models").named(), root.part("providers").named()
        self._resolved: dict[str, Choice] = {}

    @property
    def used(self) -> list[Choice]:
        return list(self._resolved.values())

    def key_variables(self) -> set[str]:
        """The variables that hold a provider's key, whether or not this team calls that provider."""
        declared = {part.get("token_key") for part in (*self._models.values(), *self._providers.values())}
        aws = AWS_KEYS if any(choice.api == "bedrock" for choice in self.used) else ()
        return {*filter(None, declared), *aws, *(key for provider in PROVIDERS.values() for key in provider.keys)}

    def pool(self, text: str, user: Part, *steps: str | int) -> tuple[Choice, ...]:
        """The models of a comma-separated list, which `user` names at `steps`."""
        pool = []
        for name in filter(None, map(str.strip, text.split(","))):
            if choice := self._resolved.get(name) or self._resolve(name, user, steps):
                pool.append(self._resolved.setdefault(name, choice))
        return tuple(pool)

    def _resolve(self, name: str, user: Part, steps: tuple[str | int, ...]) -> Choice | None:
        if name in self._models:
            model = self._models[name]
            model.refuse("routing")
            for key in ("provider", "model"):
                if key not in model:
                    model.fault(f"{key!r} is missing")
            if (provider := model.get("provider")) is None:
                return None
            return self._choice(provider, model.expanded("model", variables.setting), model, model, ())
        if name == "auto" and not (name := self._automatic()):
            keys = ", ".join(provider.keys[0] for provider in PROVIDERS.values() if provider.default_model)
            user.fault(f"'auto' needs Docker Model Runner, or one of the variables {keys}", *steps)
            return None
        provider, _, model_name = name.partition("/")
        if model_name:
            return self._choice(provider, model_name, None, user, steps)
        user.fault(f"{name!r} is neither PROVIDER/MODEL nor a key of 'models'{suggestion(name, self._models)}", *steps)
        return None

    def _automatic(self) -> str:
        for name, provider in PROVIDERS.items():
            signs = (*provider.keys, *(("AWS_ACCESS_KEY_ID", "AWS_PROFILE") if provider.api == "bedrock" else ()))
            if provider.default_model and any(map(self._environment.get, signs)):
                return f"{name}/{provider.default_model}"
        local = "MODEL_RUNNER_HOST" in self._environment or shutil.which(
            "docker", path=self._environment.get("PATH", "")
        )
        return "dmr/ai/qwen3:latest" if local else ""

    def _choice(
        self, name: str, model: str, own: Part | None, user: Part, steps: tuple[str | int, ...]
    ) -> Choice | None:
        custom = self._providers.get(name)
        layers = [layer for layer in (custom, own) if layer is not None]
        base = custom.get("provider", "openai") if custom else name
        if base not in PROVIDERS:
            where = custom or own
            message = f"unknown provider {base!r}{suggestion(base, [*self._providers, *PROVIDERS])}"
            where.fault(message, "provider") if where else user.fault(message, *steps)
            return None
        provider = PROVIDERS[base]
        for layer in layers:
            layer.part("provider_opts").refuse("project", "location", "role_arn", "role_session_name", "external_id")
        settings = {key: layer.get(key) for layer in layers for key in layer.data if layer.get(key) is not None}
        settings.update(option for layer in layers for option in layer.get("provider_opts", {}).items())

        url = self._environment.get(provider.url_variable) or provider.url
        if base == "dmr":
            url = f"{url.rstrip('/')}/engines/v1"
        if located := next((layer for layer in reversed(layers) if "base_url" in layer), None):
            url = located.expanded("base_url", web_address)
        elif custom and "provider" not in custom:
            custom.fault("'base_url' is missing")
        elif base == "azure" and not url:
            user.fault(f"azure needs a 'base_url', or the variable {provider.url_variable}", *steps)

        # A provider of the file's own gets no key that the file does not give it.
        foreign = bool(custom and located)
        keys = (settings["token_key"],) if "token_key" in settings else () if foreign else provider.keys
        key = next(filter(None, map(self._environment.get, keys)), "").strip()
        if not key and (keyed := next((layer for layer in reversed(layers) if layer.get("token_key")), None)):
            keyed.fault(_unset(keys[0]), "token_key")
        elif not key and keys and provider.api != "bedrock" and (url == provider.url or base == "azure"):
            user.fault(_unset(keys[0]), *steps)

        api = provider.api
        if api == "chat":
            usual = base == "openai" and not located and _NEEDS_RESPONSES.match(model)
            api_type = settings.get("api_type", "openai_responses" if usual else "")
            api = "responses" if api_type == "openai_responses" else "chat"
        budget = settings.get("thinking_budget")
        if "claude" in model and isinstance(budget, int) and budget >= settings.get("max_tokens", budget + 1):
            user.fault("thinking counts toward 'max_tokens', so 'thinking_budget' must be below it", *steps)
        kind = "custom" if (base == "openai" and located) or (base == "anthropic" and foreign) else base
        return Choice(kind, model, api, settings.get("endpoint_url", url), key, settings)


def _unset(name: str) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) and (name.isupper() or len(name) < 20):
        return f"the variable {name} is not set"
    return "this must be the bare name of a variable that holds the key"  # It may be the key itself, so is not shown.
