"""A harmless program for AgentAPI to drive. It quotes each line back, and `wait N` is silent for N seconds."""

import re
import sys
import termios
import time

# AgentAPI types `x`, a backspace and paste markers around each message.
KEYS = re.compile(r"x\x08|\x1b\[20[01]~|[\x00-\x1f]")

mode = termios.tcgetattr(0)
mode[3] &= ~termios.ECHOCTL
termios.tcsetattr(0, termios.TCSANOW, mode)
sys.stdin.reconfigure(errors="replace")
print("Ready.\n> ", end="", flush=True)
for line in sys.stdin:
    if text := KEYS.sub("", line).strip():
        if pause := re.fullmatch(r"wait (\d)", text):
            print("Working.", flush=True)
            time.sleep(int(pause[1]))
        print(f"You said: {text}\n> ", end="", flush=True)
