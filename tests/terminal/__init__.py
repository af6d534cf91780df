"""Scripted terminal programs, driven through the real transport."""

import contextlib
import sys
import textwrap
from pathlib import Path

from moorage.runner.events import Ready
from moorage.runner.terminal.agent import TerminalAgent
from tests.driving import driving, workplace

BOXED = [sys.executable, "-IS", str(Path(__file__).with_name("boxed.py"))]
PYTHON = [sys.executable, "-ISq", "-i"]
PREAMBLE = """\
import os, select, signal, sys, termios, threading, time, tty
def write(text):
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.005)
def keys_until(end):
    keys = b""
    while not keys.endswith(end):
        keys += os.read(0, 1)
    return keys
"""


def script(body):
    """A command that runs this Python. `wait_for(NAME)` stalls it until the test makes that file."""
    return [sys.executable, "-IS", "-c", PREAMBLE + textwrap.dedent(body)]


def agent(folder, command, profile=None, safety=None, **options):
    if profile is not None:
        options["profile"] = folder / "profile.yaml"
        options["profile"].write_text(textwrap.dedent(profile), "utf-8")
    return TerminalAgent(command, workplace(folder, safety), **options)


@contextlib.asynccontextmanager
async def ready(folder, command, **options):
    """A driver of the command, once that is ready. `greeting` has the events until then, `work` is its directory."""
    async with driving(agent(folder, command, **options)) as driver:
        driver.greeting, driver.work = await driver.until(), folder / "work"
        assert isinstance(driver.greeting[-1], Ready), driver.greeting
        yield driver
