"""An OpenAPI 3.1 document as 3.0, which Connexion and older generators need."""

import contextlib
import copy

from moorage.server.schemas import Json, follow, objects

_UNKNOWN = (
    *("contentEncoding", "contentMediaType", "contentSchema", "prefixItems", "patternProperties", "propertyNames"),
    *("if", "then", "else", "contains", "minContains", "maxContains", "dependentRequired", "dependentSchemas"),
    *("unevaluatedItems", "unevaluatedProperties", "$comment", "$defs", "jsonSchemaDialect", "webhooks"),
)


def legacy_view(document: Json) -> Json:
    view = copy.deepcopy(document)
    view["openapi"] = "3.0.3"
    for _, node in objects(view):
        _lower(node, document)
    if isinstance(info := view.get("info"), dict) and "summary" in info:
        info["x-summary"] = info.pop("summary")
    return view


def _lower(node: Json, document: Json) -> None:
    for keyword in node.keys() & _UNKNOWN:
        node[f"x-{keyword}"] = node.pop(keyword)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if isinstance(node.get("examples"), list):
        node["example"] = next(iter(node.pop("examples")), None)
    if node.get("required") == []:
        del node["required"]
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if type(node.get(exclusive)) in (int, float):
            node[bound], node[exclusive] = node[exclusive], True
    for choice in ("oneOf", "anyOf"):
        if isinstance(node.get(choice), list) and {"type": "null"} in node[choice]:
            node[choice].remove({"type": "null"})
            node["nullable"] = True
            with contextlib.suppress(LookupError, TypeError):  # In 3.0, `nullable` counts only beside a type.
                first = node[choice][0] = copy.deepcopy(follow(document, node[choice][0])[0])
                first["nullable"] = True
                first["enum"] = [*first["enum"], None]
    if isinstance(types := node.get("type"), list):
        del node["type"]
        kinds = [{"type": kind} | ({"nullable": True} if "null" in types else {}) for kind in types if kind != "null"]
        node |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
