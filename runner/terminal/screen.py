"""Ghostty's emulator. The binding is young, so all that reaches past its public surface is here."""

import re
from collections.abc import Callable
from typing import Any

from pyghostty._ffi import check, ffi, lib, union_fn
from pyghostty.core import Terminal, UnknownSequence, init_sized

_SCROLLBACK = 6000
_OSC = re.compile(r"\x1b\].*?(?:\x1b\\|\x07)")
_find = union_fn("ghostty_terminal_grid_ref", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)")
_track = union_fn(
    "ghostty_terminal_grid_ref_track", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyTrackedGridRef*)"
)


class Screen:
    """Rows count from the oldest one in the scrollback, so the visible ones are `range(top, bottom)`."""

    def __init__(
        self, width: int, height: int, on_reply: Callable[[bytes], None], on_osc: Callable[[bytes], None]
    ) -> None:
        def unknown(sequence: UnknownSequence) -> None:
            if sequence.kind == "osc":
                on_osc(sequence.content)

        self.width, self.height = width, height
        self._terminal: Any = Terminal(width, height, _SCROLLBACK + height, fg=(229, 229, 229), bg=(0, 0, 0))
        self._handle = self._terminal._t[0]
        self._mark: Any = None
        # Making these anew for each call would cost more than the call.
        self._point, self._cell = ffi.new("GhosttyPointS*"), init_sized("GhosttyGridRef")
        self._selection = init_sized("GhosttySelection")
        self._options = init_sized("GhosttyTerminalSelectionFormatOptions")
        self._point.tag, self._options.selection = lib.GHOSTTY_POINT_TAG_SCREEN, self._selection
        check(lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, ffi.NULL), "set")
        no_images = ffi.new("uint64_t*", 0)
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_KITTY_IMAGE_STORAGE_LIMIT, no_images)
        self._terminal.on_reply(on_reply)
        self._terminal.on_unknown_sequence(unknown)

    def feed(self, data: bytes) -> None:
        self._terminal.feed(data)

    @property
    def top(self) -> int:
        return int(self._terminal.get("scrollback_rows", "size_t"))

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def cursor(self) -> tuple[int, int]:
        """The visible row and the column."""
        column, row = self._terminal.cursor
        return row, column

    @property
    def cursor_visible(self) -> bool:
        return bool(self._terminal.mode(25))

    @property
    def alternate(self) -> bool:
        return bool(self._terminal.get("active_screen", "int"))

    @property
    def pasting(self) -> bool:
        return bool(self._terminal.mode(2004))

    @property
    def application_keys(self) -> bool:
        return bool(self._terminal.mode(1))

    @property
    def drawing(self) -> bool:
        """A frame is under way: it says so, or has put wrapping and the cursor aside, as prompt_toolkit does."""
        return bool(self._terminal.mode(2026) or not (self._terminal.mode(7) or self.cursor_visible or self.alternate))

    def read(self, start: int, stop: int, *, unwrap: bool = True) -> str:
        """The text of these rows. Spaces that were written stay; empty rows at the end do not."""
        return self._format(start, stop, lib.GHOSTTY_FORMATTER_FORMAT_PLAIN, unwrap) if start < stop else ""

    def read_on(self, start: int, stop: int) -> str:
        """The same, with the line ends that join it to what follows."""
        if self._wraps(stop - 1):
            return self.read(start, stop)
        return self.read(start, stop) + "\n" * (stop - start - self.read(start, stop, unwrap=False).count("\n"))

    def styled(self) -> str:
        return _OSC.sub("", self._format(self.top, self.bottom, lib.GHOSTTY_FORMATTER_FORMAT_VT, False))

    def line_start(self, row: int) -> int:
        """The first row of the line that runs through this one, looking a few rows back."""
        first = max(row - 8, 0)
        while row > first and self._wraps(row - 1):
            row -= 1
        return row

    def mark(self, row: int) -> None:
        """Remember one row, however far it scrolls."""
        self._unmark()
        mark = ffi.new("GhosttyTrackedGridRef*")
        self._point.value.x, self._point.value.y = 0, row
        check(_track(self._handle, self._point[0], mark), "track")
        self._mark = mark[0]

    @property
    def marked(self) -> int | None:
        """Where that row is now; None if it has left the scrollback."""
        point = ffi.new("GhosttyPointCoordinate*")
        lost = lib.ghostty_tracked_grid_ref_point(self._mark, lib.GHOSTTY_POINT_TAG_SCREEN, point)
        return None if lost else int(point.y)

    def close(self) -> None:
        self._unmark()
        self._terminal.close()

    def _unmark(self) -> None:
        if self._mark is not None:
            lib.ghostty_tracked_grid_ref_free(self._mark)
            self._mark = None

    def _at(self, row: int, column: int) -> Any:
        """That cell, until the next call."""
        self._point.value.x, self._point.value.y = column, row
        check(_find(self._handle, self._point[0], self._cell), "cell")
        return self._cell

    def _wraps(self, row: int) -> bool:
        found, wraps = ffi.new("GhosttyRow*"), ffi.new("bool*")
        check(lib.ghostty_grid_ref_row(self._at(row, 0), found), "row")
        check(lib.ghostty_row_get(found[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps), "wrap")
        return bool(wraps[0])

    def _has_gap(self, row: int) -> bool:
        """Whether its last cell is empty because a wide character did not fit."""
        cell, wide = ffi.new("GhosttyCell*"), ffi.new("GhosttyCellWide*")
        check(lib.ghostty_grid_ref_cell(self._at(row, self.width - 1), cell), "cell")
        check(lib.ghostty_cell_get(cell[0], lib.GHOSTTY_CELL_DATA_WIDE, wide), "wide")
        return bool(wide[0] == lib.GHOSTTY_CELL_WIDE_SPACER_HEAD)

    def _format(self, start: int, stop: int, style: int, unwrap: bool) -> str:
        options = self._options
        self._selection.start = self._at(start, 0)[0]
        # A selection that ends on such a gap would take the wide character from the next row too.
        self._selection.end = self._at(stop - 1, self.width - 1 - self._has_gap(stop - 1))[0]
        options.emit, options.unwrap = style, unwrap
        data, size = ffi.new("uint8_t**"), ffi.new("size_t*")
        check(lib.ghostty_terminal_selection_format_alloc(self._handle, ffi.NULL, options[0], data, size), "format")
        try:
            return str(ffi.buffer(data[0], size[0]), errors="replace") if size[0] else ""
        finally:
            lib.ghostty_free(ffi.NULL, data[0], size[0])
