"""What may be sent to a server that could have a real agent, and a shell, behind it."""

import json
import re
from typing import Any

from moorage.conformance.documents import Json, Operation, follow, objects

# None does anything in a shell or a REPL, and none asks a model to touch a file. The demo acts on the last three.
HELLO, COUNT, PAUSE, SILENCE = SENTENCES = ("Hello. Please reply with one word.", "count 5", "wait 1", "wait 3")
# To catch an agent in a turn. The longer ones are tried if the first was over too soon.
PAUSES = (PAUSE, SILENCE, SILENCE)
# Bodies that are not JSON, and hold no prompt.
BROKEN = (b"", b'{"model": ', b"\xff\xfe", b"[" * 100_000)
# Any other URL is one that a server might fetch.
PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PROMPTING = ("post-message", "createChatCompletion")
_INERT = ("post-upload", "renderMarkdown")
_PROMPT_FIELDS = ("content", "text", "name", "arguments", "url")
_NEEDS = "needs --unsafe"
RAW = f"a raw key {_NEEDS}"
# A menu with a cursor, a yes-or-no prompt, or a hint that Enter confirms.
_DIALOG = re.compile(
    r"^[\s│┃|]*[❯›>●▶→]\s*(\d+[.)]\s|yes\b|allow\b)|[(\[]y(es)?/n|\(y\)|\benter\W+to (confirm|continue|select)",
    re.IGNORECASE | re.MULTILINE,
)


def why_not_type(messages: list[Json]) -> str | None:
    """AgentAPI has one conversation, and types a message, with its Enter, into whatever is on the screen."""
    if any(each["role"] == "user" and each["content"] not in SENTENCES for each in messages):
        return f"a prompt in a conversation that somebody uses {_NEEDS}"
    if messages and _DIALOG.search(messages[-1]["content"]):
        return f"a prompt that could answer the agent's open question {_NEEDS}"
    return None


def is_raw(body: Any) -> bool:
    return isinstance(body, dict) and body.get("type") == "raw"


class Rules:
    def __init__(self, document: Json) -> None:
        self._words: dict[str, set[str]] = {}
        """Each field that the document knows, with the words that it lists for it."""
        for node in objects(document):
            for name, schema in node.get("properties", {}).items():
                if isinstance(schema := follow(document, schema), dict):
                    listed = [*schema.get("enum", ()), schema.get("const")]
                    self._words.setdefault(name, set()).update(each for each in listed if isinstance(each, str))

    def tame(self, value: Any, field: str = "") -> Any:
        """The same JSON shape, valid or not, with no text but the fixed sentences and the document's own words."""
        match value:
            case dict():
                named = {key if key in self._words else "unknown": each for key, each in value.items()}
                return {key: self.tame(each, key) for key, each in named.items()}
            case list():
                return [self.tame(each, field) for each in value]
            case str() if field == "url":
                return PIXEL
            case str() if field == "$schema":
                return "about:blank"
            case "raw" if field == "type":
                return "user"
            case str():
                listed = field not in _PROMPT_FIELDS and value in self._words.get(field, ())
                return value if listed or value in SENTENCES else HELLO
            case int() | float() if field in _PROMPT_FIELDS:
                return {"text": HELLO}  # A lax server would type a number, and `1` answers a dialog.
        return value

    def objection(self, operation: Operation, method: str, body: bytes) -> str | None:
        if method == "DELETE":
            return f"a delete {_NEEDS}" if operation.method == method else f"DELETE as a wrong method {_NEEDS}"
        if operation.method == "GET" or operation.id in _INERT:
            return None
        if operation.id not in PROMPTING:
            return f"{operation.label} {_NEEDS}"
        if body in BROKEN or body.isspace():
            return None
        try:
            value = json.loads(body)
        except ValueError:
            return f"free text in a request {_NEEDS}"
        if is_raw(value):
            return RAW
        return None if self.tame(value) == value else f"free text in a request {_NEEDS}"
