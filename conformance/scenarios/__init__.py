"""What a schema cannot say. A scenario is a function of a target, and its docstring is its title."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moorage.conformance.findings import Check, Skip
from moorage.conformance.target import OURS_ONLY, Target


@dataclass(frozen=True, slots=True)
class Scenario:
    operation: str
    play: Callable[[Target], None]
    ours: bool = False
    """The contract does not ask for it."""

    def checks(self, target: Target) -> Iterator[Check]:
        if operation := target.known.get(self.operation):
            title = (self.play.__doc__ or self.play.__name__).partition("\n")[0].rstrip(".")
            yield Check(target.api, operation.label, "scenario", title, functools.partial(self._run, target))

    def _run(self, target: Target) -> None:
        if self.ours and not target.extended:
            raise Skip(OURS_ONLY)
        self.play(target)
