"""Each real agent, set up to run offline against a scripted model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.agents.install import AIDER, NPM
from tests.agents.offline import require_offline
from tests.model import Call

BIN = NPM / "node_modules/.bin"
KEY = "made-up-key-for-a-scripted-model"


@dataclass
class Setup:
    terminal: list[str]
    """The command as a user would type it, with no flag that a profile should add."""
    acp: list[str] | None
    shell: Callable[[str], object]
    """The step of a reply that runs a shell command, which the agent asks about if it writes a file."""
    env: dict[str, str]
    home: Path = None
    work: Path = None


def set_up(name, model, folder):
    """Make a HOME and a working directory in `folder`, and tell `model` which requests are the agent's own."""
    require_offline()
    if not (AIDER / "pins.sha256").exists():
        raise RuntimeError("The agents are not installed. Run `python -m tests.agents.install`.")
    home, work, temporary = folders = [Path(folder).resolve() / part for part in ("home", "work", "tmp")]
    for each in folders:
        each.mkdir(parents=True)
    setup = AGENTS[name](model, home, work)
    setup.home, setup.work = home, work
    setup.env |= {
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "PATH": f"{BIN}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
    }
    return setup


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def has_no_tools(request):
    return not request.tools


def claude(model, home, work):
    model.is_side = has_no_tools
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(work): {"hasTrustDialogAccepted": True}},
    }
    write(home / ".claude.json", state)
    write(home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    env = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return Setup([f"{BIN}/claude"], [f"{BIN}/claude-agent-acp"], lambda line: Call("Bash", {"command": line}), env)


CODEX = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{work}"]
trust_level = "trusted"
"""


def codex(model, home, work):
    model.is_side = lambda request: "format" in (request.body.get("text") or {})
    write(home / ".codex/config.toml", CODEX.format(url=model.url, work=work))

    def shell(line):
        return Call("exec_command", {"cmd": line, "sandbox_permissions": "require_escalated", "justification": "Go?"})

    return Setup([f"{BIN}/codex"], [f"{BIN}/codex-acp"], shell, {"SCRIPTED_KEY": KEY})


def gemini(model, home, work):
    model.is_side = has_no_tools
    settings = {
        "model": {"name": "scripted"},  # The default model is chosen by a side request.
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    write(home / ".gemini/settings.json", settings)
    env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": model.url}
    command = f"{BIN}/gemini"
    return Setup([command], [command, "--acp"], lambda line: Call("run_shell_command", {"command": line}), env)


def opencode(model, home, work):
    model.is_side = has_no_tools
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": KEY},
        "models": {"m1": {"name": "m1", "modalities": {"input": ["text", "image"], "output": ["text"]}}},
    }
    settings = {"model": "lab/m1", "share": "disabled", "permission": {"bash": "ask"}, "provider": {"lab": provider}}
    write(home / ".config/opencode/opencode.json", settings)
    env = {
        f"OPENCODE_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }
    env["npm_config_offline"] = "true"
    command = f"{BIN}/opencode"
    return Setup([command], [command, "acp"], bash_call, env)


def bash_call(line):
    return Call("bash", {"command": line, "description": "Run it"})


def copilot(model, home, work):
    write(home / ".copilot/config.json", {"trustedFolders": [str(work)]})
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "m1",
    }
    command = f"{BIN}/copilot"
    return Setup([command], [command, "--acp"], bash_call, env)


def aider(model, home, work):
    model.is_side = lambda request: "summarize" in request.system
    off = ("git", "check-update", "show-release-notes", "show-model-warnings", "analytics")
    write(home / ".aider.conf.yml", {"model": "openai/lab", "edit-format": "diff", **dict.fromkeys(off, False)})
    limits = {"max_input_tokens": 1_000_000, "max_output_tokens": 100_000, "litellm_provider": "openai", "mode": "chat"}
    write(home / ".aider.model.metadata.json", {"openai/lab": limits})
    env = {"OPENAI_API_BASE": f"{model.url}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return Setup([f"{AIDER}/bin/aider"], None, lambda line: f"\n```bash\n{line}\n```\n", env)


AGENTS = {agent.__name__: agent for agent in (claude, codex, gemini, opencode, copilot, aider)}
