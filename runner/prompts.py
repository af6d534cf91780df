"""What a conversation gives its agent."""

import mimetypes
from dataclasses import dataclass
from typing import Literal

from moorage.runner.uploads import Uploads


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Said:
    """One message of a history."""

    role: Literal["user", "assistant"]
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, slots=True)
class Sampling:
    """Settings for agents whose model we call ourselves."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    images: tuple[Image, ...] = ()
    system: str = ""
    """The caller's instructions, if the agent has not heard them. They hold for later turns too."""
    history: tuple[Said, ...] = ()
    """Earlier messages that the agent has not heard."""
    literal: bool = False
    """A leading `/` or `!` is text, not the agent's own command."""
    sampling: Sampling = Sampling()

    def flatten(self, uploads: Uploads, *, images_sent_apart: bool = False) -> str:
        """Everything as one text, for an agent that takes neither roles nor a history. Images become files."""
        sections = []
        if self.system:
            sections.append(f"Follow these instructions from now on:\n<instructions>\n{self.system}\n</instructions>")
        if self.history:
            earlier = "\n".join(
                f"<{said.role}>\n{_with_files(said.text, said.images, uploads)}\n</{said.role}>"
                for said in self.history
            )
            sections.append(f"Our conversation so far, which needs no answer and no action:\n{earlier}")
        sections.append(_with_files(self.text, () if images_sent_apart else self.images, uploads))
        return "\n\n".join(sections)


def _with_files(text: str, images: tuple[Image, ...], uploads: Uploads) -> str:
    paths = (uploads.save(f"image{mimetypes.guess_extension(i.media_type) or ''}", i.data) for i in images)
    return "\n".join([text, *(f"Attached image: {path}" for path in paths)])
