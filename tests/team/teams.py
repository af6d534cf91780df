"""Team files for tests, and a conversation with one."""

import contextlib
import os

import psutil
import yaml

from moorage.runner.events import Exit, Ready
from moorage.runner.team.agent import TeamAgent
from tests.driving import driving, workplace
from tests.model import Call

KEY = "sk-a-key-that-only-the-provider-may-see"


def environment(model, folder):
    """Every provider is the scripted model."""
    compatible = ("OPENAI", "MISTRAL", "MINIMAX", "NEBIUS", "OPENROUTER", "REQUESTY", "XAI")
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "home"),
        **{f"{name}_BASE_URL": f"{model.url}/v1" for name in compatible},
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "MODEL_RUNNER_HOST"), model.url),
        **{f"{name}_API_KEY": KEY for name in (*compatible, "ANTHROPIC", "GOOGLE")},
    }


def write(folder, agents=None, top=None, **root):
    """`root` has the fields of the default agent, `agents` the others, and `top` the rest of the file."""
    members = {"root": root, **(agents or {})}
    members = {name: a if "harness" in a else {"model": "openai/gpt-4o", **a} for name, a in members.items()}
    path = folder / "team.yaml"
    path.write_text(yaml.safe_dump({"agents": members, **(top or {})}, sort_keys=False))
    return path


@contextlib.asynccontextmanager
async def talking(model, folder, /, *, safety=None, env=None, **file):
    place = workplace(folder, safety, environment(model, folder) | (env or {}))
    async with driving(TeamAgent(write(folder, **file), place)) as driver:
        driver.greeting = await driver.until()
        assert driver.greeting[-1] == Ready(), driver.greeting

        async def call(tool, /, **arguments):
            """The model calls a tool. The events up to a question, or else the result that the model was given."""
            model.reset()
            model.reply(Call(tool, arguments)).reply("done")
            events = await driver.turn("go")
            return model.requests[-1].results[-1] if events.text == "done" else events

        async def answer(words):
            """As `call`, from an open question on."""
            driver.transport.answer(words)
            events = await driver.until()
            return model.requests[-1].results[-1] if events.text == "done" else events

        driver.call, driver.answer = call, answer
        yield driver


def tools(*types, **options):
    return [{"type": type, **options} for type in types]


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def exit_of(model, folder, env=None, **file):
    agent = TeamAgent(write(folder, **file), workplace(folder, environment=environment(model, folder) | (env or {})))
    async with driving(agent) as talk:
        event = (await talk.until())[-1]
    assert isinstance(event, Exit)
    return event.message


def defined(name, **settings):
    provider, _, model = name.partition("/")
    return {"model": "m", "top": {"models": {"m": {"provider": provider, "model": model, **settings}}}}
