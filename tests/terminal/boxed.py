"""A scripted agent with an input box: `boxed.py SIGNAL STYLE [FLAGS]`.

SIGNAL is how it shows that it works, and STYLE how it draws its box. Each message is logged to heard.jsonl. Its reply
is reply.txt if there is one, with a stall at STALL until the file `go` exists. The message `ask` opens a dialog.
Flags: alternate (screen), late (paint after the end signal), deaf (miss the first Enter), glyph (animate).
"""

import json
import os
import select
import sys
import textwrap
import threading
import time
import tty
from pathlib import Path

SIGNAL, STYLE, *FLAGS = sys.argv[1:]
SIGNALS = {
    "status": ("\x1b]7501;state=working\x07", "\x1b]7501;state=done\x07"),
    "progress": ("\x1b]9;4;3;0\x07", "\x1b]9;4;0;0\x07"),
    "spinner": ("\x1b]0;⠋ agent\x07", "\x1b]0;agent\x07"),
    "title": ("\x1b]0;at work\x07", "\x1b]0;agent\x07"),
}
BOXES = {
    "rules": ["─" * 40, "❯ {}", "─" * 40],
    "dashes": [" " + "╌" * 40, " > {}", " " + "╌" * 40],
    "frame": ["╭" + "─" * 40 + "╮", "│ > {}", "╰" + "─" * 40 + "╯"],
    "bare": ["› {}", ""],
    "bar": ["  ┃", "  ┃  {}", "  ┃", "  ╹" + "▀" * 40],
}
DIALOG = [
    "─" * 40,
    " touch made.txt",
    " Do you want to proceed?",
    " ❯ 1. Yes, and don't ask again",
    "   2. Yes",
    "   3. No",
]
transcript, printed, height = ["Welcome.", ""], 0, 0


def write(text):
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def paint(typed="", busy=False, foot=None, glyph=None):
    global printed, height
    hint = "esc to interrupt" if busy and SIGNAL == "hint" else "? for help"
    shown = typed.rpartition("\n")[2][-30:]
    foot = foot or [*([glyph] if glyph else []), *(line.format(shown) for line in BOXES[STYLE]), f"  {hint}"]
    if "alternate" in FLAGS:
        lines = [*transcript, *foot][-os.get_terminal_size().lines :]
        frame = "\x1b[H" + "\x1b[K\r\n".join(lines) + "\x1b[J"
    else:
        frame = "\r" + (f"\x1b[{height}A" if height else "") + "\x1b[J" + "\r\n".join([*transcript[printed:], *foot])
    write(f"\x1b[?2026h{frame}\x1b[?2026l")
    printed, height = len(transcript), len(foot) - 1


def say(text, bullet):
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, 76) or [""]]
    transcript.extend([f"{bullet} {lines[0]}", *(f"  {line}" for line in lines[1:]), ""])


def read_message():
    keys, turns = b"", 0
    while True:
        while "glyph" in FLAGS and not keys and not select.select([0], [], [], 0.02)[0]:
            paint(glyph="◜◝◞◟"[(turns := turns + 1) % 4])
        keys += os.read(0, 1 << 16)
        if keys.count(b"\x1b[200~") == keys.count(b"\x1b[201~"):
            text = keys.replace(b"\x1b[200~", b"").replace(b"\x1b[201~", b"").decode()
            if text.endswith("\r") and "deaf" in FLAGS:
                FLAGS.remove("deaf")
                keys, text = keys[:-1], text[:-1]
            if text.endswith("\r"):
                return text[:-1], keys
            paint(text)


def respond(message):
    if message == "ask":
        paint(foot=DIALOG)
        return say(f"You pressed {os.read(0, 10).decode()!r}.", "●")
    reply = Path("reply.txt").read_text("utf-8") if Path("reply.txt").exists() else "Got it."
    first, stall, rest = reply.partition("STALL")
    if stall:
        say(first, "●")
        paint(busy=True)
        while not Path("go").exists():
            if select.select([0], [], [], 0.005)[0] and os.read(0, 10) == b"\x1b":
                return say("Interrupted.", "■")
    return say(rest if stall else first, "●")


tty.setraw(0)
threading.Thread(target=time.sleep, args=[3600], daemon=True).start()  # As in real agents, a read proves nothing.
write("\x1b[?2004h\x1b[?25l\x1b]0;agent\x07" + ("\x1b[?1049h" if "alternate" in FLAGS else ""))
write("\x1b]7501;state=idle\x07" if SIGNAL == "status" else "")
paint()
while True:
    message, keys = read_message()
    with Path("heard.jsonl").open("a") as log:
        print(json.dumps({"text": message, "keys": keys.decode()}), file=log)
    rise, fall = SIGNALS.get(SIGNAL, ("", ""))
    write(rise)
    say(message, "❯")
    paint(busy=True)
    time.sleep(0.05 if SIGNAL == "hint" else 0)
    respond(message)
    write(fall)
    time.sleep(0.03 if "late" in FLAGS else 0)
    paint()
