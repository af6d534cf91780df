"""The parts that serve one running program."""

from moorage.runner.terminal.asking import Asking
from moorage.runner.terminal.command import Invocation
from moorage.runner.terminal.console import Console
from moorage.runner.terminal.message import Message
from moorage.runner.terminal.profile import Profile
from moorage.runner.terminal.record import Record
from moorage.runner.terminal.typist import Typist
from moorage.runner.terminal.watch import Watch
from moorage.runner.transport import Emit
from moorage.runner.uploads import Uploads


class Rig:
    def __init__(
        self, console: Console, profile: Profile, invocation: Invocation, uploads: Uploads, emit: Emit
    ) -> None:
        self.console, self.profile, self.emit = console, profile, emit
        self.watch = Watch(console, profile)
        self.typist = Typist(console, profile, uploads)
        self.asking = Asking(console, profile, self.typist, emit)
        self.record = Record(profile, invocation, console.pty.pid, emit)

    def message(self, typed: str | None, dialog_rows: int = 0) -> Message:
        """Begin a new one."""
        prompt = None if self.watch.boxed else self.console.prompt() or ""
        return Message(self.console, self.profile, prompt, typed, dialog_rows)
