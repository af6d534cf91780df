"""The demo agent's terminal, with the steps of tests/acp/scripted.py. Each step that runs is noted in a file."""

import os
import subprocess
import sys

from moorage.runner.terminal import demo


def respond(request, heard):
    for step, _, rest in (step.strip().partition(" ") for step in request.rpartition("\n")[2].split(";")):
        match step:
            case "say":
                with open(sys.argv[1], "a") as ran:  # noqa: PTH123
                    ran.write(f"{rest}\n")
                demo.write(f"{rest}\n")
            case "stall":
                demo.pause(float(rest))
            case "big":
                demo.write(("x" * 63 + "\n") * (int(rest) // 64))
            case "daemon":
                subprocess.Popen(["sleep", "300"], start_new_session=True)
            case "exit":
                os._exit(int(rest))


demo.respond = respond
demo.main()
