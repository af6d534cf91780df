"""A state file that either tool wrote opens in the other. MOORAGE_AGENTAPI names AgentAPI's program."""

import os
from datetime import datetime

import pytest

from benchmarks.agentapi_servers import LINE_PROGRAM, OURS, THEIRS, running
from tests.serving import eventually

pytestmark = pytest.mark.skipif(not os.environ.get("MOORAGE_AGENTAPI"), reason="MOORAGE_AGENTAPI is not set")

INITIAL_PROMPT = 'lines 1 <for "naïve" & 日本語>'


def transcript(server):
    return [message | {"time": datetime.fromisoformat(message["time"])} for message in server.messages()]


@pytest.mark.parametrize(("writer", "reader"), [(OURS, THEIRS), (THEIRS, OURS)])
def test_a_conversation_goes_on_in_the_other_tool(writer, reader, tmp_path):
    arguments = "--state-file", tmp_path / "state.json", "--initial-prompt", INITIAL_PROMPT, "--", *LINE_PROGRAM
    with running(writer, *arguments) as server:
        eventually(lambda: "line 0 of 1" in server.messages()[-1]["content"])
        server.turn("lines 2")
        saved = transcript(server)
    assert [message["content"] for message in saved if message["role"] == "user"] == [INITIAL_PROMPT, "lines 2"]

    with running(reader, *arguments) as server:
        server.turn("lines 3")
        *restored, asked, answered = transcript(server)
    assert restored == saved  # So the initial prompt was not sent again.
    assert (asked["id"], asked["content"]) == (len(saved), "lines 3")
    assert "line 2 of 3" in answered["content"]
