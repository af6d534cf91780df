"""The documents themselves, and what `check` says of mistakes in them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openapi_spec_validator import validate

from moorage.runner.errors import SetupError
from moorage.server.api import Api
from moorage.server.operation import Terms
from moorage.server.schemas import follow, objects, operations
from moorage.server.spec import NAMES, OWN, Spec
from tests.serving import MOORAGE

ROOT = Path(__file__).parents[2]
MODEL = "/components/schemas/Model"
MODELS = "/paths/~1v1~1models/get"
OPTIONS = "/components/schemas/ChatCompletionRequest/properties"


def edit(folder, place, value):
    document = json.loads((OWN / "chat.json").read_text())
    *steps, last = (step.replace("~1", "/") for step in place.split("/")[1:])
    node = document
    for step in steps:
        node = node[int(step) if isinstance(node, list) else step]
    node[int(last) if isinstance(node, list) else last] = value
    (folder / "chat.json").write_text(json.dumps(document))
    return folder / "chat.json"


@pytest.mark.parametrize("name", NAMES)
def test_the_document_and_its_legacy_view_are_valid(name):
    spec = Spec(OWN / f"{name}.json")
    validate(spec.document)
    validate(spec.legacy)


def test_the_generated_types_are_fresh(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate.py", tmp_path], check=True)
    for name in NAMES:
        assert (tmp_path / f"{name}.py").read_text() == (ROOT / f"generated/{name}.py").read_text(), "tox -e generate"


@pytest.mark.parametrize(
    ("place", "value", "fault"),
    [
        (
            f"{MODELS}/operationId",
            "listModel",
            "operationId: no handler is named after 'listModel'. The nearest is listModels.",
        ),
        (f"{MODELS}/operationId", "getHealth", "another operation has the id 'getHealth'"),
        (
            f"{MODEL}/properties/id",
            {"$ref": "#/components/schemas/Modle"},
            f"nowhere in this file. The nearest is #{MODEL}.",
        ),
        (f"{MODEL}/properties/id", {"$ref": "other.json#/a"}, f"#{MODEL}/properties/id/$ref: "),
        (f"{MODEL}/required/0", "colour", f"#{MODEL}/required/0: no handler always gives the field 'colour'"),
        ("/components/schemas/ChatCompletionChunk/required/0", "usage", "gives the field 'usage'"),
        (f"{OPTIONS}/top_p/maximum", "one", f"#{OPTIONS}/top_p/maximum: "),
        (f"{OPTIONS}/top_p/maximun", 1, "maximun"),
        (f"{OPTIONS}/top_p/default", 7, f"#{OPTIONS}/top_p/default: "),
        (f"{OPTIONS}/user/pattern", "(", f"#{OPTIONS}/user"),
        ("/security/0", {"bearer": []}, "#/security/0: no scheme is named 'bearer'. The nearest is bearerAuth."),
        ("/servers/0/url", "http://a:b", "#/servers/0/url: "),
    ],
)
def test_a_mistake_is_named_by_file_and_pointer(tmp_path, place, value, fault):
    with pytest.raises(SetupError) as raised:
        Spec(edit(tmp_path, place, value))
    assert str(raised.value).startswith(f"{tmp_path}/chat.json#")
    assert fault in str(raised.value)


PLACES = [
    f"{place}/{key.replace('/', '~1')}" for place, node in objects(Spec(OWN / "chat.json").document) for key in node
]


@settings(max_examples=150)
@given(
    st.sampled_from(PLACES),
    st.sampled_from([None, True, -1, "", "x", [], ["x"], [{}], {}, {"x": 1}, {"$ref": "#/info"}]),
)
def test_no_edit_gives_a_traceback(tmp_path_factory, place, value):

    path = edit(tmp_path_factory.getbasetemp(), place, value)
    try:
        assert Api(Spec(path), None, Terms("key", 1)).spec.path == path
    except SetupError as error:
        assert all(fault.startswith(f"{path}#") for fault in error.args)


def test_check_gives_the_faults_of_both_files_at_once(tmp_path):
    edit(tmp_path, f"{MODELS}/operationId", "nothing")
    (tmp_path / "agentapi.json").write_text('{\n"a": 1,}')
    result = subprocess.run([*MOORAGE, "check", "--specs", tmp_path], capture_output=True, text=True)
    assert result.returncode == 1
    assert [line.partition(": ")[0] for line in result.stderr.splitlines()] == [
        f"{tmp_path}/agentapi.json:2:7",
        f"{tmp_path}/chat.json#{MODELS}/operationId",
    ]


def shape(document, node):
    """What a schema allows, leaving out words, our marked additions and our leniency towards null."""
    node, _ = follow(document, node)
    kept = {key: node[key] for key in node.keys() - {"description", "title", "example", "examples", "nullable"}}
    for key in ("type", "enum", "required"):
        if key in kept:
            kept[key] = set(kept[key] if isinstance(kept[key], list) else [kept[key]]) - {"null", None}
    if "properties" in kept:
        fields = kept["properties"].items()
        kept["properties"] = {name: shape(document, each) for name, each in fields if "x-moorage-addition" not in each}
    if "items" in kept:
        kept["items"] = shape(document, kept["items"])
    choices = [shape(document, each) for each in kept.pop("oneOf", ()) if each != {"type": "null"}]
    return kept | (choices[0] if len(choices) == 1 else {"oneOf": choices} if choices else {})


@pytest.mark.skipif("MOORAGE_CONTRACTS" not in os.environ, reason="MOORAGE_CONTRACTS names the owners' documents")
@pytest.mark.parametrize("name", NAMES)
def test_the_contracts_operations_and_schemas_are_kept(name):
    theirs = json.loads(Path(os.environ["MOORAGE_CONTRACTS"], f"{name}.json").read_text())
    ours = Spec(OWN / f"{name}.json").document
    kept = {place: operation for place, operation in operations(ours) if "x-moorage-addition" not in operation}
    assert kept.keys() == dict(operations(theirs)).keys()
    for place, operation in operations(theirs):
        assert kept[place]["operationId"] == operation.get("operationId", kept[place]["operationId"])
        assert kept[place]["responses"].keys() - {"403", "429", "503"} == operation["responses"].keys()
    for title, schema in theirs["components"]["schemas"].items():
        assert shape(ours, ours["components"]["schemas"][title]) == shape(theirs, schema), title
