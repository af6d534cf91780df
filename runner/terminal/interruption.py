"""Pressing the key that stops a turn, as often as it takes and no more."""

import time

from moorage.runner.terminal.keys import CTRL_C, ESCAPE
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.stance import stance

_KEY_AGAIN = 0.4


class Interruption:
    """Escape is harmless while an agent works, and some want it twice. A second Ctrl-C would end the program."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.pressed = False

    def press(self) -> None:
        """Called at every look while the turn goes on."""
        console, watch = self._rig.console, self._rig.watch
        now, busy = stance(console.pty), watch.activity.verdict
        key = self._rig.profile.interrupt or (ESCAPE if now.raw and (watch.boxed or busy) else CTRL_C)
        waited = time.monotonic() - console.typed_at >= _KEY_AGAIN
        if key == ESCAPE and busy:
            due = waited or not self.pressed
        else:
            # A key that comes before the program has taken the prompt is lost, or takes the prompt with it.
            taken = key != ESCAPE and console.pty.all_read() and console.signals.new_line and not now.editing
            due = not self.pressed and busy is not False and (waited or taken)
        if due:
            self.pressed = True
            if not (now.blocked and now.cooked and watch.promptless):  # It is idle, and Ctrl-C would only kill it.
                console.type(key)
