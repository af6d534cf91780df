"""How agents differ where the protocol leaves them room. The facts are in quirks.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources

import yaml

from moorage.runner.transport import Workplace

_NOTHING = "(?!)"


@dataclass(frozen=True, slots=True)
class Quirks:
    """The defaults are for an agent that we do not know. A pattern must match a whole text."""

    command_marks: str = "/!$"
    """A prompt that starts with one of these may be taken for a command."""
    cumulative_usage: bool = False
    """It reports the tokens of the whole process, not of the turn."""
    error_text: str = _NOTHING
    """The pattern of a chunk in which it words an error, although a model could say the same."""
    own_text_lacks_id: bool = False
    """A chunk with no message id is not the model's: it is an error if it ends the turn, and else an aside."""
    aside: str = _NOTHING
    """The pattern of a chunk that is about the agent's own state."""
    asking: Mapping[str, str] = field(default_factory=lambda: {"mode": "ask"})
    """The session settings under which it asks before it acts. `ask` is the protocol's own example of a mode."""
    never_asks: str = _NOTHING
    """The pattern of an argument, or a `NAME=value` variable, that overrules those settings."""
    only_when_denied: Mapping[str, str] = field(default_factory=dict)
    """Variables that make it ask, but are safe only if every question is denied."""


KNOWN: Mapping[str, Quirks] = {
    name: Quirks(**fields)
    for name, fields in yaml.safe_load(resources.files(__package__).joinpath("quirks.yaml").read_bytes()).items()
}


def environment(workplace: Workplace) -> Mapping[str, str]:
    """An agent names itself only once it runs, so each gets the variables of all. Each reads only its own."""
    if workplace.safety != "restricted":
        return workplace.environment
    return {**workplace.environment, **{k: v for quirks in KNOWN.values() for k, v in quirks.only_when_denied.items()}}
