"""From launch to the first moment that a program takes a prompt."""

from moorage.runner.events import View
from moorage.runner.terminal.dialogs import Dialog
from moorage.runner.terminal.message import greeting
from moorage.runner.terminal.rig import Rig
from moorage.runner.terminal.stillness import Stillness

_LOOK_AGAIN = 0.25
_DIALOG_SETTLES = 0.15
_ANIMATION = 3.0


async def greet(rig: Rig) -> None:
    console, watch = rig.console, rig.watch
    stillness, shown = Stillness(console, rig.profile), ""
    answered: Dialog | None = None
    while True:
        dialog = watch.dialog() if console.pty.all_read() else None
        if dialog and answered and dialog.question == answered.question and dialog.height > answered.height:
            await console.change()  # It has taken the answer and written below the dialog, as before a restart.
            continue
        needed = _DIALOG_SETTLES if dialog else watch.start()
        described = dialog or rig.profile.input or console.signals.state
        left = stillness.lacking(needed, _ANIMATION if described else None, wary=watch.boxed)
        text = greeting(
            console, rig.profile, None if watch.boxed else watch.prompts.current, dialog.height if dialog else 0
        )
        if text != shown and console.whole:
            rig.emit(View(shown := text))
        if left != 0:
            # A program can begin to read without writing anything, so look again, ever less often.
            await console.change(min(max(console.quiet / 4, 0.002), max(_LOOK_AGAIN, console.quiet / 30), left or 60))
        elif dialog := dialog or watch.dialog():
            answered = dialog if console.screen.pasting else None
            await rig.asking.ask(dialog, watch.dialog, lambda: False)
            shown = ""
        else:
            return
