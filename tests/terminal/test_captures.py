"""The profiles on real agents' screens, from the folder that MOORAGE_CAPTURES names: one JSON file an agent."""

import json
import os
import re
from pathlib import Path

import pytest

from moorage.runner.terminal import dialogs, layout, profile
from moorage.runner.terminal.echo import Echo
from moorage.runner.terminal.transcript import Transcript, above_box, without_chrome

FOLDER = os.environ.get("MOORAGE_CAPTURES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="MOORAGE_CAPTURES is not set")

AGENTS = ["aider", "amazonq", "amp", "auggie", "claude", "codex", "copilot", "cursor", "gemini", "goose", "opencode"]


def capture(name, case):
    found = next(each for each in json.loads(Path(FOLDER, f"{name}.json").read_bytes()) if each["case"] == case)
    lines = [line.rstrip() for line in found["screen"].rstrip().split("\n")]
    return profile.load([], name, None), lines, found


def message(name, case):
    rules, lines, found = capture(name, case)
    lines = without_chrome("\n".join(above_box(lines, rules)), rules).split("\n")
    start = Transcript([], Echo(found["prompt"], "( O)>"), rules).start(lines, final=True, full=False)
    return "\n".join(lines[start:]), found["agentapi_message"]


def words(text):
    return re.findall(r"\w+", text)


@pytest.mark.parametrize("name", AGENTS)
def test_ready(name):
    rules, lines, _ = capture(name, "ready")
    assert layout.described_box(lines, rules) is not None
    assert dialogs.find(lines, rules) is None
    assert not (rules.busy and any(map(rules.busy.search, lines)))
    rules, lines, _ = capture(name, "not-ready")
    assert layout.box(lines, rules) is None


@pytest.mark.parametrize("case", ["ready-msg_dashed_box", "ready-msg_slim_dashed_box", "auto-accept-edits"])
def test_other_boxes(case):
    rules, lines, _ = capture("claude", case)
    assert layout.box(lines, rules) is not None


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("aider", "I m doing", "accomplish that"),
        ("amazonq", "Using tool", "in 0 0s"),
        ("amp", "I am doing", "repository today"),
        ("auggie", "I ll help", "coding assistants"),
        ("claude", "I m doing", "project today"),
        ("cursor", "I m going", "17 17"),
        ("gemini", "I am ready", "you with"),
        ("goose", "Hi I m", "work on"),
    ],
)
def test_a_reply_has_no_echo_and_no_chrome(name, first, last):
    ours, reference = (" ".join(words(text)) for text in message(name, "second-message"))
    assert ours.startswith(first) and ours.endswith(last) and ours in reference


@pytest.mark.parametrize("name", ["amazonq", "auggie", "codex", "cursor"])
def test_busy(name):
    rules, lines, _ = capture(name, "thinking")
    assert any(rules.busy.search(lines[index]) for index in layout.filled(lines, 6))
    assert not re.search("Thinking|Processing|Working", message(name, "thinking")[0])


@pytest.mark.parametrize(
    ("name", "title", "allow"), [("amazonq", "Allow this action?", "y\r"), ("cursor", "Run this command?", "y")]
)
def test_permission(name, title, allow):
    rules, lines, _ = capture(name, "confirmation-box")
    dialog = dialogs.find(lines, rules)
    keys = {option.decision: keys for option, keys in dialog.keys.items()}
    assert (dialog.question.title, dialog.question.kind, keys["allow"]) == (title, "permission", (allow,))
    assert "deny" in keys


def test_a_first_run_dialog_offers_no_allow():
    rules, lines, _ = capture("codex", "confirmation-box")
    assert [option.decision for option in dialogs.find(lines, rules, "setup").question.options] == [None, None]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_task_reports_are_removed(name):
    ours, reference = message(name, "remove-task-tool-call")
    assert "coder_report_task" not in ours and words(ours) == words(reference)
