"""All that a terminal has shown from some row on. Rows are taken out as they scroll off, so each is read once."""

from moorage.runner.terminal.screen import Screen

_BATCH = 500


class Tape:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._rolling = self._on_primary = False
        self._past: list[str] = []
        self.size = 0
        """How much text has scrolled off and was not yet taken."""

    def start(self, row: int) -> None:
        self.take()
        self._rolling = True
        self._screen.mark(0 if self._screen.alternate else row)
        self._on_primary = not self._screen.alternate

    def erased(self, *, scrollback: bool) -> None:
        """What the program draws next starts at the top. If the scrollback went too, it draws everything anew."""
        if self._rolling and not self._screen.alternate:
            if scrollback:
                self.take()
            row = self._screen.marked
            self._screen.mark(0 if scrollback or row is None else min(row, self._screen.top))

    def wind(self) -> None:
        """Called after all output."""
        if not self._rolling or self._screen.alternate:
            return
        start, top = self._start(), self._screen.top
        if top - start >= _BATCH:
            self._keep(self._screen.read_on(start, top))
            self._screen.mark(top)

    def take(self) -> str:
        """What has scrolled off, which `read` then leaves out."""
        past, self._past, self.size = "".join(self._past), [], 0
        return past

    def read(self) -> str:
        if self._screen.alternate:
            return self._screen.read(0, self._screen.height)
        live = self._screen.read(self._start(), self._screen.bottom)
        return "".join([*self._past, live])

    def _start(self) -> int:
        row = self._screen.marked if self._on_primary else self._screen.top
        if row is None:
            self._keep("\n[Some output scrolled by too fast to keep.]\n")
        if row is None or not self._on_primary:
            self._on_primary = True
            self._screen.mark(row := row or 0)
        return row

    def _keep(self, text: str) -> None:
        self._past.append(text)
        self.size += len(text)
