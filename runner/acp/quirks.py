"""How agents differ where the protocol leaves them room. The facts are in quirks.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources

import yaml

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
