"""Walking the JSON Schemas of a document."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote

Json: TypeAlias = dict[str, Any]
Fill: TypeAlias = Callable[[Any], None]

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_DATA = ("const", "default", "enum", "example", "examples")
_NAMES = ("properties", "schemas", "responses", "headers")


def pointer(*steps: object) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def objects(node: Any, place: str = "", *, of_names: bool = False) -> Iterator[tuple[str, Json]]:
    """Every object whose keys are keywords, with its pointer. A property may well be named `const` or `$ref`."""
    if isinstance(node, list):
        for index, child in enumerate(node):
            yield from objects(child, place + pointer(index))
    elif isinstance(node, dict):
        if not of_names:
            yield place, node
        for key, child in list(node.items()):
            if of_names or key not in _DATA:
                yield from objects(child, place + pointer(key), of_names=not of_names and key in _NAMES)


def follow(document: Json, node: Any, place: str = "") -> tuple[Json, str]:
    """A node with its `$ref` resolved, and its pointer. Raises LookupError for one that leads nowhere."""
    seen = set()
    while isinstance(node, dict) and "$ref" in node:
        reference = node["$ref"]
        if not isinstance(reference, str) or not reference.startswith("#/") or reference in seen:
            raise LookupError(reference)
        seen.add(reference)
        place, target = unquote(reference[1:]), document
        try:
            for step in place.split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
            node = target | {key: value for key, value in node.items() if key != "$ref"}
        except (LookupError, TypeError, ValueError):
            raise LookupError(reference) from None
    return node if isinstance(node, dict) else {}, place


def operations(document: Json) -> Iterator[tuple[str, Json]]:
    for path, item in document.get("paths", {}).items():
        yield from ((pointer("paths", path, method), item[method]) for method in METHODS if method in item)


def given(schema: Json) -> list[Any]:
    """The value that the spec itself gives a required field of a response, if any."""
    if "const" in schema:
        return [schema["const"]]
    if len(schema.get("enum", ())) == 1:
        return list(schema["enum"])
    return [schema["default"]] if "default" in schema else []


def filler(document: Json, node: Any, *, request: bool, within: frozenset[str] = frozenset()) -> Fill | None:
    """Completes a value in place: a request with defaults, a response with constants. None if there are none."""
    schema, place = follow(document, node)
    if place in within:
        return None
    within |= {place} - {""}
    fixed, inner = {}, {}
    missing: Json = {}
    for name, child in schema.get("properties", {}).items():
        field, _ = follow(document, child)
        if request:
            missing |= {name: field["default"]} if "default" in field else {}
        elif "const" in field:
            fixed[name] = field["const"]
        elif name in schema.get("required", ()) and given(field):
            (missing[name],) = given(field)
        if fill_child := filler(document, child, request=request, within=within):
            inner[name] = fill_child
    choices = [choice for choice in schema.get("oneOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        return filler(document, choices[0], request=request, within=within)
    fill_item = filler(document, schema["items"], request=request, within=within) if "items" in schema else None

    def fill(value: Any) -> None:
        if isinstance(value, dict):
            value.update(fixed)
            for name, default in missing.items():
                if value.get(name) is None:
                    value[name] = default
            for name, fill_child in inner.items():
                fill_child(value.get(name))
        elif fill_item and isinstance(value, list):
            for item in value:
                fill_item(item)

    return fill if fixed or missing or inner or fill_item else None
