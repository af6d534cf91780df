"""A line program that no profile describes: `lines N` prints N lines, and `ticks N` the time, N times."""

import random
import re
import sys
import time

gaps = random.Random(0)
# AgentAPI takes a message only once it has seen a prompt with `>`, and puts paste markers around it.
print("Ready.\n> ", end="", flush=True)
for line in sys.stdin:
    command, count = re.search(r"(lines|ticks) (\d+)", line).groups()
    for number in range(int(count)):
        if command == "ticks":
            time.sleep(gaps.uniform(0.05, 0.15))
            print(f"at {time.monotonic():.6f};")
        else:
            print(f"line {number} of {count}, the length of a line in a build log")
    print("> ", end="", flush=True)
