"""Choosing and reading profiles, and the command lines that come of them."""

import dataclasses
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.errors import SetupError
from moorage.runner.terminal import dialogs, layout, profile
from moorage.runner.terminal.agent import agent_type
from moorage.runner.terminal.command import Command
from moorage.runner.terminal.transcript import without_chrome
from moorage.runner.transport import Launch
from tests.driving import workplace
from tests.terminal import PYTHON, agent

FOLDER = Path(profile.__file__).parent
KEYS = json.loads((FOLDER / "profile.schema.json").read_bytes())["properties"]
BUILT_IN = {path.stem: profile.load([], path.stem, None) for path in sorted(FOLDER.glob("profiles/*.yaml"))}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("claude --model x", "claude"),
        ("/opt/bin/cursor-agent", "cursor"),
        ("q chat", "amazonq"),
        ("npx -y @openai/codex@latest", "codex"),
        ("env A=b pnpm dlx opencode-ai", "opencode"),
        ("uvx aider-chat==0.86.2", "aider"),
        ("grep claude", "custom"),
        ("npx cowsay gemini", "custom"),
        ("demo", "custom"),
    ],
)
def test_a_command_names_its_agent(command, expected):
    assert agent_type(command.split()) == expected


def test_naming_an_agent_does_not_load_the_emulator():
    code = "import sys, moorage.runner.terminal.agent as a; a.agent_type(['q']); sys.exit('pyghostty' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_schema_the_class_and_the_manual_have_the_same_keys():
    manual = (Path(__file__).parents[2] / "docs/profiles.md").read_text("utf-8")
    assert set(KEYS) == {field.name for field in dataclasses.fields(profile.Profile)}
    assert set(KEYS) <= set(re.findall(r"^\| `(\w+)`", manual, re.MULTILINE))
    assert len(BUILT_IN) == 12 and all(name == rules.type for name, rules in BUILT_IN.items())


def test_the_manuals_examples_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/profiles.md").read_text("utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert [agent(tmp_path, PYTHON, example).type for example in examples] == ["claude", "my-agent"]


@pytest.mark.timeout(60)
@given(st.lists(st.sampled_from([*" \n\n─│┃╭╰▀>❯›●?.a1", "1. ", "  ", "word ", "─" * 9]), max_size=6), st.booleans())
def test_no_rule_is_slow_on_repeated_text(pieces, lines):
    text = ("".join(pieces) * 80)[:80] + "\n" if lines else "".join(pieces)
    rows = [row[:200] for row in (text * 70).split("\n")]
    for rules in BUILT_IN.values():
        assert layout.box(rows, rules) in (None, *range(len(rows)))
        dialog = dialogs.find(rows, rules)
        assert dialog is None or 0 < dialog.height <= len(rows)
        assert len(without_chrome("\n".join(rows), rules)) <= len("\n".join(rows))
        assert not (rules.failure and rules.failure.search("\n".join(rows)))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("type: mine\n\nbussy: x\n", r"profile.yaml:3: bussy: unknown key; did you mean 'busy'\?"),
        ("chrome:\n  - ok\n  - '(oops'\n", r"profile.yaml:3: chrome\[1\]: not a regular expression"),
        ("dialogs:\n  - {pattern: '[', kind: input}\n", r"profile.yaml:2: dialogs\[0\].pattern: not a regular"),
        ("settle: soon\n", "profile.yaml:1: settle: expected a number"),
        ("files: {../x: y}\n", "profile.yaml:1: files"),
        ("sources: [{file: /tmp/log}]\n", "could be another process's"),
        ("- a list\n", "expected a mapping"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(tmp_path, text, fault):
    with pytest.raises(SetupError, match=fault):
        agent(tmp_path, PYTHON, text)


@given(
    st.dictionaries(
        st.sampled_from(list(KEYS)),
        st.recursive(
            st.none() | st.integers(-1, 2) | st.sampled_from(["(", "a", "{private}"]),
            lambda inner: (
                st.lists(inner, max_size=2)
                | st.dictionaries(st.sampled_from(["pattern", "file", "add", "conflicts"]), inner)
            ),
            max_leaves=4,
        ),
        max_size=2,
    )
)
def test_any_file_loads_or_is_refused(tmp_path_factory, keys):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(json.dumps(keys))
    try:
        assert profile.load(["x"], None, path).converses
    except SetupError as error:
        assert str(error).startswith(str(path))


def test_a_file_mends_a_profile_however_it_was_saved(tmp_path):
    (path := tmp_path / "mend.yaml").write_bytes(b"\xef\xbb\xbf\r\nbusy: thinking\r\nsettle:\r\n")
    mended = profile.load(["claude"], None, path)
    assert mended == dataclasses.replace(BUILT_IN["claude"], busy=re.compile("thinking", re.MULTILINE))


def test_a_wrong_type_or_command(tmp_path):
    with pytest.raises(SetupError, match="did you mean 'claude'"):
        agent(tmp_path, PYTHON, type="cluade")
    with pytest.raises(SetupError, match=r"not found.*no-such-agent"):
        agent(tmp_path, ["no-such-agent"])
    assert not agent(tmp_path, PYTHON).converses and agent(tmp_path, PYTHON, type="cursor-agent").type == "cursor"


def invoked(folder, line, launch=None, safety=None, type=None, **environment):
    words = line.split()
    (program := folder / words[0]).touch(0o755)
    place = workplace(folder, safety, {"PATH": str(folder), **environment})
    run = Command(words, profile.load(words, type, None), place).invoke(launch or Launch("m"))
    assert run.command[0] == str(program)
    return " ".join(run.command[1:]).replace(f"--plugin-dir {run.private}/plugin", "").strip(), run


@pytest.mark.parametrize(
    ("line", "lasting"),
    [
        ("claude --continue --model x", "--model x"),
        ("claude -r 123 --verbose", "--verbose"),
        ("claude --resume=123 fix", ""),
        ("claude --model x fix", "--model x"),
        ("claude --dangerously-skip-permissions fix", "--dangerously-skip-permissions"),
        ("claude --disallowedTools Bash Edit -c", "--disallowedTools Bash Edit"),
        ("claude --verbose -- fix", "--verbose"),
        ("npx -y @anthropic-ai/claude-code -c", "-y @anthropic-ai/claude-code"),
        ("codex resume --last -m x", "-m x --no-alt-screen --no-daemon"),
        ("opencode folder --prompt fix", "folder"),
    ],
)
def test_what_is_meant_once_goes_to_the_first_launch(tmp_path, line, lasting):
    assert invoked(tmp_path, line)[0] == lasting
    first = invoked(tmp_path, line, Launch("m", first=True))[0].split()
    assert [word for word in first if word not in ("--no-alt-screen", "--no-daemon")] == line.split()[1:]


def test_sessions_are_resumed_by_id(tmp_path):
    line, run = invoked(tmp_path, "codex resume --last -m x", Launch("m", session="abc"))
    assert (line, run.resumed) == ("resume abc --no-alt-screen --no-daemon -m x", True)
    line, run = invoked(tmp_path, "gemini")
    assert (line, run.resumed) == (f"--session-id {run.session}", False)
    assert invoked(tmp_path, "gemini -i task", Launch("m", first=True))[1].session
    assert invoked(tmp_path, "gemini --resume latest", Launch("m", first=True))[0] == "--resume latest"
    assert not invoked(tmp_path, "aider", Launch("m", session="abc"))[1].resumed


def test_a_wrapper_gets_no_flags_and_the_users_variables_stand(tmp_path):
    line, run = invoked(tmp_path, "sh -c wrapped --continue", type="claude", CLAUDE_CODE_NO_FLICKER="1", LINES="9")
    assert line == "-c wrapped"
    assert run.environment["CLAUDE_CODE_NO_FLICKER"] == "1" and "LINES" not in run.environment


@pytest.mark.parametrize("safety", ["strict", "restricted"])
def test_an_agent_is_made_to_ask_or_the_server_does_not_start(tmp_path, safety):
    assert invoked(tmp_path, "claude", safety=safety)[0] == "--permission-mode default"
    for line in ["claude --dangerously-skip-permissions", "gemini --yolo", "codex -a never", "bash", "goose"]:
        with pytest.raises(SetupError, match=f"--safety {safety}"):
            invoked(tmp_path, line, safety=safety)
    with pytest.raises(SetupError, match="COPILOT_ALLOW_ALL"):
        invoked(tmp_path, "copilot", safety=safety, COPILOT_ALLOW_ALL="true")
