"""A prompt as ACP's content blocks."""

import base64
import re

from acp import schema

from moorage.runner.acp.session import OpenSession
from moorage.runner.prompts import Prompt
from moorage.runner.uploads import Uploads

# Agents trim white space before they look for a command, but not a zero-width space. The line break keeps that out
# of the first word, which may be a path.
DISARM = "\u200b\n"
_FIRST_CHARACTER = re.compile(r"[^\s\ufeff]")


def request(prompt: Prompt, session: OpenSession, uploads: Uploads) -> tuple[schema.PromptRequest, bool]:
    """The request, and whether the agent may take it for a command."""
    text = prompt.flatten(uploads, images_sent_apart=session.takes_images)
    first = _FIRST_CHARACTER.search(text)
    command = bool(first and first[0] in session.quirks.command_marks)
    if command and prompt.literal:
        text, command = DISARM + text, False
    images = prompt.images if session.takes_images else ()
    words = [schema.TextContentBlock(text=text)] if text or not images else []
    pictures = [
        schema.ImageContentBlock(data=base64.b64encode(i.data).decode(), mime_type=i.media_type) for i in images
    ]
    return schema.PromptRequest(session_id=session.id, prompt=[*words, *pictures]), command
