"""Real MCP servers, pinned: `python -m tests.agents.mcp_servers` installs them beside the agents."""

from tests.agents.install import FOLDER

SERVERS = FOLDER / "mcp-servers"
