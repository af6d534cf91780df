"""AgentAPI's Go SDK, unchanged."""

import json

import pytest

from tests.clients.conftest import KEY
from tests.clients.install import HERE, run
from tests.serving import serving

pytestmark = pytest.mark.timeout(600)


def test_the_sdk_follows_a_conversation_by_its_events():
    prompts = ["héllo 日本語", "wait 0.2", "ask", "yes", "count 30000", "hello"]
    with serving("--demo", "--heartbeat", "50ms", key=KEY) as server:
        result = json.loads(run("go", "run", "./coder", str(server.api.base_url), KEY, *prompts, cwd=HERE / "go"))
    hello, waited, question, allowed, tail, after = result["replies"]
    assert (hello, waited, after) == ("You said: héllo 日本語", "Waited 0.2 s.", "You said: hello")
    assert "Do you want to proceed?" in question
    assert allowed.startswith("Allowed.")
    assert result["status"] == "stable"

    messages = result["messages"]
    assert [message["id"] for message in messages] == list(range(13))
    assert [message["content"] for message in messages if message["role"] == "user"] == prompts
    # The SDK gives up on an event over 128 KiB, which this reply would be.
    assert messages[10]["content"].split() == [str(number) for number in range(1, 30001)]
    assert tail.endswith("\n29999\n30000")
