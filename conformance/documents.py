"""The OpenAPI documents that a server is held to."""

import importlib.resources
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorage.conformance.findings import CannotStart

Json = dict[str, Any]
MARK = "x-moorage-addition"
OWN = Path(str(importlib.resources.files("moorage.specs")))
_METHODS = ("get", "post", "put", "patch", "delete")


@dataclass(frozen=True, slots=True)
class Operation:
    id: str
    method: str
    path: str
    keyed: bool
    headers: frozenset[str]
    """Those that it takes, in lower case."""
    statuses: frozenset[str]

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"


def load(api: str, folder: Path | None = None) -> Json:
    """As for the server, a folder may hold only one of the two documents."""
    paths = {path.name.lower(): path for path in folder.glob("*")} if folder else {}
    if folder and not paths.keys() & {"agentapi.json", "chat.json"}:
        raise CannotStart(f"{folder}: no agentapi.json or chat.json is there.")
    path = paths.get(f"{api}.json", OWN / f"{api}.json")
    try:
        document: Json = json.loads(path.read_text("utf-8-sig"))
        operations(document)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise CannotStart(f"{path} cannot be read ({error}). See `moorage check --specs {folder}`.") from error
    return document


def operations(document: Json) -> dict[str, Operation]:
    found = {}
    for path, item in document["paths"].items():
        for method in filter(item.__contains__, _METHODS):
            node = item[method]
            parameters = [follow(document, each) for each in (*item.get("parameters", ()), *node.get("parameters", ()))]
            security = node.get("security", document.get("security"))
            found[node["operationId"]] = Operation(
                node["operationId"],
                method.upper(),
                path,
                keyed=bool(security) and {} not in security,
                headers=frozenset(each["name"].lower() for each in parameters if each["in"] == "header"),
                statuses=frozenset(node["responses"]),
            )
    return found


def follow(document: Json, node: Any) -> Any:
    if not (isinstance(node, dict) and isinstance(node.get("$ref"), str)):
        return node
    target = document
    for step in node["$ref"].split("/")[1:]:
        target = target[step.replace("~1", "/").replace("~0", "~")]
    return target


def objects(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects(child)


def claims_additions(served: Any) -> bool:
    return any(MARK in node for node in objects(served))


def contract(document: Json) -> Json:
    """The document without what is marked as an addition.

    Named schemas stay. Most are then unused, and that of a chunk only spells out what the contract calls by name.
    """

    def added(node: Any) -> bool:
        if isinstance(node, dict) and node.get("$ref", "").startswith("#/components/schemas/"):
            return MARK in node
        return isinstance(node, dict) and MARK in follow(document, node)

    def strip(node: Any) -> Any:
        if isinstance(node, list):
            return [strip(each) for each in node if not added(each)]
        if not isinstance(node, dict):
            return node
        kept = {key: strip(value) for key, value in node.items() if not added(value)}
        return {key: value for key, value in kept.items() if (key, value) != ("content", {})}

    view: Json = strip(document)
    view["paths"] = {path: item for path, item in view["paths"].items() if item.keys() & _METHODS}
    view["components"]["schemas"] = {name: strip(each) for name, each in document["components"]["schemas"].items()}
    return view if view["components"].get("securitySchemes") else keyless(view)


def keyless(document: Json) -> Json:
    """The document as it holds for a server that has no key."""
    paths = {
        path: {key: node | {"security": []} if key in _METHODS else node for key, node in item.items()}
        for path, item in document["paths"].items()
    }
    return document | {"security": [], "paths": paths}
