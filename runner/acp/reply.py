"""One turn's session updates, as events.

Updates are matched by shape, not validated: agents send kinds and values that are newer than the SDK's schema.
"""

import codecs
import re
from typing import Any

from moorage.runner.acp.quirks import Quirks
from moorage.runner.acp.tools import LONGEST_DETAIL, Tools
from moorage.runner.acp.wording import shown
from moorage.runner.events import Text, Thought
from moorage.runner.transport import Emit


class Reply:
    def __init__(self, quirks: Quirks, emit: Emit, *, to_command: bool) -> None:
        self.tools = Tools()
        self._emit = emit
        self._knows_own_text = quirks.own_text_lacks_id and not to_command  # It answers a command itself.
        self._error_text, self._aside = re.compile(quirks.error_text, re.DOTALL), re.compile(quirks.aside)
        self._said, self._thought = _Stream(), _Stream()
        self._held = ""
        """The last chunk, while it might be an error."""

    def take(self, update: Any) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": content} if text := _text(content):
                self._chunk(text, update.get("messageId"))
            case {"sessionUpdate": "agent_thought_chunk", "content": content} if text := _text(content):
                self._release()
                self._think(text, update.get("messageId"))
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(id)}:
                if id not in self.tools:
                    self._release()
                    self._said.part()
                if event := self.tools.update(id, update):
                    self._emit(event)
            case {"sessionUpdate": "notice", "title": str(title)}:
                self._remark(f"{title} {update.get('description') or ''}")

    def finish(self, *, failed: bool, counted: bool) -> str | None:
        """The error that the reply ended in, if any. `counted` says that the model used tokens in this turn."""
        models_own = counted and not self.tools and not self._knows_own_text
        if self._held and (failed or not models_own):
            error, self._held = self._held, ""
            return shown(error.strip(), LONGEST_DETAIL)
        self._release()
        return None

    def _chunk(self, text: str, message: object) -> None:
        self._release()
        if self._aside.fullmatch(text):
            self._remark(text)
        elif (self._knows_own_text and not message) or self._error_text.fullmatch(text):
            self._held = text
        else:
            self._say(text, message)

    def _release(self) -> None:
        held, self._held = self._held, ""
        if held and self._knows_own_text:
            self._remark(held)
        elif held:
            self._say(held, None)

    def _remark(self, text: str) -> None:
        self._thought.part()
        self._think(text.strip(), None)
        self._thought.part()

    def _say(self, text: str, message: object) -> None:
        if text := self._said.add(text, message):
            self._emit(Text(text))

    def _think(self, text: str, message: object) -> None:
        if text := self._thought.add(text, message):
            self._emit(Thought(text))


class _Stream:
    """Chunks that join into one text, with a blank line between messages."""

    def __init__(self) -> None:
        # JavaScript can cut a string between the halves of a character.
        self._decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._message: object = None
        self._parted = False
        self._end = "\n\n"

    def part(self) -> None:
        self._parted = True

    def add(self, text: str, message: object) -> str:
        text = self._decoder.decode(text.encode("utf-16-le", "surrogatepass"))
        if self._parted or (message and self._message and message != self._message):
            breaks = len(self._end) - len(self._end.rstrip("\n")) + len(text) - len(text.lstrip("\n"))
            text = "\n" * (2 - breaks) + text
        self._parted, self._message, self._end = False, message or self._message, (self._end + text[-2:])[-2:]
        return text


def _text(content: Any) -> str:
    match content:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link", "name": str(name), "uri": str(uri)}:
            return f"[{name}]({uri})"
        case {"type": "image", "mimeType": str(media_type), "data": str(data)}:
            return f"![image](data:{media_type};base64,{data})"
    return ""
