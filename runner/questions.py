"""An open question: how it reads, and which words answer it."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime

from moorage.runner.errors import Busy, Refused
from moorage.runner.events import Decision, Option, Question

_WORDS: dict[str, Decision] = {"yes": "allow", "y": "allow", "no": "deny", "n": "deny"}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Approval:
    question: Question
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    time: str = field(default_factory=now)

    def __str__(self) -> str:
        options = (f"{number}. {option.label}" for number, option in enumerate(self.question.options, 1))
        return "\n".join(filter(None, [self.question.title, self.question.detail, *options]))

    def standing(self, answer: Decision | None) -> Decision | None:
        """A safety mode's answer, if it applies: it never settles a login or trust dialog, nor grants an "always"."""
        possible = answer == "deny" or any(option.decision == answer for option in self.question.options)
        return answer if self.question.kind == "permission" and possible else None

    def decided(self, decision: Decision | int) -> Option | Decision:
        for number, option in enumerate(self.question.options, 1):
            if decision in (number, option.decision):
                return option
        if isinstance(decision, int):
            raise Refused(f"There is no option {decision}:\n{self}")
        if decision == "allow":
            raise Refused(f"No option allows this just once. Send an option's number:\n{self}")
        return decision

    def meant_by(self, text: str) -> Option | str:
        word = text.strip().casefold()
        options = self.question.options
        names = {option.label.strip().casefold(): option for option in options}
        names |= {str(number): option for number, option in enumerate(options, 1)}
        if word in names:
            return names[word]
        if word in _WORDS and any(option.decision == _WORDS[word] for option in options):
            return self.decided(_WORDS[word])
        if self.question.kind == "input":
            return text
        if _WORDS.get(word) == "deny":
            return "deny"
        raise Busy(f"The agent waits for an answer. Send an option's number or label, or yes or no:\n{self}")
