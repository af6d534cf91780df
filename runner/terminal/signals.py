"""What a program says about itself beside its text. A signal that comes and goes within one read still counts."""

import base64
import binascii
import re
from collections.abc import Callable

_SEQUENCE = re.compile(
    rb"\x1b(?:\][02];(?P<title>[^\x07\x1b]{0,500})(?:\x07|\x1b\\)"
    rb"|\]9;4;(?P<progress>\d)"
    rb"|\[\?(?:\d{1,5};){0,9}2004(?:;\d{1,5}){0,9}(?P<unpaste>l)"
    rb"|(?P<erase>\[[23]J|c|\[(?:1;1)?H\x1b\[0?J))"
)
_LONGEST_SEQUENCE = 510
_MOST_RECORDS = 64


class Signals:
    def __init__(self, reply: Callable[[bytes], None]) -> None:
        self._reply = reply
        self._rest = b""
        self._records: dict[str, dict[str, str]] = {}
        self.title = ""
        self.progress = False
        self.rearm()

    def rearm(self) -> None:
        """Forget what came and went; a turn begins."""
        self.worked = self.progressed = self.unpasted = self.new_line = self.wrote = False
        self.titles: set[str] = set()
        self.error: str | None = None

    def scan(self, data: bytes) -> bytes | None:
        """Note the signals in more output. If it erased the screen, give the last sequence that did."""
        self.wrote = True
        self.new_line = self.new_line or b"\n" in data
        data, erased, end = self._rest + data, None, 0
        for match in _SEQUENCE.finditer(data):
            end = match.end()
            if match.lastgroup == "title":
                self.title = match["title"].decode(errors="replace").strip()
                if len(self.titles) < _MOST_RECORDS:
                    self.titles.add(self.title)
            elif match.lastgroup == "progress":
                self.progress = match["progress"] in b"134"
                self.progressed |= self.progress
            elif match.lastgroup == "unpaste":
                self.unpasted = True
            else:
                erased = match["erase"]
        self._rest = data[max(end, len(data) - _LONGEST_SEQUENCE) :]
        return erased

    def note(self, osc: bytes) -> None:
        """Take an OSC that the emulator does not know. 7501 is the Program Status Protocol."""
        number, _, body = osc.decode(errors="replace").partition(";")
        if number != "7501":
            return
        if body == "?":
            self._reply(b"\x1b]7501;?\x1b\\")
            return
        record = dict(field.partition("=")[::2] for field in body.split(":"))
        name, state = record.get("id", ""), record.get("state")
        if state == "clear":
            self._records = {key: kept for key, kept in self._records.items() if not key.startswith(name)}
        elif name in self._records or len(self._records) < _MOST_RECORDS:
            self._records[name] = record
        if not name:
            self.worked |= state in ("working", "blocked", "done", "error")
            self.error = _message(record) if state == "error" else None

    @property
    def state(self) -> str | None:
        """What the program last said of itself as a whole, or `blocked` if any part of it is."""
        return "blocked" if self._block else self._records.get("", {}).get("state")

    @property
    def obstacle(self) -> tuple[str, str]:
        """The kind and the message of what blocks it."""
        return self._block.get("kind", ""), _message(self._block)

    @property
    def _block(self) -> dict[str, str]:
        return next((record for record in self._records.values() if record.get("state") == "blocked"), {})


def _message(record: dict[str, str]) -> str:
    try:
        return base64.b64decode(record.get("msg", "") + "==").decode(errors="replace")
    except (binascii.Error, ValueError):
        return ""
