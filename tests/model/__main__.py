"""The scripted model as a process: `python -m tests.model [PORT]` prints its URL and serves until its input closes.

It says `word0 word1 …`. Words in the last user message steer it: `chunks=N` (1 by default), `stall=SECONDS` before
the reply, and `gap=SECONDS` between chunks.
"""

import re
import sys

from tests.model import ScriptedModel, Stall


def steered(request):
    settings = dict(re.findall(r"\b(chunks|stall|gap)=(\d+(?:\.\d+)?)", request.text))
    for index in range(int(settings.get("chunks", 1))):
        if seconds := settings.get("gap" if index else "stall"):
            yield Stall(float(seconds))
        yield f" word{index}" if index else "word0"


with ScriptedModel(steered, int(sys.argv[1]) if sys.argv[1:] else 0, record=False) as model:
    print(model.url, flush=True)
    sys.stdin.read()
