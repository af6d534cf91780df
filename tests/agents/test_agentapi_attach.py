"""AgentAPI's own `attach`, against our server. MOORAGE_AGENTAPI names its program."""

import os

import pytest

from tests.agents.offline import require_offline
from tests.attaching import seated
from tests.serving import serving

AGENTAPI = os.environ.get("MOORAGE_AGENTAPI")


@pytest.mark.skipif(not AGENTAPI, reason="MOORAGE_AGENTAPI is not set")
def test_it_shows_the_screen_and_passes_keys(tmp_path):
    require_offline()
    # Under this TERM it does not ask the terminal for its colours, which nothing here would answer.
    scrubbed = {"HOME": str(tmp_path), "PATH": os.defpath, "TERM": "screen"}
    with serving("--demo", env=scrubbed) as server:
        with seated(AGENTAPI, "attach", "-u", f"localhost:{server.api.base_url.port}", env=scrubbed) as seat:
            seat.shows("demo>")
            seat.type("hello\r")
            seat.shows("You said: hello")
            seat.type("\x03")
            assert seat.ends() == 0
        assert "- hello" in server.turn("recall")
