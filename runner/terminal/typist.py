"""Getting a prompt into a program whole, once, and as text."""

import re
import time

from moorage.runner.errors import Refused
from moorage.runner.prompts import Prompt
from moorage.runner.terminal import layout
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.echo import Echo
from moorage.runner.terminal.keys import ENTER
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.stance import stance
from moorage.runner.uploads import Uploads

MAX_PROMPT = 1 << 20
MAX_LINE = 4095
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_OPEN_END = re.compile(r"(?:\\|(?<!\S)[@$/#:]\S*)\Z")
_BARE_COMMAND = re.compile(r"/[\w:-]+\Z")
_ERASE_A_LINE = "\x05\x15\x7f"  # To its end, back to its start, and the line break before it.
_ENTER_AFTER = 0.06
_ECHO_PATIENCE = 5.0


def is_command(text: str) -> bool:
    """Whether an agent is likely to run it by itself, with no turn of its model. A path is no command."""
    return bool(re.match(r"!|/[\w:.?-]*(\s|\Z)", text))


class Typist:
    def __init__(self, console: Console, profile: Profile, uploads: Uploads) -> None:
        self._console, self._profile, self._uploads = console, profile, uploads
        self._last = ""

    def entries(self, prompt: Prompt) -> list[str]:
        """What to enter, each piece followed by Enter. Raises `Refused`."""
        if control := _CONTROL.search(prompt.text):
            raise Refused(
                f"The message holds the control character U+{ord(control[0]):04X}, which a terminal would take as a "
                f"key. Take it out, or send keys as a `raw` message."
            )
        # A history cannot be put right by its sender, so what would be a key is only made visible.
        text = _CONTROL.sub("\ufffd", re.sub(r"\r\n?", "\n", prompt.flatten(self._uploads)))
        if len(text) > MAX_PROMPT:
            raise Refused(f"A terminal agent takes {MAX_PROMPT:,} characters at most. Upload longer text as a file.")
        if prompt.literal:
            text = self._disarmed(text)
        if self._console.screen.pasting and not stance(self._console.pty).cooked:
            return [text]
        lines = text.split("\n")
        for line in lines:
            self._check_line(line)
        return lines

    def inert(self, text: str) -> str:
        """Free text for a dialog, as one line with no key in it."""
        return " ".join(_CONTROL.sub("\ufffd", text).split())

    def left_in_box(self) -> bool:
        """Whether the last prompt stands in the input box: refused, or put back after an interrupt."""
        rows = self._console.rows()
        top = layout.box(rows, self._profile) if self._last else None
        return top is not None and Echo(self._last).opens(rows[top:])

    def taken(self) -> None:
        self._last = ""

    async def clear(self) -> None:
        """Empty the box of such a prompt, with keys that do nothing in an empty one."""
        for _ in range(self._last.count("\n") + len(self._last) // 40 + 50):
            if not self.left_in_box():
                return
            for key in _ERASE_A_LINE:
                self._console.type(key)
                await self._console.pause(0.02)
        raise Refused("The agent's input box still holds the last message. Clear it with `raw` keys.")

    async def enter(self, text: str) -> str:
        """Type all but the last keys, which are returned: the caller starts its watch and then presses them."""
        console, now = self._console, stance(self._console.pty)
        self._last = text
        if not console.screen.pasting or now.cooked or not text:
            self._check_line(text)
            return text + ENTER
        if not now.raw:
            await self._deliver(self._pasted(text))  # Python's REPL takes all that waits for part of the paste.
            return ENTER
        # The space closes a completion popup, and keeps a last backslash from escaping the Enter.
        keys = self._pasted(text + " " if _OPEN_END.search(text[-300:]) and not _BARE_COMMAND.match(text) else text)
        if (wait := self._profile.enter_after) == 0:
            return keys + ENTER
        before, echo = self._foot(), Echo(text[-300:])
        await self._deliver(keys)
        deadline = time.monotonic() + _ECHO_PATIENCE
        while time.monotonic() < deadline:
            if (foot := self._foot()) != before and (echo.ends(foot) or console.quiet > 0.5):
                break
            await console.change(0.05)
        await console.pause(_ENTER_AFTER if wait is None else wait)
        return ENTER

    async def _deliver(self, keys: str) -> None:
        self._console.type(keys)
        while not self._console.pty.all_read():
            await self._console.change(0.005)

    def _foot(self) -> str:
        rows = self._console.rows()
        return "\n".join(rows[index] for index in reversed(layout.filled(rows, 20)))

    def _pasted(self, text: str) -> str:
        limit = self._profile.paste_limit
        pieces = re.findall(rf"[^\n]{{1,{limit}}}\n?|\n", text) if limit else [text]
        return "".join(f"\x1b[200~{piece}\x1b[201~" for piece in pieces)

    def _disarmed(self, text: str) -> str:
        for command in self._profile.commands:
            if command["pattern"].match(text):
                if "escape" not in command:
                    raise Refused(
                        f"This agent would take a message that starts with {text.split()[0][:30]!r} as its own "
                        f"command. Start with another word, or send it through AgentAPI."
                    )
                return str(command["escape"]) + text
        return text

    def _check_line(self, line: str) -> None:
        if len(line) * 4 <= MAX_LINE and "\t" not in line:
            return
        cooked = stance(self._console.pty).cooked
        if cooked and len(line.encode()) > MAX_LINE:
            raise Refused(f"This program's terminal would cut a line of more than {MAX_LINE:,} bytes.")
        if not cooked and "\t" in line:
            raise Refused("This program would take a tab as a key, since it has no paste mode. Use spaces.")
