"""The way to an MCP server: its standard input and output, streamable HTTP, or SSE."""

import asyncio
import contextlib
import os
from typing import Any

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from moorage.runner.team.tools.processes import Output
from moorage.runner.team.toolsets import Server

MAX_EVENT = 32 << 20
"""The SDK's own 1 MiB is less than a screenshot."""


async def remote(server: Server, stack: contextlib.AsyncExitStack) -> Any:
    if server.sse:
        return sse_client(server.url, dict(server.headers), 30, 365 * 86400, max_sse_event_size=MAX_EVENT)
    http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(30, read=None))
    await stack.enter_async_context(http)
    return streamable_http_client(server.url, http_client=http, max_sse_event_size=MAX_EVENT)


def local(server: Server, env: dict[str, str], errors: Output, stack: contextlib.AsyncExitStack) -> Any:
    reading, writing = os.pipe()
    stderr, loop = stack.enter_context(os.fdopen(writing, "w")), asyncio.get_running_loop()
    stack.callback(os.close, reading)
    loop.add_reader(reading, lambda: errors.add(os.read(reading, 65536)))
    stack.callback(loop.remove_reader, reading)
    program, *arguments = server.command
    return stdio_client(StdioServerParameters(command=program, args=arguments, env=env, cwd=server.folder), stderr)
