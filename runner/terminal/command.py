"""The command line and environment of each launch: the user's own, plus what the profile adds."""

import shlex
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorage.runner.errors import SetupError
from moorage.runner.terminal.profile import Profile, program_name
from moorage.runner.transport import Launch, Workplace

# These describe the terminal that the server was started in, not the one that the agent gets.
_OUTER_TERMINAL = ("COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "STY", "TERMCAP")


@dataclass(frozen=True, slots=True)
class Invocation:
    command: list[str]
    environment: dict[str, str]
    private: Path
    """A folder for this process alone."""
    session: str | None
    """The id that the agent was told to use."""
    resumed: bool


class Command:
    def __init__(self, words: Sequence[str], profile: Profile, workplace: Workplace) -> None:
        self._profile, self._workplace = profile, workplace
        if not words:
            raise SetupError("No command was given.")
        name = str(Path(words[0]).absolute()) if "/" in words[0] else words[0]
        found = shutil.which(name, path=workplace.environment.get("PATH"))
        if not (found := found or shutil.which(workplace.directory / words[0] if "/" in words[0] else "")):
            raise SetupError(f"Command not found, or not executable: {words[0]}")
        names = [program_name(word) in profile.programs for word in words]
        # A wrapper might not pass flags on, so a command that does not name the agent gets none.
        self._named = any(names) or not profile.programs
        split = names.index(True) + 1 if any(names) else 1
        self._program, self._arguments = [str(Path(found).absolute()), *words[1:split]], list(words[split:])
        self._asking = self._asking_mode() if workplace.safety in ("strict", "restricted") else {}

    def invoke(self, launch: Launch) -> Invocation:
        profile = self._profile
        private = Path(tempfile.mkdtemp(prefix="agent-", dir=self._workplace.scratch))
        lasting = list(self._lasting())
        own = self._arguments if launch.first and not launch.session else lasting
        added, session = [], None
        if self._named and launch.session and profile.resume:
            added, session = [*profile.resume], launch.session
        elif self._named and profile.new_session and not self._given(own, profile.new_session.get("unless", ())):
            added, session = [*profile.new_session["add"]], str(uuid.uuid4())
        for extra in profile.arguments if self._named else ():
            if not self._given(own, extra.get("unless", ())):
                added += extra["add"]
        added += self._asking.get("arguments", ())

        def fill(text: str) -> str:
            return text.replace("{private}", str(private)).replace("{session}", session or "")

        for name, content in profile.files.items():
            (private / name).parent.mkdir(parents=True, exist_ok=True)
            (private / name).write_text(fill(content), "utf-8")
        inherited = {name: value for name, value in self._workplace.environment.items() if name not in _OUTER_TERMINAL}
        environment = {
            "COLORTERM": "truecolor",
            **{name: fill(value) for name, value in profile.environment.items()},
            **inherited,
            **self._asking.get("environment", {}),
            "TERM": "xterm-256color",
            "PWD": str(self._workplace.directory),
        }
        # Ours go last, but before a `--`, unless they open with a subcommand.
        place = own.index("--") if "--" in own else len(own)
        place = place if not added or added[0].startswith("-") else 0
        command = [*self._program, *own[:place], *map(fill, added), *own[place:]]
        return Invocation(command, environment, private, session, bool(session) and session == launch.session)

    def _lasting(self) -> Iterator[str]:
        """The user's arguments, less those that resume a session or carry a task."""
        task = self._profile.task if self._named else None
        skip, values = 0, 0.0
        for index, word in enumerate(self._arguments):
            flag, joined, _ = word.partition("=")
            if word == "--" and task is not None:
                return
            if not word.startswith("-"):
                if not skip and (values > 0 or task is None):
                    yield word
                skip, values = max(skip - 1, 0), values - 1
            elif flag in self._profile.once and (self._named or flag.startswith("--")):
                skip, values = 0 if joined else self._profile.once[flag], 0
            else:
                yield word
                skip, values = 0, 0 if joined or flag in (task or {}).get("switches", ()) else 1
                if flag in (task or {}).get("lists", ()):
                    values = len(self._arguments) - index

    def _asking_mode(self) -> dict[str, Any]:
        mode, asking = f"--safety {self._workplace.safety}", self._profile.asking
        if asking is None or (asking.get("arguments") and not self._named):
            raise SetupError(
                f"{mode} needs an agent that can be made to ask before it acts, and moorage knows no way to do that "
                f"for this command. Use another mode, or say how under `asking` in a --profile."
            )
        settings = [shlex.join(self._arguments), *map("=".join, self._workplace.environment.items())]
        for setting in settings if "conflicts" in asking else ():
            if conflict := asking["conflicts"].search(setting):
                raise SetupError(f"{mode} cannot hold beside {conflict[0].strip()}, which decides what the agent asks.")
        return dict(asking)

    @staticmethod
    def _given(arguments: Sequence[str], flags: Sequence[str]) -> bool:
        return any(word.partition("=")[0] in flags for word in arguments)
