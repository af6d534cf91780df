"""Keys, as a terminal sends them."""

ENTER, ESCAPE, CTRL_C = "\r", "\x1b", "\x03"
UP, DOWN, RIGHT = "\x1b[A", "\x1b[B", "\x1b[C"
