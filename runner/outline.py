"""YAML as JSON values that remember their lines.

The values are built from libyaml's events, not by PyYAML's loader, which has no limits, lets a repeated key win
silently, and follows YAML 1.1, where `no` and `on` are booleans and `12:30` is a number.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 64
MAX_WEIGHT = 8 << 20
"""With every alias written out: the characters of all texts, and `_OVERHEAD` for each value."""
_OVERHEAD = 32

_SCALARS: list[tuple[re.Pattern[str], Callable[[str], Any]]] = [
    (re.compile(r"|~|null|Null|NULL"), lambda _: None),
    (re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text[0] in "tT"),
    # Digits that a number would lose, as in 007 or a long id, stay text.
    (re.compile(r"[-+]?(0|[1-9][0-9]{0,17})"), int),
    (re.compile(r"[-+]?(([0-9]{1,18}\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?|[0-9]{1,18}[eE][-+]?[0-9]{1,2})"), float),
]
_SLIPS = [
    (rb"^ *\t", "indent with spaces, not tabs"),
    (rb"\xc2\xa0", "a no-break space is near; type a plain one"),
    (rb"^```", "remove the ``` lines around the YAML"),
]


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


@dataclass(slots=True)
class Node:
    value: Any
    line: int
    children: dict[str | int, tuple[int, "Node"]] = field(default_factory=dict)
    """Each with the line of its key."""
    weight: int = _OVERHEAD
    height: int = 0


def read(data: bytes, report: Callable[[int, str], None]) -> Node:
    """Faults that leave the rest readable go to `report`; the others raise `Unreadable`."""
    try:
        return _Reader(yaml.parse(data, yaml.CSafeLoader), report).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        near = b"\n".join(data.splitlines()[max(line - 2, 0) : line + 1])
        advice = next((f"; {words}" for sign, words in _SLIPS if re.search(sign, near, re.MULTILINE)), "")
        raise Unreadable(line, f"not valid YAML: {error.problem}{context}{advice}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise Unreadable(line, f"not UTF-8 text ({error.reason}); save the file as UTF-8") from None


class _Reader:
    def __init__(self, events: Iterator[Any], report: Callable[[int, str], None]) -> None:
        self._events, self._report = events, report
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        root = Node(None, 1)
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if root.value is None:
                    root = node
                elif node.value is not None:
                    raise Unreadable(node.line, "a second YAML document starts here; a file holds one")
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(line, f"*{event.anchor} names no anchor above it; quote a text that starts with *")
            node = self._anchors[event.anchor]
        else:
            if event.tag not in (None, "tag:yaml.org,2002:str"):
                self._report(line, f"the tag {event.tag} is not supported; quote a text that starts with !")
            if isinstance(event, yaml.ScalarEvent):
                node = Node(_scalar(event), line, weight=_OVERHEAD + len(event.value))
            elif depth == MAX_DEPTH:
                raise Unreadable(line, f"nested deeper than {MAX_DEPTH} levels")
            elif isinstance(event, yaml.SequenceStartEvent):
                node = self._sequence(Node([], line), depth + 1)
            else:
                node = self._mapping(Node({}, line), depth + 1)
            if event.anchor:
                self._anchors[event.anchor] = node
        if depth + node.height > MAX_DEPTH:
            raise Unreadable(line, f"nested deeper than {MAX_DEPTH} levels")
        return node

    def _child(self, parent: Node, event: Any, depth: int) -> Node:
        child = self._node(event, depth)
        parent.weight += child.weight
        parent.height = max(parent.height, child.height + 1)
        if parent.weight > MAX_WEIGHT:
            message = f"with its aliases written out, the file would hold over {MAX_WEIGHT >> 20} MiB"
            raise Unreadable(event.start_mark.line + 1, message)
        return child

    def _sequence(self, node: Node, depth: int) -> Node:
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            child = self._child(node, event, depth)
            node.children[len(node.value)] = (event.start_mark.line + 1, child)
            node.value.append(child.value)
        return node

    def _mapping(self, node: Node, depth: int) -> Node:
        own: dict[str, int] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = self._child(node, event, depth).line
            if not isinstance(event, yaml.ScalarEvent):
                raise Unreadable(line, "a key must be plain text; quote a text that starts with { or [")
            key, child = event.value, self._child(node, next(self._events), depth)
            if key == "<<" and not event.style:
                for source in [item for _, item in child.children.values()] if type(child.value) is list else [child]:
                    if type(source.value) is not dict:
                        raise Unreadable(line, "<< takes a mapping or a list of mappings")
                    for name, entry in source.children.items():
                        node.children.setdefault(name, entry)
            elif key in own:
                self._report(line, f"the key {key!r} is already on line {own[key]}")
            else:
                own[key], node.children[key] = line, (line, child)
        node.value.update((key, child.value) for key, (_, child) in node.children.items())
        return node


def _scalar(event: yaml.ScalarEvent) -> Any:
    if not event.style and not event.tag:
        for pattern, convert in _SCALARS:
            if pattern.fullmatch(event.value):
                return convert(event.value)
    return event.value
