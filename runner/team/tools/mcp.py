"""One conversation's connection to an MCP server. If the server goes, the next call starts it again."""

import asyncio
import contextlib
import functools
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from moorage import __version__
from moorage.runner.family import Family
from moorage.runner.team.bench import Bench
from moorage.runner.team.questions import Declined
from moorage.runner.team.tools import gateway, mcp_transports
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
        self._calling = self._changes = self._stale = False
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
            self._tools = await self._list(await self._connected())
        elif self._stale and self._client:
            with contextlib.suppress(ToolError):  # The next call finds out what is wrong, and tells the model.
                self._tools = await self._list(self._client)
        return self._tools

    async def _list(self, client: Client) -> list[Tool]:
        tools, cursor, self._stale = [], None, False
        try:
            async with asyncio.timeout(START_PATIENCE):
                for _ in range(MAX_PAGES):
                    page = await client.list_tools(cursor=cursor)
                    tools += [self._tool(tool) for tool in page.tools]
                    if not (cursor := page.next_cursor):
                        return tools
            raise ToolError(f"the list has over {MAX_PAGES} pages")
        except Exception as error:
            raise self._error("did not list its tools", _cause(error)) from None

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
            # In the newer protocol, a server tells of changes only to subscribers, and not in step with its results.
            self._stale |= self._changes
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
                    validate_tool_results=False,  # The tool has run by then, and an error would have it run again.
                )
                self._client = await stack.enter_async_context(client)
                self.instructions, self._stale = client.instructions or "", True
                listing = client.server_capabilities.tools
                modern = client.protocol_version in MODERN_PROTOCOL_VERSIONS
                self._changes = bool(modern and listing and listing.list_changed)
                self._settled.set()
                await asyncio.Event().wait()
        except Exception as error:
            self._fault = _cause(error)
        finally:
            self._client = None
            self._settled.set()

    async def _transport(self, stack: contextlib.AsyncExitStack) -> Any:
        server = await gateway.from_catalog(self._server, self._bench, stack) if self._server.docker else self._server
        if server.url:
            return await mcp_transports.remote(server, stack)
        self._family = Family()
        env = self._family.marked({**self._bench.team.tool_environment, **server.env})
        return mcp_transports.local(server, env, self._stderr, stack)

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale = True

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
