"""One agent of each kind that obeys `say MARK`, then perhaps `; stall N`, `; big N`, `; daemon` or `; exit N`.

Each gives the server's arguments, and a function that lists the marks that it has run.
"""

import contextlib
import json
import sys
from pathlib import Path

from moorage.runner import terminal
from tests.acp import SCRIPTED
from tests.model import Call, Cut, ScriptedModel, Stall

TEAM = """
providers: {{lab: {{base_url: "{url}/v1"}}}}
agents:
  root: {{model: lab/m, toolsets: [{{type: shell}}]}}
"""


def mark(prompt):
    return prompt.rpartition("\n")[2].partition(";")[0].removeprefix("say ")


@contextlib.contextmanager
def pty(folder):
    ran = folder / "ran"
    ran.touch()
    profile = Path(terminal.__file__).with_name("profiles") / "demo.yaml"
    program = Path(__file__).with_name("terminal_agent.py")
    yield ("--profile", profile, "--", sys.executable, program, ran), lambda: ran.read_text().split()


@contextlib.contextmanager
def acp(folder):
    def ran():
        sessions = (file.read_text() for file in folder.glob("*.json"))
        return [mark(prompt) for text in sessions if text.endswith("]]") for prompt, _ in json.loads(text)]

    yield ("--acp", "--", *SCRIPTED, "--store", folder), ran


@contextlib.contextmanager
def team(folder):
    ran = []

    def reply(request):
        model.requests.clear()  # It would keep every history.
        if request.messages[-1].role == "tool":
            return [" forked"]
        ran.append(mark(request.text))
        step, _, rest = request.text.partition("; ")[2].partition(" ")
        steps = {
            "stall": lambda: Stall(float(rest)),
            "big": lambda: " " + "x" * int(rest),
            "daemon": lambda: Call("shell", {"cmd": "(sleep 300 >/dev/null 2>&1 &)"}),
            "exit": Cut,
        }
        return [ran[-1], *([steps[step]()] if step else [])]

    with ScriptedModel() as model:
        model.default = reply
        (folder / "team.yaml").write_text(TEAM.format(url=model.url))
        yield ("--safety", "autonomous", folder / "team.yaml"), lambda: ran
