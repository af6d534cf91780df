"""The agent behind `--demo`. It has no model and touches nothing. It runs as a script, on the standard library."""

import base64
import os
import select
import sys
import termios
import time
import tty

GREETING = """\
This is moorage's demo agent. It has no model, and touches nothing. Try:

  hello     any other text is quoted back
  wait 3    stay silent for 3 seconds
  count 20  stream 20 lines
  ask       ask for permission
  recall    list all that this process has heard
  fail      fail the turn
  crash     exit with code 3"""
DIALOG = "────────────────────\nPretend to water the plants\nDo you want to proceed?\n❯ 1. Yes\n  2. No"
PASTE, PASTE_END = b"\x1b[200~", b"\x1b[201~"


class Interrupted(Exception):
    pass


def write(text: str) -> None:
    sys.stdout.buffer.write(text.replace("\n", "\r\n").encode())
    sys.stdout.buffer.flush()


def report(state: str, message: str = "") -> None:
    write(f"\x1b]7501;state={state}:msg={base64.b64encode(message.encode()).decode()}\x1b\\")


def keys() -> bytes:
    return os.read(0, 65536) or sys.exit()


def read_message(typed: bytearray) -> str:
    """A small line editor. `typed` holds the keys that it has not dealt with yet."""
    message = b""
    while True:
        while not typed or (typed.startswith(PASTE) and PASTE_END not in typed[-65600:]):
            typed += keys()
        if typed.startswith(PASTE):
            text, _, typed[:] = typed.removeprefix(PASTE).partition(PASTE_END)
            text = text.replace(b"\r", b"\n")
        else:
            text, typed[:] = typed[:1], typed[1:]
            if text in b"\r\n":
                write("\n")
                return message.decode(errors="replace")
            if text == b"\x1b":
                typed.clear()
            if text == b"\x7f" and message:
                message = message.decode(errors="ignore")[:-1].encode()
                write("\b \b")
            if text < b" " or text == b"\x7f":
                continue
        message += text
        sys.stdout.buffer.write(text.replace(b"\n", b"\r\n"))
        sys.stdout.buffer.flush()


def pause(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
        if set(keys()) & set(b"\x1b\x03"):
            raise Interrupted


def ask() -> str:
    write(DIALOG)
    report("blocked:kind=permission")
    while (key := keys()[:1]) not in b"12\x1b\x03":
        pass
    report("working")
    write(f"\r\x1b[{DIALOG.count(chr(10))}A\x1b[J")
    if key not in b"12":
        raise Interrupted
    return "Allowed. The plants are pretend-watered." if key == b"1" else "Denied. Nothing was done."


def respond(request: str, heard: list[str]) -> str:
    match request.lower().split():
        case ["wait", seconds] if len(seconds) < 7 and seconds.replace(".", "", 1).isdecimal():
            pause(float(seconds))
            return f"Waited {seconds} s."
        case ["count", last] if len(last) < 8 and last.isdecimal():
            for number in range(1, int(last) + 1):
                pause(0.02 if number <= 50 else 0)
                write(f"{number}\n")
            return ""
        case ["ask"]:
            return ask()
        case ["recall"]:
            return "\n".join(["I have heard:", *(f"- {message}" for message in heard)] if heard else ["Nothing yet."])
        case ["fail"]:
            raise RuntimeError("The demo agent failed, as you asked.")
        case ["crash"]:
            write("Crashing, as you asked.\n")
            sys.exit(3)
    return f"You said: {request}"


def main() -> None:
    tty.setraw(0, termios.TCSANOW)
    write(f"\x1b[?2004h{GREETING}\n")
    heard: list[str] = []
    typed, outcome = bytearray(), ("idle", "")
    while True:
        write("\n\x1b[1mdemo>\x1b[m ")
        report(*outcome)
        message = read_message(typed).strip()
        report("working")
        try:
            if reply := respond(message.rpartition("\n\n")[2].strip(), heard):
                write(f"{reply}\n")
            outcome = ("done", "")
        except Interrupted:
            outcome = ("idle", "")
        except RuntimeError as error:
            outcome = ("error", str(error))
        heard.append(message)


if __name__ == "__main__":
    main()
