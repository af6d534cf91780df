"""What the agent's tool calls are, from updates that each hold only what changed."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from moorage.runner.acp.wording import as_json, shown
from moorage.runner.events import ToolCall

LONGEST_TITLE = 500
LONGEST_DETAIL = 4000
LONGEST_QUESTION = 100_000

_ENDINGS: Mapping[str, Literal["done", "failed"]] = {"completed": "done", "failed": "failed"}
_FIELDS = ("title", "kind", "status", "content", "rawInput")
_SHOWN_APART = ("command", "description")


class Tools:
    def __init__(self) -> None:
        self._calls: dict[str, dict[str, Any]] = {}

    def __contains__(self, id: str) -> bool:
        return id in self._calls

    def __bool__(self) -> bool:
        return bool(self._calls)

    def update(self, id: str, changes: Mapping[str, Any]) -> ToolCall | None:
        if id in self._calls and all(changes.get(name) is None for name in _FIELDS):
            return None
        call = self._calls[id] = self._merged(id, changes)
        event = ToolCall(
            shown(id, LONGEST_TITLE),
            _title(call),
            _ENDINGS.get(str(call.get("status")), "running"),
            shown(_detail(call), LONGEST_DETAIL),
        )
        if event.status != "running":  # Results can be megabytes each, and a turn can have thousands.
            self._calls[id] = {"title": event.title, "status": call["status"], "content": [_text(event.detail)]}
        return event

    def describe(self, changes: Mapping[str, Any]) -> tuple[str, str]:
        """The title and the detail of a call that is asked about."""
        call = self._merged(str(changes.get("toolCallId")), changes)
        return _title(call), shown(_detail(call), LONGEST_QUESTION)

    def _merged(self, id: str, changes: Mapping[str, Any]) -> dict[str, Any]:
        return self._calls.get(id, {}) | {name: changes[name] for name in _FIELDS if changes.get(name) is not None}


def _text(text: str) -> dict[str, Any]:
    return {"content": {"text": text}}


def _title(call: Mapping[str, Any]) -> str:
    return shown(str(call.get("title") or "A tool"), LONGEST_TITLE)


def _detail(call: Mapping[str, Any]) -> str:
    """What it does, then what it says. A title may be the model's own words, so it is never all that is shown."""
    does, says = [], []
    for content in call["content"] if isinstance(call.get("content"), list) else ():
        match content:
            case {"type": "diff", "path": str(path), "newText": str(new)}:
                does.append("\n".join([path, *_changed_lines(str(content.get("oldText") or ""), new)]))
            case {"content": {"text": str(text)}} if text:
                says.append(text)
    match call.get("rawInput", {}):
        case {"command": str(command)} as arguments:
            others = {
                name: value for name, value in arguments.items() if name not in _SHOWN_APART and value != [command]
            }
            does[:0] = [command, as_json(others)] if others else [command]
        case arguments if arguments and not does:
            does.append(as_json(arguments))
        case _ if not does and call.get("kind") == "execute" and call.get("title"):
            does.append(str(call["title"]))  # The command is nowhere else, and a title may be cut short.
    return "\n".join(does + says)


def _changed_lines(old: str, new: str) -> Iterator[str]:
    """All from the first change to the last. A finer diff can take seconds on the whole files that agents send."""
    before, after = old.splitlines(), new.splitlines()
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    pairs = enumerate(zip(before, after, strict=False))
    start = next((index for index, (a, b) in pairs if a != b), min(len(before), len(after)))
    yield from (f"-{line}" for line in before[start:])
    yield from (f"+{line}" for line in after[start:])
