"""One conversation's connection to an MCP server. If the server goes, the next call starts it again."""

import asyncio
import contextlib
import functools
import os
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from moorage import __version__
from moorage.runner.family import Family
from moorage.runner.team.bench import Bench
from moorage.runner.team.questions import Declined
from moorage.runner.team.tools import gateway
from moorage.runner.team.tools.mcp_results import as_result
from moorage.runner.team.tools.processes import GRACE, Output
from moorage.runner.team.tools.tool import Result, Tool, ToolError
from moorage.runner.team.toolsets import Server

START_PATIENCE = 300
"""The first start may download a package or an image."""
MAX_PAGES = 100


class Connection:
    def __init__(self, server: Server, bench: Bench) -> None:
        self._server, self._bench = server, bench
        self.label = server.docker or httpx2.URL(server.url).netloc.decode() or Path(server.command[0]).name
        self.instructions = ""
        self._tools: list[Tool] | None = None
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._family: Family | None = None
        self._settled, self._fault, self._stderr = asyncio.Event(), "", Output(2000)
        self._calling = False
        bench.closers.add(self.close)

    def open(self) -> None:
        if not self._task or self._task.done():
            self._settled, self._fault, self._stderr = asyncio.Event(), "", Output(2000)
            self._task = asyncio.create_task(self._hold())  # The SDK must be entered and left in one task.

    async def close(self) -> None:
        family, self._family = self._family, None
        async with asyncio.TaskGroup() as group:
            if family:
                group.create_task(family.end(GRACE * 2))
            if self._task and self._task.cancel():
                await asyncio.wait([self._task], timeout=GRACE * 3)
                self._task.cancel()  # A remote server may never answer our goodbye.

    async def tools(self) -> list[Tool]:
        if self._tools is None:
            client = await self._connected()
            tools, cursor = [], None
            try:
                async with asyncio.timeout(START_PATIENCE):
                    for _ in range(MAX_PAGES):
                        page = await client.list_tools(cursor=cursor)
                        tools += [self._tool(tool) for tool in page.tools]
                        if not (cursor := page.next_cursor):
                            break
                    else:
                        raise ToolError(f"the list has over {MAX_PAGES} pages")
            except Exception as error:
                raise self._error("did not list its tools", _cause(error)) from None
            self._tools = tools
        return self._tools

    def _tool(self, tool: types.Tool) -> Tool:
        reads = bool(tool.annotations and tool.annotations.read_only_hint)
        run, schema = functools.partial(self._call, tool.name), {"properties": {}, **tool.input_schema}
        return Tool(tool.name, tool.description or "", schema, run, reads=reads, checks_itself=True)

    async def _call(self, name: str, arguments: dict[str, Any]) -> Result:
        client = await self._connected()
        self._calling = True
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            if await _answers(client):
                raise ToolError(_cause(error)) from None
            await self.close()
            raise self._error("went away", _cause(error)) from None
        finally:
            self._calling = False
            self._bench.questions.withdraw()
        return as_result(result)

    async def _connected(self) -> Client:
        if self._task and self._task.done():
            await self.close()
        self.open()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(START_PATIENCE):
                await self._settled.wait()
        if not self._client:
            await self.close()
            raise self._error("did not start", self._fault or f"no answer in {START_PATIENCE} s")
        return self._client

    async def _hold(self) -> None:
        try:
            async with contextlib.AsyncExitStack() as stack:
                client = Client(
                    await self._transport(stack),
                    client_info=types.Implementation(name="moorage", version=__version__),
                    message_handler=self._notice,
                    elicitation_callback=self._elicit,
                    cache=None,
                )
                self._client = await stack.enter_async_context(client)
                self.instructions = client.instructions or ""
                self._settled.set()
                await asyncio.Event().wait()
        except Exception as error:
            self._fault = _cause(error)
        finally:
            self._client = None
            self._settled.set()

    async def _transport(self, stack: contextlib.AsyncExitStack) -> Any:
        server = await gateway.from_catalog(self._server, self._bench, stack) if self._server.docker else self._server
        if server.sse:
            return sse_client(server.url, dict(server.headers), timeout=30, sse_read_timeout=365 * 86400)
        if server.url:
            http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(30, read=None))
            return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        reading, writing = os.pipe()
        stderr, loop = stack.enter_context(os.fdopen(writing, "w")), asyncio.get_running_loop()
        stack.callback(os.close, reading)
        loop.add_reader(reading, lambda: self._stderr.add(os.read(reading, 65536)))
        stack.callback(loop.remove_reader, reading)
        self._family = Family()
        env = self._family.marked({**self._bench.team.tool_environment, **server.env})
        program, *arguments = server.command
        return stdio_client(StdioServerParameters(command=program, args=arguments, env=env, cwd=server.folder), stderr)

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._tools = None

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        if self._calling and isinstance(params, types.ElicitRequestFormParams):
            questions, title = self._bench.questions, f"{self.label}: {params.message}"
            with contextlib.suppress(Declined):
                if params.requested_schema.get("properties"):
                    content = await questions.fill(title, params.requested_schema)
                    return types.ElicitResult(action="accept", content=content)
                if await questions.permit(title, ""):
                    return types.ElicitResult(action="accept", content={})
        return types.ElicitResult(action="decline")

    def _error(self, what: str, why: str) -> ToolError:
        return ToolError(f"The MCP server {self.label} {what}: {why}\n{self._stderr}".rstrip())


async def _answers(client: Client) -> bool:
    """Servers have no one way to say that they have lost a session, so a failed call is followed by a harmless one."""
    with contextlib.suppress(Exception):
        async with asyncio.timeout(10):
            await client.list_tools()
        return True
    return False


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):  # Its own message has the address, which may hold a key.
        return f"{error.request.url.host} answered {error.response.status_code}"
    return str(error) or type(error).__name__
