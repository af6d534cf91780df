"""What each server adds to a turn of a real agent, whose model answers at once."""

import contextlib
import itertools
import math
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.agentapi_servers import OURS, SERVERS, THEIRS, Stuck, print_table, running_agent
from tests.agents.setups import set_up
from tests.model import ScriptedModel

# These two take long over a turn themselves. One turns paste mode on again, and the other clears its progress bar.
END_SIGNALS = {"aider": b"\x1b[?2004h", "copilot": b"\x1b]9;4;0"}
METHOD = """
Overhead is the time from `POST /message` to `stable` on `/events`, less the model's own, so it includes the agent's. It
is the median of the turns after the first, less any that AgentAPI ended before the model did. A relay between moorage
and the agent times the agent's own end signal. AgentAPI is told each agent's type, and is given the inline layouts of
Claude Code and Codex, as moorage's profiles choose them."""


@contextlib.contextmanager
def agent_and_model(name):
    with ScriptedModel() as model, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield set_up(name, model, folder), model


def tap(name, setup):
    """Put the relay before the agent, and give the file in which it notes the times of the end signal."""
    log, wrapper = setup.home / "signals", setup.home / name
    relay = [sys.executable, "-IS", str(Path(__file__).with_name("agentapi_tap.py")), str(log), END_SIGNALS[name].hex()]
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([*relay, *setup.terminal])} "$@"\n')
    wrapper.chmod(0o700)
    setup.terminal = [str(wrapper)]
    return log


def finished(model):
    """When the model finished the reply to this turn, if it has."""
    return model.requests[-1].finished if model.requests else None


def catch_up(server, model):
    """After a `stable` that came too soon, wait for the real end of the turn."""
    deadline = time.monotonic() + 20
    while not finished(model) and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(1)  # The agent still has to draw the reply.
    server.settle()


def timed_turns(server, model, signals):
    """Of each turn, the overhead and the time from the agent's signal to `stable`."""
    early = 0
    for number in itertools.count():
        model.reset()
        model.reply(f"Answer {number}.")
        posted, stable = server.turn(f"Question {number}.")
        server.expect(f"Answer {number}.")
        if (finished(model) or stable) >= stable:
            if (early := early + 1) > 3:
                raise Stuck("always stable too soon")
            catch_up(server, model)
        elif number:
            time.sleep(0.1)  # A signal that comes after `stable` must be seen too.
            delay = stable - float(signals.read_text().split()[-1]) if signals else math.nan
            yield stable - posted - (finished(model) - model.requests[-1].received), delay


def overhead(server_name, name, turns):
    """The medians of `timed_turns`, in ms."""
    with agent_and_model(name) as (setup, model):
        signals = tap(name, setup) if server_name == OURS and name in END_SIGNALS else None
        with running_agent(server_name, name, setup) as server:
            times = list(itertools.islice(timed_turns(server, model, signals), turns))
    return [1000 * statistics.median(column) for column in zip(*times, strict=True)]


def row(name, turns):
    ours, delay = overhead(OURS, name, turns[OURS])
    try:
        theirs, _ = overhead(THEIRS, name, turns[THEIRS])
        beside = f"{theirs:,.0f}", f"{theirs / ours:.1f}"
    except Stuck as stuck:
        beside = stuck, ""
    return name, f"{ours:,.0f}", *beside, "" if math.isnan(delay) else f"{delay:.0f}"


def report(options):
    head = [
        "agent",
        *(f"{name}, ms" for name in SERVERS),
        f"{THEIRS} over {OURS}",
        f"{OURS} after the agent's signal, ms",
    ]
    print_table("Overhead a turn on real agents", head, [row(name, options.turns) for name in options.agents])
    print(METHOD)
