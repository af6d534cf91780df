"""The terminal as a person who attaches to it meets it."""

from collections.abc import Callable

from moorage.runner.errors import Busy
from moorage.runner.terminal.console import MAX_BACKLOG, Console


class Display:
    """While a frame is half drawn, before the program starts and after it ends, each reading repeats its last."""

    def __init__(self, on_keys: Callable[[str], None]) -> None:
        self._on_keys = on_keys
        self._console: Console | None = None
        self._early = ""
        self._text = self._styled = ""
        self._cursor: tuple[int, int] | None = None

    def connect(self, console: Console) -> None:
        self._console = console
        if self._early:
            console.type(self._early)

    def disconnect(self) -> None:
        self.text(), self.styled(), self.cursor()
        self._console = None

    def press(self, keys: str) -> None:
        if (self._console.pty.backlog if self._console else len(self._early)) >= MAX_BACKLOG:
            raise Busy(f"The agent has not read the last {MAX_BACKLOG >> 20} MiB of keys.")
        if self._console:
            self._on_keys(keys)
            self._console.type(keys)
            self._console.stir()
        else:
            self._early += keys

    def text(self) -> str:
        if self._console:
            self._text = "\n".join(self._console.rows())
        return self._text

    def styled(self) -> str:
        if self._console and self._console.whole:
            self._styled = self._console.screen.styled().replace("\r\n", "\n")
        return self._styled

    def modes(self) -> tuple[bool, bool]:
        """Whether the program wants paste markers, and application cursor keys."""
        screen = self._console and self._console.screen
        return (screen.pasting, screen.application_keys) if screen else (False, False)

    def cursor(self) -> tuple[int, int] | None:
        if self._console and self._console.whole:
            screen = self._console.screen
            self._cursor = screen.cursor if screen.cursor_visible else None
        return self._cursor
