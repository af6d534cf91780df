"""Reading a team file: every fault at once, and nothing started."""

import contextlib
import copy
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage.runner.errors import SetupError
from moorage.runner.team.agent import TeamAgent
from moorage.runner.team.file import read_team
from tests.driving import workplace
from tests.team.teams import tools, write

ENV = {"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k", "PATH": "/bin:/usr/bin"}
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))

FAULTY = """\
agents:
  root:
    model: smrt
    instrution: Help.
    sub_agents: [helpr]
    toolsets:
      - type: filesytem
      - type: shell
        env: {TOKEN: $UNSET}
        path: x
      - {type: think, tools: [thnk]}
  helper:
    model: smart
    max_iterations: many
    fallback: {cooldown: soon, models: [opnai/gpt-4o]}
models:
  smart: {provider: mistral, model: m}
permissions:
  deny: ["git push", "shell:command=rm *"]
"""


@pytest.fixture
def faults(tmp_path):
    def faults(path, only=None):
        with pytest.raises(SetupError) as caught:
            TeamAgent(path, workplace(tmp_path, environment=ENV), only=only)
        return [fault.removeprefix(f"{path}:") for fault in caught.value.args]

    return faults


@pytest.mark.parametrize("saved", [FAULTY, "\ufeff" + FAULTY.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_every_fault_comes_at_once(tmp_path, faults, saved):
    (path := tmp_path / "team.yaml").write_bytes(saved.encode())
    assert faults(path) == [
        "3: agents.root.model: 'smrt' is neither PROVIDER/MODEL nor a key of 'models'; did you mean 'smart'?",
        "4: agents.root.instrution: unknown key; did you mean 'instruction'?",
        "5: agents.root.sub_agents[0]: 'helpr' is not defined; did you mean 'helper'?",
        "7: agents.root.toolsets[0].type: unknown type 'filesytem'; did you mean 'filesystem'?",
        "9: agents.root.toolsets[1].env.TOKEN: the variable UNSET is not set",
        "10: agents.root.toolsets[1].path: a toolset of type 'shell' has no such option",
        "11: agents.root.toolsets[2].tools[0]: unknown tool 'thnk'; did you mean 'think'?",
        "14: agents.helper.max_iterations: expected a whole number, not 'many'",
        "15: agents.helper.fallback.cooldown: 'soon' is not a duration; write a number and a unit, as in 500ms, 30s, "
        "5m or 1h30m",
        "15: agents.helper.fallback.models[0]: unknown provider 'opnai'; did you mean 'openai'?",
        "17: models.smart: the variable MISTRAL_API_KEY is not set",
        "19: permissions.deny[0]: 'git push' is not a rule; write TOOL or TOOL:argument=GLOB, as in shell:cmd=ls *",
        "19: permissions.deny[1]: shell has no argument 'command'; did you mean 'cmd'?",
    ]


def own(**fields):
    return {"model": "m", "top": {"models": {"m": {"provider": "openai", "model": "x", **fields}}}}


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ({"hooks": {"session_start": []}}, "does not support 'hooks'"),
        ({"top": {"rag": {"docs": {}}}}, "does not support 'rag'"),
        (own(routing=[{}]), "does not support 'routing'"),
        ({"toolsets": tools("openapi", url="x")}, "does not support toolsets of type 'openapi'"),
        ({"sub_agents": ["catalog/pirate"]}, "agents from a registry"),
        ({"commands": {"lint": "${shell({cmd: 'x'})}"}}, "calling a tool from a command"),
        ({"safety": "autonomous"}, "--safety autonomous"),
        ({"model": ""}, "'model' is missing"),
        (own(provider=""), "unknown provider ''"),
        (own(base_url="localhost:1"), "is not an http"),
        (own(token_key="sk-a-real-key"), "bare name of a variable"),
        (own(model="claude", max_tokens=9, thinking_budget=1024), "must be below it"),
        ({"instruction_file": "../x.md"}, "outside the team file's folder"),
        ({"structured_output": {"name": "a", "schema": {"type": "thing"}}}, "not a valid JSON Schema"),
        ({"toolsets": tools("mcp")}, "exactly one of"),
        ({"toolsets": tools("mcp", ref="github")}, "nor a key of 'mcps'"),
        ({"toolsets": tools("mcp", command="no-such-program", version="1")}, "'no-such-program' was not found"),
        ({"toolsets": tools("mcp", remote={"url": "http://a", "headers": {"K": "${env.T}"}})}, "T is not set"),
        ({"toolsets": tools("script", shell={"t": {"cmd": "echo $nmae", "args": {"name": {}}}})}, "mean 'name'?"),
        (own(provider_opts={"role_arn": "a"}), "does not support 'role_arn'"),
        ({"instruction_file": "empty.md"}, "it is empty"),
        ({"top": {"permissions": {"deny": ["write_files"]}}}, "did you mean 'write_file'?"),
        ({"top": {"permissions": {"deny": ["fetch:url=*", "delete_file", "read_file:paths=a"]}}}, "mean 'urls'?"),
        ({"harness": {"command": ["sh"], "acp": True}, "toolsets": tools("think")}, "runs with its own tools"),
        ({"harness": {"type": "pi"}}, "does not support the type 'pi'"),
        ({"harness": {"command": ["sh"]}}, "sh has no profile"),
        ({"harness": {"command": ["no-such-program"], "acp": True}}, "was not found"),
    ],
)
def test_one_fault_is_named_once(tmp_path, faults, file, fault):
    (tmp_path / "empty.md").write_text("\n")
    (found,) = faults(write(tmp_path, **file))
    assert fault in found
    assert "sk-a" not in found


def test_the_default_agent_comes_first_and_one_can_be_served_alone(tmp_path, faults):
    path, place = tmp_path / "team.yaml", workplace(tmp_path, environment=ENV)
    path.write_text("agents: {a: {model: openai/x}, root: {model: openai/x}}")
    assert TeamAgent(path, place).models == ("root", "a")
    path.write_text("agents: {first: {model: openai/x}, keyless: {model: xai/x}}")
    assert TeamAgent(path, place, only="first").models == ("first",)
    assert "did you mean 'first'?" in faults(path, only="frist")[0]


def test_auto_with_nothing_to_pick_names_the_keys(tmp_path):
    with pytest.raises(SetupError, match="ANTHROPIC_API_KEY, OPENAI_API_KEY"):
        TeamAgent(write(tmp_path, model="auto"), workplace(tmp_path, environment={}))


@pytest.mark.parametrize(
    ("env", "provider"),
    [(ENV, "anthropic"), ({"GEMINI_API_KEY": "k"}, "google"), ({"MODEL_RUNNER_HOST": "http://127.0.0.1:1"}, "dmr")],
)
def test_auto_takes_the_first_provider_with_a_key(tmp_path, env, provider):
    (choice,) = read_team(write(tmp_path, model="auto"), workplace(tmp_path, environment=env), None).choices
    assert choice.provider == provider


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_our_examples_pass_and_nothing_is_started_or_written(tmp_path, path):
    (tmp_path / "claude").write_text(f"#!/bin/sh\n: > {tmp_path}/started")
    (tmp_path / "claude").chmod(0o755)
    place = workplace(tmp_path, environment={**ENV, "PATH": str(tmp_path), "HOME": str(tmp_path / "home")})
    before = sorted(tmp_path.rglob("*"))
    assert TeamAgent(path, place).models[0] == "root"
    assert sorted(tmp_path.rglob("*")) == before


def test_checking_imports_no_sdk():
    code = "import sys, moorage.runner.team.agent; print(*{'pydantic_ai', 'mcp', 'openai'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"\n"


RICH = yaml.safe_load("""
agents:
  root:
    model: m
    commands: [{a: {instruction: b}}]
    use_toolsets: [t]
    fallback: {models: [p/x], cooldown: 1s}
    structured_output: {name: a, schema: {type: object}}
    sub_agents: [b]
    toolsets:
      - {type: mcp, ref: d, args: [a], tools: [a], toon: a}
      - {type: mcp, remote: {url: "http://a", headers: {a: b}}}
      - {type: script, env: {A: b}, shell: {s: {cmd: a, args: {a: {}}, required: [a], working_dir: .}}}
  b: {harness: {command: [sh], acp: true}, instruction: [a]}
toolsets: {t: {type: memory, path: a, defer: [add_memory]}}
mcps: {d: {command: sh}}
models: {m: {provider: p, model: x, thinking_budget: 1, provider_opts: {region: a}}}
providers: {p: {base_url: "http://a", token_key: PATH}}
permissions: {allow: [a]}
""")


def places(value, place=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [found for key in keys for found in [(*place, key), *places(value[key], (*place, key))]]


@settings(max_examples=200)
@given(st.sampled_from(places(RICH)), st.sampled_from([None, "", "\0(", "${env.", 1, True, [], [1], {}, {"a": []}]))
def test_any_wrong_value_is_a_fault_and_never_a_crash(tmp_path_factory, place, wrong):
    folder = tmp_path_factory.getbasetemp()
    parent = data = copy.deepcopy(RICH)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = wrong
    (path := folder / "fuzzed.yaml").write_text(yaml.dump(data, Dumper=yaml.CSafeDumper))
    with contextlib.suppress(SetupError):
        assert TeamAgent(path, workplace(folder, environment=ENV)).models
