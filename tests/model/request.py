"""What a client asked, in terms that hold for every dialect."""

import time
from dataclasses import dataclass
from functools import cached_property

import orjson


@dataclass(frozen=True)
class Message:
    role: str
    """`system`, `user`, `assistant`, or `tool` for a tool's result."""
    parts: tuple[str, ...]
    """Only the texts: calls, thoughts and images are in `Request.body`."""

    @property
    def text(self):
        return "\n".join(self.parts)


def texts(content):
    """The texts of a string or of a list of parts, which all four dialects shape alike."""
    if isinstance(content, str):
        return (content,)
    return tuple(part["text"] for part in content or () if "text" in part and not part.get("thought"))


class Request:
    """Times are those of `time.monotonic`. Header names are in lower case."""

    def __init__(self, dialect, path, headers, raw):
        self._dialect = dialect
        self.dialect, self.path, self.headers, self.raw = dialect.NAME, path, headers, raw
        self.received = time.monotonic()
        self.finished = None
        """When the last byte left, or the client did."""
        self.hung_up = False

    def __repr__(self):
        return f"<{self.dialect} request {self.text[:200]!r}>"

    @cached_property
    def body(self):
        return orjson.loads(self.raw)

    @property
    def streamed(self):
        return bool(self.body.get("stream")) or ":streamGenerateContent" in self.path

    @property
    def model(self):
        return self.body.get("model") or self.path.rpartition("/")[2].partition(":")[0]

    @cached_property
    def _everything(self):
        return list(self._dialect.messages(self.body))

    @property
    def system(self):
        return "\n".join(message.text for message in self._everything if message.role == "system")

    @property
    def messages(self):
        return [message for message in self._everything if message.role != "system"]

    @property
    def parts(self):
        """The texts of the last user message. Agents put reminders of their own beside the prompt."""
        return next((message.parts for message in reversed(self.messages) if message.role == "user"), ())

    @property
    def text(self):
        return "\n".join(self.parts)

    @property
    def results(self):
        return [message.text for message in self.messages if message.role == "tool"]

    @property
    def tools(self):
        """Their names."""
        return self._dialect.tools(self.body)
