"""What an agent has heard, or must be told when it starts again."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from moorage.runner.prompts import Said

_WHITESPACE = b" \t\n\r\v\f"


def digest(*parts: str | bytes) -> bytes:
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8))
        hashed.update(data)
    return hashed.digest()


def gist(text: str) -> bytes:
    """A text without its whitespace, which clients trim and rewrap."""
    return text.encode().translate(None, _WHITESPACE) if text.isascii() else "".join(text.split()).encode()


def marks(history: Iterable[Said]) -> list[bytes]:
    """Equal for messages that differ only in whitespace."""
    return [digest(said.role, gist(said.text), *(image.data for image in said.images)) for said in history]


@dataclass(slots=True)
class Context:
    model: str
    system: str = ""
    history: list[Said] = field(default_factory=list)
    """The turns that did not fail."""
    session: str | None = None
    spoiled: bool = False
    """The agent has heard a chat turn that failed, which the next chat request must not build on."""
    pending: bytes | None = None
    """The fingerprint of the turn under way; after a restart, of the one that was cut off."""
