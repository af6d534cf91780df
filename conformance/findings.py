"""What a check is, and how it can end."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field


class Fault(Exception):
    def __init__(self, expected: str, came: str, curl: str) -> None:
        super().__init__(expected, came, curl)
        self.expected, self.came, self.curl = expected, came, curl


class Skip(Exception):
    """The check does not apply to this server, or could not tell."""


class Unreachable(Exception):
    """Nothing answers at a server's address."""


class CannotStart(Exception):
    """The command line, a spec or a key is wrong."""


@dataclass(frozen=True, slots=True)
class Check:
    api: str
    operation: str
    kind: str
    title: str
    run: Callable[[], Iterable[Fault | Skip] | None]
    """Raises the fault that ends it, or yields each fault and each part that it leaves out."""

    @property
    def name(self) -> str:
        return f"{self.api} {self.operation} {self.kind}: {self.title}"


@dataclass(slots=True)
class Result:
    check: Check
    faults: list[Fault] = field(default_factory=list)
    skipped: str = ""
    left_out: list[str] = field(default_factory=list)
    seconds: float = 0


def perform(check: Check) -> Result:
    result, began = Result(check), time.monotonic()
    try:
        for finding in check.run() or ():
            if isinstance(finding, Fault):
                result.faults.append(finding)
            elif str(finding) not in result.left_out:
                result.left_out.append(str(finding))
    except Fault as fault:
        result.faults.append(fault)
    except Skip as skip:
        result.skipped = "" if result.faults else str(skip)
    result.seconds = time.monotonic() - began
    return result
