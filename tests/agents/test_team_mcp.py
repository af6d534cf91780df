"""Teams with real MCP servers, over each of the three transports."""

import asyncio
import socket
import subprocess
import sys

import pytest

from moorage.runner.events import Question
from moorage.runner.team.tools import mcp_transports
from tests.agents.mcp_servers import SERVERS
from tests.agents.offline import require_offline
from tests.agents.setups import BIN
from tests.serving import eventually
from tests.team.teams import talking, tools

pytestmark = pytest.mark.anyio

NODE = str(BIN / "node")


def script(name):
    require_offline()
    path = SERVERS / f"node_modules/.bin/mcp-server-{name}"
    assert path.exists(), "Run `python -m tests.agents.mcp_servers` first."
    return str(path)


async def test_the_filesystem_server_reads_unasked_and_writes_with_leave(model, tmp_path):
    toolsets = tools("mcp", name="fs", command=NODE, args=[script("filesystem"), "."])
    async with talking(model, tmp_path, toolsets=toolsets) as talk:
        assert isinstance((await talk.call("fs_write_file", path="a.txt", content="é"))[-1], Question)
        await talk.answer("allow")
        assert await talk.call("fs_read_text_file", path="a.txt") == "é"
        assert "ENOENT" in await talk.call("fs_read_text_file", path="gone")


@pytest.mark.parametrize("name", ["openai/gpt-4.1", "anthropic/claude-haiku-4-5", "google/gemini-3.8-flash"])
async def test_real_schemas_and_images_suit_each_provider(model, tmp_path, name):
    toolsets = tools("mcp", command=NODE, args=[script("everything")])
    async with talking(model, tmp_path, model=name, toolsets=toolsets, safety="autonomous") as talk:
        assert "5" in await talk.call("get-sum", a=2, b=3)
        await talk.call("get-tiny-image")
    assert b"image/png" in model.requests[-1].raw


@pytest.mark.parametrize(
    ("mode", "transport", "path"), [("streamableHttp", "streamable", "mcp"), ("sse", "sse", "sse")]
)
async def test_a_remote_server_is_used_again_after_it_restarts(model, tmp_path, monkeypatch, mode, transport, path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    servers = []

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def stop():
        servers[-1].kill()
        servers.pop().wait()

    def start():
        command, nowhere = [NODE, script("everything"), mode], subprocess.DEVNULL
        servers.append(subprocess.Popen(command, env={"PORT": str(port)}, stdout=nowhere, stderr=nowhere))
        eventually(listens)

    toolsets = tools("mcp", remote={"url": f"http://127.0.0.1:{port}/{path}", "transport_type": transport})
    monkeypatch.setattr(mcp_transports, "MAX_EVENT", 3_000_000)
    try:
        await asyncio.to_thread(start)
        async with talking(model, tmp_path, toolsets=toolsets, safety="autonomous") as talk:
            assert await talk.call("echo", message="one") == "Echo: one"
            assert (await talk.call("echo", message="x" * 2_000_000)).startswith("Echo: xxx")
            assert "Echo" not in await talk.call("echo", message="x" * 3_100_000)
            assert await talk.call("echo", message="on") == "Echo: on"
            stop()
            await asyncio.to_thread(start)
            await talk.call("echo", message="This may fail, and is not sent twice.")
            assert await talk.call("echo", message="two") == "Echo: two"
    finally:
        stop()


SDK_SERVER = """
from mcp.server import MCPServer
server = MCPServer("doubler")
@server.tool()
def double(n: int) -> int:
    return 2 * n
@server.tool()
def grow() -> str:
    server.add_tool(double, name="twice")
    return "grown"
server.run()
"""


async def test_a_server_of_the_newest_protocol(model, tmp_path):
    toolsets = tools("mcp", command=sys.executable, args=["-c", SDK_SERVER])
    async with talking(model, tmp_path, toolsets=toolsets, safety="autonomous") as talk:
        assert await talk.call("double", n=21) == "42"
        await talk.call("grow")
        assert await talk.call("twice", n=4) == "8"
