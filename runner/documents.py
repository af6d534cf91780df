"""A YAML file that a user wrote, checked against a JSON Schema, with every fault at once as `file:line: message`."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import jsonschema_rs

from moorage.runner import outline
from moorage.runner.errors import SetupError

MAX_BYTES = 1 << 20
MAX_FAULTS = 100

Place: TypeAlias = Sequence[str | int]
"""The keys and indexes that lead to a value."""

_TYPES = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}


class Document:
    """Make one, add faults of your own to those that the schema found, then call `finish`.

    The constructor raises only if the file cannot be read at all. A key with no value counts as absent, unless the
    schema allows null there. Where a value misses a `pattern`, the `description` beside it says what was expected.
    """

    def __init__(self, path: Path, schema: dict[str, Any]) -> None:
        self.path = path
        self._schema = schema
        self._faults: dict[tuple[int, str], None] = {}
        self._unsound: set[tuple[str | int, ...]] = set()
        self._root = self._read()
        self.data: Any = self._root.value
        self._validate()

    def sound(self, place: Place = ()) -> bool:
        """Whether the value there, and all that is in it, has the shape that the schema promises.

        Unknown keys are taken out of `data`, so they leave the rest sound.
        """
        return tuple(place) not in self._unsound

    def fault(self, place: Place, message: str) -> None:
        """Note a fault, on the line of `place` or of as much of it as the file has."""
        line, node = self._root.line, self._root
        for step in place:
            if step not in node.children:
                break
            line, node = node.children[step]
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
        self._note(line, f"{name}: {message}" if name else message)

    def finish(self) -> None:
        """Raise `SetupError` with the faults, in the order of their lines, if there are any."""
        lines = [f"{self.path}:{line}: {message}" for line, message in sorted(self._faults, key=lambda f: f[0])]
        if len(lines) > MAX_FAULTS:
            lines[MAX_FAULTS:] = [f"{self.path}: only the first {MAX_FAULTS} faults are shown"]
        if lines:
            raise SetupError(*lines)

    def _note(self, line: int, message: str) -> None:
        self._faults[line, "".join(c if c.isprintable() else repr(c)[1:-1] for c in message[:1000])] = None

    def _read(self) -> outline.Node:
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise SetupError(f"{self.path}: larger than {MAX_BYTES >> 20} MiB")
            root = outline.read(data, self._note)
        except OSError as error:
            raise SetupError(f"{self.path}: {error.strerror}") from None
        except outline.Unreadable as error:
            raise SetupError(f"{self.path}:{error.line}: {error.message}") from None
        if root.value is None:
            raise SetupError(f"{self.path}:1: the file is empty")
        return root

    def _validate(self) -> None:
        validator = jsonschema_rs.Draft202012Validator(self._schema)
        errors = list(_causes(validator.iter_errors(self.data)))
        nulls = (self._place(error) for error in errors if error.instance is None)
        if empty := [place for place in nulls if isinstance(place[-1], str)]:
            for *parent, key in empty:
                _at(self.data, parent).pop(key, None)
            errors = list(_causes(validator.iter_errors(self.data)))
        unknown = []
        for error in errors:
            if len(self._faults) > MAX_FAULTS:
                self.finish()
            place = self._place(error)
            if error.kind.name == "additionalProperties":
                keys = _at(self._schema, error.schema_path[:-1]).get("properties", ())
                for key in error.kind.as_dict()["unexpected"][: MAX_FAULTS + 1]:
                    self.fault([*place, key], f"unknown key{suggestion(key, keys)}")
                    unknown.append((_at(self.data, place), key))
            else:
                self._unsound.update(tuple(place[:length]) for length in range(len(place) + 1))
                self.fault(place, self._explain(error))
        for mapping, key in unknown:
            mapping.pop(key, None)

    def _place(self, error: jsonschema_rs.ValidationError) -> list[str | int]:
        places = list(_readings(self.data, error.instance_path))
        return places[0] if len(places) == 1 else next(p for p in places if _at(self.data, p) == error.instance)

    def _explain(self, error: jsonschema_rs.ValidationError) -> str:
        details, found = error.kind.as_dict(), _shown(error.instance)
        match error.kind.name:
            case "required":
                return f"{details['property']!r} is missing"
            case "enum":
                return f"{found} is not allowed{suggestion(str(error.instance), map(str, details['options']))}"
            case "pattern" if wanted := _at(self._schema, error.schema_path[:-1]).get("description"):
                return f"expected {wanted}, not {found}"
        if types := _wanted_types(error):
            quotable = "string" in types and isinstance(error.instance, int | float)
            return f"expected {' or '.join(_TYPES[t] for t in types)}, not {found}{'; quote it' if quotable else ''}"
        return error.message


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a wrong `word`: the nearest choice, or else all of them."""
    by_spelling = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word[:100].lower(), by_spelling, n=1):
        return f"; did you mean {by_spelling[near[0]]!r}?"
    return f"; choose from {', '.join(by_spelling.values())}" if by_spelling else ""


def _causes(errors: Iterable[jsonschema_rs.ValidationError]) -> Iterator[jsonschema_rs.ValidationError]:
    """Of a value that fits no alternative, the faults under the nearest alternative of its own type."""
    for error in errors:
        depth = len(error.instance_path)
        fitting = [
            branch
            for branch in error.kind.as_dict().get("context", ())
            if branch and not any(_wanted_types(cause) and len(cause.instance_path) == depth for cause in branch)
        ]
        yield from _causes(min(fitting, key=len)) if fitting else [error]


def _readings(value: Any, path: Place) -> Iterator[list[str | int]]:
    """The places that the validator's path may mean: it drops empty keys, and turns keys of digits into numbers."""
    if not path:
        yield []
    keys: list[str | int] = []
    if path and isinstance(value, list) and isinstance(path[0], int):
        keys = [path[0]] * (path[0] < len(value))
    elif path and isinstance(value, dict) and isinstance(path[0], int):
        keys = [key for key in value if key and key.lstrip("+0") == str(path[0]).lstrip("0")]
    elif path and isinstance(value, dict) and path[0] in value:
        keys = [path[0]]
    for key in keys:
        yield from ([key, *rest] for rest in _readings(value[key], path[1:]))
    if isinstance(value, dict) and "" in value:
        yield from (["", *rest] for rest in _readings(value[""], path))


def _wanted_types(error: jsonschema_rs.ValidationError) -> list[str]:
    details = error.kind.as_dict()
    branches = details.get("context", ())
    if error.kind.name == "type":
        return list(details["types"])
    wanted = [[t for e in b if e.instance_path == error.instance_path for t in _wanted_types(e)] for b in branches]
    return list(dict.fromkeys(t for types in wanted for t in types)) if all(wanted) else []


def _shown(value: object) -> str:
    match value:
        case dict():
            return "a mapping"
        case list():
            return "a list"
        case None:
            return "nothing"
        case bool():
            return str(value).lower()
    return repr(value[:60] if isinstance(value, str) else value)


def _at(value: Any, place: Place) -> Any:
    for step in place:
        value = value[step]
    return value
