import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.documents import MAX_BYTES, MAX_FAULTS, Document
from moorage.runner.errors import SetupError

PET = {
    "type": "object",
    "required": ["kind"],
    "additionalProperties": False,
    "properties": {
        "kind": {"enum": ["cat", "dog"]},
        "name": {"type": "string", "pattern": "^[A-Z]", "description": "a name with a capital"},
        "toys": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
    },
}
PETS = {"type": "object", "additionalProperties": {"$ref": "#/$defs/pet"}, "$defs": {"pet": PET}}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("documents") / "f.yaml"

    def load(text, schema=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Document(path, schema or {})

    return load


@pytest.fixture(scope="module")
def faults(load):
    def faults(text, schema=None):
        try:
            load(text, schema).finish()
        except SetupError as error:
            return [fault.partition("f.yaml:")[2] for fault in error.args]
        return []

    return faults


CLEAN = "a:\n  kind: cat\n  toys: |\n    é\n    b\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        f"\n# note\n---\n{CLEAN}\n\n---\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved, PETS).data == {"a": {"kind": "cat", "toys": "é\nb\n"}}


def test_plain_words_stay_text(load):
    data = load("{on: no, 1: 12:30, d: 2026-01-01, z: 007, q: '1', s: !!str 2, n: -1, f: .5, t: True, x: ~}").data
    assert list(data.values()) == ["no", "12:30", "2026-01-01", "007", "1", "2", -1, 0.5, True, None]
    assert list(data)[:2] == ["on", "1"]


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later(load):
    assert load("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}").data["c"] == {"x": 3, "y": 1, "z": 2}


def test_every_fault_comes_at_once_by_line(faults):
    text = "a:\n  kind: Cat\n  nmae: x\n7:\n  name: rex\n  toys:\n    - ball\n    - 3\n  name: again\n"
    assert faults(text + "c: {kind: dog, toys: 1}", PETS) == [
        "2: a.kind: 'Cat' is not allowed; did you mean 'cat'?",
        "3: a.nmae: unknown key; did you mean 'name'?",
        "4: 7: 'kind' is missing",
        "5: 7.name: expected a name with a capital, not 'rex'",
        "8: 7.toys[1]: expected text, not 3; quote it",
        "9: the key 'name' is already on line 5",
        "10: c.toys: expected text or a list, not 1; quote it",
    ]


def test_a_caller_sees_what_is_sound_and_adds_its_own_faults(load):
    document = load("a: &a\n  kind: cat\n  toys:\n  odd: 1\nb:\n  <<: *a\n  name: 3\n", PETS)
    assert document.data["a"] == {"kind": "cat"}
    assert [document.sound(place) for place in (["a"], ["b"], ["b", "kind"], [])] == [True, False, True, False]
    document.fault(["b", "kind"], "merged")
    document.fault(["b", "absent"], "two\nlines")
    with pytest.raises(SetupError) as caught:
        document.finish()
    assert {f"{document.path}:2: b.kind: merged", rf"{document.path}:5: b.absent: two\nlines"} < {*caught.value.args}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(40))
CHAIN = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("# nothing\n", "1: the file is empty"),
        ("a:\n\tb: 1", "indent with spaces"),
        ("a:\N{NO-BREAK SPACE}1\nb: 2", "a no-break space"),
        ("```yaml\na: 1\n```", "remove the ```"),
        ("a: 1\nb: 'open\n", "from line 2"),
        ("a: 1\nb: é".encode("latin-1"), "2: not UTF-8"),
        ("a: 1\n---\nb: 2", "3: a second YAML document"),
        ("a: &a [*a]", "*a names no anchor"),
        ("a: *.go", "not valid YAML"),
        ("a: !include b", "the tag !include"),
        ("a: {{b}}", "a key must be plain text"),
        ("<<: 1", "<< takes a mapping"),
        pytest.param("[" * 100_000, "nest", id="deep"),
        ("[" * 65 + "]" * 65, "nested deeper than 64"),
        pytest.param(CHAIN, "nested deeper", id="deep by aliases"),
        pytest.param(BOMB, "aliases written out", id="alias bomb"),
        pytest.param(f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 99}]", "aliases written out", id="wide alias bomb"),
        pytest.param("#" * (MAX_BYTES + 1), "larger than 1 MiB", id="large"),
    ],
)
def test_what_cannot_be_read_names_its_cause(faults, text, fault):
    (found,) = faults(text)
    assert fault in found


def test_a_missing_file_is_a_fault(tmp_path):
    with pytest.raises(SetupError, match=r"gone\.yaml: No such file"):
        Document(tmp_path / "gone.yaml", {})


def test_the_number_of_faults_is_bounded(faults):
    assert len(faults("".join(f"k{n}: 1\n" for n in range(5000)), PETS)) == MAX_FAULTS + 1


_leaves = st.none() | st.booleans() | st.integers(-99, 99) | st.sampled_from(["cat", "", "é\n", "1", "no"])
_keys = st.sampled_from(["kind", "toys", "name", "0", "01", "+1", "1", "", "a/b~", "<<"])
_values = st.recursive(_leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_keys, inner), max_leaves=9)


@given(st.dictionaries(_keys, _values))
def test_json_reads_as_itself_and_any_shape_gives_faults_with_lines(load, faults, value):
    assert load(json.dumps(value)).data == value
    assert all(fault.startswith("1: ") for fault in faults(json.dumps(value), PETS))


@given(st.lists(st.sampled_from([*"a:-[]{},?|>'\"#!\t\n \0é", "&a ", "*a", "<<: ", ": ", "---", "%"])).map("".join))
def test_any_text_gives_only_faults_with_lines(faults, text):
    assert all(fault.partition(":")[0].isdigit() for fault in faults(text, PETS))
