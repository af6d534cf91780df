"""What is wrong with a document, each fault by its JSON pointer."""

import difflib
import importlib
import re
import types
import typing
from collections.abc import Iterable, Iterator
from typing import Any

import inflection
import jsonschema_rs
from connexion.spec import OpenAPISpecification

from moorage.server.bodies import MEDIA_TYPES, deepest
from moorage.server.resolving import handler_name, handlers, resolve
from moorage.server.schemas import Json, follow, given, objects, operations, pointer

Faults = Iterator[tuple[str, str]]


def of_form(document: Json, legacy: Json) -> Faults:
    """It is not OpenAPI. The other checks rely on there being none of these."""
    names = {f"#{place}" for place, _ in objects(document.get("components"), "/components") if place.count("/") == 3}
    for place, node in objects(document):
        try:
            follow(document, node)
        except LookupError:
            yield f"{place}/$ref", f"{node['$ref']} leads nowhere in this file.{_nearest(str(node['$ref']), names)}"
    for error in jsonschema_rs.Draft4Validator(OpenAPISpecification.openapi_schema, mask="this").iter_errors(legacy):
        cause = deepest(error)
        yield pointer(*cause.instance_path), f"{cause.message}."


def of_meaning(name: str, document: Json) -> Faults:
    """It is OpenAPI, but this server cannot keep to it."""
    yield from _of_values(document)
    yield from _of_security(document)
    models = vars(importlib.import_module(f"moorage.generated.{name}"))
    seen: set[str] = set()
    for place, operation in operations(document):
        id = operation.get("operationId", "")
        if handler_name(id) not in handlers():
            known = (inflection.camelize(handler, False) for handler in handlers())
            yield f"{place}/operationId", f"no handler is named after {id!r}.{_nearest(id, known)}"
            continue
        if id in seen:
            yield f"{place}/operationId", f"another operation has the id {id!r}."
        seen.add(id)
        body, at = follow(document, operation.get("requestBody"), f"{place}/requestBody")
        for media_type in body.get("content", {}).keys() - MEDIA_TYPES:
            yield at + pointer("content", media_type), f"bodies are read as {' or '.join(MEDIA_TYPES)} only."
        for status, response in operation["responses"].items():
            response, at = follow(document, response, place + pointer("responses", status))
            for media_type, content in response.get("content", {}).items():
                start = at + pointer("content", media_type, "schema")
                if (status, media_type) == ("200", "application/json"):
                    returned = typing.get_type_hints(resolve(id))["return"]
                    yield from _of_fields(document, content.get("schema"), start, returned)
                    continue
                for _, node in objects(content):  # Events and errors are written by the name of their schema.
                    yield from _of_fields(document, node, start, models.get(node.get("$ref", "").rpartition("/")[2]))


def _of_values(document: Json) -> Faults:
    for place, node in objects(document):
        if "pattern" in node or "default" in node:
            try:
                validator = jsonschema_rs.Draft202012Validator(node | {"components": document.get("components", {})})
            except ValueError as error:
                yield place, f"{str(error).splitlines()[0]}."
                continue
            if "default" in node and not validator.is_valid(node["default"]):
                yield f"{place}/default", "this breaks the schema that it is the default of."
    for place, operation in operations(document):
        item, _ = follow(document, {"$ref": "#" + place.rpartition("/")[0]})
        listed = (follow(document, each)[0] for each in (*item.get("parameters", ()), *operation.get("parameters", ())))
        declared = {parameter["name"] for parameter in listed if parameter["in"] == "path"}
        if declared != set(re.findall(r"\{(.*?)\}", place)):
            yield place, "its path parameters are not those in its path."


def _of_security(document: Json) -> Faults:
    schemes = document.get("components", {}).get("securitySchemes", {})
    for name, scheme in schemes.items():
        if scheme.get("scheme", "").lower() != "bearer" and scheme.get("in") != "header":
            yield pointer("components", "securitySchemes", name), "the key travels as a bearer token or in a header."
    for place, owner in (("", document), *operations(document)):
        for index, requirement in enumerate(owner.get("security", ())):
            for name in requirement.keys() - schemes.keys():
                yield place + pointer("security", index), f"no scheme is named {name!r}.{_nearest(name, schemes)}"


def _of_fields(document: Json, node: Any, place: str, hint: Any) -> Faults:
    """Compare what a response requires with the type that its handler gives."""
    schema, place = follow(document, node, place)
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        for member in typing.get_args(hint):
            yield from _of_fields(document, schema, place, member)
    elif typing.get_origin(hint) is list:
        yield from _of_fields(document, schema.get("items"), f"{place}/items", typing.get_args(hint)[0])
    elif typing.is_typeddict(hint):
        properties = schema.get("properties", {})
        for index, name in enumerate(schema.get("required", ())):
            if name not in hint.__required_keys__ and not given(follow(document, properties.get(name))[0]):
                advice = "Give it a const or a default, or make it optional."
                yield place + pointer("required", index), f"no handler always gives the field {name!r}. {advice}"
        if schema.get("additionalProperties") is False:
            for name in sorted(hint.__required_keys__ - properties.keys()):
                yield f"{place}/properties", f"the handler gives the field {name!r}, which this forbids."
        for name, inner in typing.get_type_hints(hint).items():
            yield from _of_fields(document, properties.get(name), place + pointer("properties", name), inner)


def _nearest(word: str, choices: Iterable[str]) -> str:
    return "".join(f" The nearest is {match}." for match in difflib.get_close_matches(word, list(choices), 1, 0.3))
