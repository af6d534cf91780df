"""The agent's screen, often a thousand rows high, seen through a terminal of any size."""

import re

from moorage.generated.agentapi import TerminalFrame

# The alternate screen, with no wrapping. On leaving, every mode that `draw` may have set is put back.
ENTER = "\x1b[?1049h\x1b[?7l"
LEAVE = "\x1b[0m\x1b[?1l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"

_SGR = re.compile(r"\x1b\[[\d;:]*m")
_CONTROL_BUT_SGR = re.compile(rf"({_SGR.pattern})|[\x00-\x1f\x7f-\x9f]")
_LONGEST_GAP = 2


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


class Window:
    def __init__(self, name: str) -> None:
        self.notice = ""
        """Shown in the last line, in place of the help."""
        self._name = name
        self._frame: TerminalFrame = {"height": 0, "rows": [], "paste": False, "application_keys": False}
        self._rows: dict[int, str] = {}
        self._drawn: dict[int, str] = {}
        self._size = (0, 0)
        self._top = self._last_top = 0
        self._following = True

    @property
    def overflows(self) -> bool:
        return self._last_top > 0

    def take(self, frame: TerminalFrame) -> None:
        for index in range(frame["height"], self._frame["height"]):
            self._rows.pop(index, None)
        self._rows |= {row["index"]: _CONTROL_BUT_SGR.sub(r"\1", row["text"]) for row in frame["rows"]}
        self._frame = frame

    def scroll(self, pages: int) -> None:
        self._top = max(self._top + pages * max(self._size[1] - 2, 1), 0)
        self._following = self._top >= self._last_top

    def follow(self) -> bool:
        """Go back to where the agent writes. Gives whether the window was elsewhere."""
        away, self._following = not self._following, True
        return away

    def draw(self, columns: int, lines: int) -> str:
        """What brings the terminal up to date."""
        if self._size != (columns, lines):
            self._size, self._drawn = (columns, lines), {}
        room, cursor = max(lines - 1, 1), self._frame.get("cursor")
        indexes = self._indexes(room, cursor["row"] if cursor else -1)
        self._last_top = max(len(indexes) - room, 0)
        if self._following:
            self._top = min(self._last_top, indexes.index(cursor["row"])) if cursor else self._last_top
        shown = indexes[min(self._top, self._last_top) :][:room]
        wanted = [*(self._rows.get(index, "") for index in shown), *[""] * (room - len(shown)), self._bar(columns)]
        output = ["\x1b[?25l"]
        for line, text in enumerate(wanted[:lines], 1):
            if self._drawn.get(line) != text:
                self._drawn[line] = text
                output.append(f"\x1b[{line}H\x1b[2K{text}\x1b[0m")
        # The keys that the terminal sends must be those that the program asked for.
        output.append(f"\x1b[?2004{'h' if self._frame['paste'] else 'l'}")
        output.append(f"\x1b[?1{'h' if self._frame['application_keys'] else 'l'}")
        if cursor and cursor["row"] in shown:
            output.append(f"\x1b[{shown.index(cursor['row']) + 1};{cursor['column'] + 1}H\x1b[?25h")
        return "".join(output)

    def _indexes(self, room: int, cursor_row: int) -> list[int]:
        """The rows to show. A full-screen program puts hundreds of empty ones between its text and its prompt."""
        every = range(max(self._frame["height"], cursor_row + 1))
        if len(every) <= room:
            return list(every)
        kept, before, repeats = [], None, 0
        for index in every:
            row = self._rows.get(index, "")
            before, repeats = row, repeats + 1 if row == before else 0
            if repeats < _LONGEST_GAP or index == cursor_row or any(map(str.isalnum, _SGR.sub("", row))):
                kept.append(index)
        return kept

    def _bar(self, columns: int) -> str:
        help = f"{'PgUp and PgDn scroll | ' if self.overflows else ''}{self._name}"
        text = printable(f" Ctrl+] detaches | {self.notice or help}")
        return f"\x1b[7m{text[:columns]:<{columns}}"
