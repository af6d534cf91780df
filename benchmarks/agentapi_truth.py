"""How often each server is wrong, in the same seeded turns. All agents run side by side, under both servers at once."""

import collections
import itertools
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.agentapi_agents import agent_and_model, catch_up, finished
from benchmarks.agentapi_servers import SERVERS, Stuck, print_table, running_agent
from tests.model import Stall

FAULTS = FALSE_STABLE, PROMPT, REPLY = "false `stable`s", "prompts lost or changed", "replies lost or changed"
METHOD = """
Before a reply and again in its middle, the model stalls one time in four, for up to 4 s. A `stable` is false if the
model has not finished. A prompt is right if the model gets its lines whole, once. A reply is right if, once the model
has finished and the status is `stable`, the last message holds its letters once, in order, and not the reply before it;
wrapping and an agent's chrome do not count against it. A run ends early at `--minutes`, or when the server is stuck."""


class Script:
    """One turn."""

    def __init__(self, seed, number):
        self._random = random.Random(f"{seed}/{number}")
        self.tag = f"turn{number:04}"
        lines = [f"{self.tag} {self._words(8)}", f"{self._words(4)} 日本語 🌊 naïve", self._words(30)]
        self.prompt = "\n".join(lines[: self._random.randint(1, 3)])
        start, end = f"{self._words(40)}\n\n{self._words(10)} ", f"{self._words(40)} end{number:04}"
        self.reply, self.steps = start + end, [*self._stall(), start, *self._stall(), end]

    def _words(self, most):
        count = self._random.randint(1, most)
        return " ".join(
            "".join(self._random.choices("aeioubdklmnprst", k=self._random.randint(2, 9))) for _ in range(count)
        )

    def _stall(self):
        return [Stall(self._random.uniform(0, 4))] if self._random.random() < 0.25 else []


def letters(text):
    return re.sub(r"[^a-z0-9]", "", text)


def lines_of(text):
    return "".join(f"\n{line.rstrip()}" for line in text.split("\n")) + "\n"


def play(server, model, script, before):
    """Each fault of one turn, with what shows it."""
    model.reset()
    model.default = lambda request: script.steps if script.tag in request.text else ["unscripted"]
    _, stable = server.turn(script.prompt, patience=90)
    shown = server.messages()[-1]["content"]
    if (finished(model) or stable) >= stable:
        catch_up(server, model)  # So that one fault is not counted twice.
        if not finished(model):
            yield PROMPT, "the model never got it"
            return
        yield FALSE_STABLE, f"{finished(model) - stable:.2f} s early"
        shown = server.messages()[-1]["content"]
    heard = [request.text for request in model.requests]
    if len(heard) != 1 or lines_of(heard[0]).count(lines_of(script.prompt)) != 1:
        yield PROMPT, [text[max(text.find(script.tag) - 40, 0) :][:400] for text in heard]
    if letters(shown).count(letters(script.reply)) != 1 or letters(before.reply) in letters(shown):
        yield REPLY, shown[-1000:]


def count(name, server_name, options, deadline):
    scripts = [Script(options.seed, number) for number in range(options.truth_turns + 1)]
    counts, turns, ending = collections.Counter(), 0, ""
    with agent_and_model(name) as (setup, model), running_agent(server_name, name, setup) as server:
        try:
            server.settle(120)
            for before, script in itertools.pairwise(scripts):
                if time.monotonic() > deadline:
                    ending = " (then out of time)"
                    break
                for fault, evidence in play(server, model, script, before):
                    counts[fault] += 1
                    if counts[fault] <= 3:
                        print(f"{server_name}, {name}, {script.tag}: {fault}: {evidence!r}", file=sys.stderr)
                turns += 1
        except Stuck as stuck:
            ending = f" (then {stuck})"
            screen = " ".join(server.screen().split())[-1000:]
            print(f"{server_name}, {name}: {stuck}, after {model.requests}: {screen!r}", file=sys.stderr)
    return name, server_name, f"{turns}{ending}", *(counts[fault] if turns else "" for fault in FAULTS)


def report(options):
    runs, deadline = list(itertools.product(options.agents, SERVERS)), time.monotonic() + 60 * options.minutes
    with ThreadPoolExecutor(len(runs)) as threads:
        rows = list(threads.map(lambda run: count(*run, options, deadline), runs))
    print_table(f"Wrong turns, seed {options.seed}", ["agent", "server", "turns", *FAULTS], rows)
    print(METHOD)
