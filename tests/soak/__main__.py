import argparse
import tempfile
import time
from pathlib import Path

from tests.soak.run import soak

KINDS = ("pty", "acp", "team")

parser = argparse.ArgumentParser("tox -e soak --")
parser.add_argument("--turns", type=int, default=10_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--only", choices=KINDS)
options = parser.parse_args()
turns = -(-options.turns // len(KINDS) // 20) * 20
print("| transport | turns | kills | seconds | memory at 75% and 100%, MB | descriptors |\n" + "| --- " * 6 + "|")
for kind in [options.only] if options.only else KINDS:
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        early, late = soak(kind, Path(folder), turns, 5, options.seed)
    seconds = time.monotonic() - began
    print(
        f"| {kind} | {turns} | 5 | {seconds:.0f} | {early[0]:.0f}, {late[0]:.0f} | {early[1]}, {late[1]} |", flush=True
    )
    assert late[0] < early[0] + 15, "memory is not flat"
