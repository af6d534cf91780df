"""What the runner refuses, and why. Each message is written for the user who will read it."""


class SetupError(Exception):
    """The server cannot start as it was asked to. Each argument is one fault, on one line."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class RunnerError(Exception):
    """A request that was not carried out."""


class Refused(RunnerError):
    """The input cannot be given to this agent, now or later."""


class NotFound(RunnerError):
    """No conversation or question has that name."""


class Busy(RunnerError):
    """The conversation is in a turn, or waits for the answer to a question."""


class Repeated(RunnerError):
    """An automatic retry would run work a second time."""


class Full(RunnerError):
    """A limit on agents or subscribers is reached; it may pass."""


class NotReady(RunnerError):
    """The agent has not started, or shows a dialog that only a person may answer."""


class StorageError(RunnerError):
    """What the request would store could not be written."""


class TurnFailed(RunnerError):
    """The agent had the prompt and did not finish, so sending it again may repeat work."""
