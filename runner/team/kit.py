"""The tools that one agent has in one conversation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from moorage.runner.documents import suggestion
from moorage.runner.team.bench import Bench
from moorage.runner.team.members import Member
from moorage.runner.team.tools.fetch import Fetch
from moorage.runner.team.tools.files import Files
from moorage.runner.team.tools.memory import Memory
from moorage.runner.team.tools.notes import Notes
from moorage.runner.team.tools.shell import Shell
from moorage.runner.team.tools.tool import Tool, ToolError, built_in
from moorage.runner.team.toolsets import Server, Toolset

if TYPE_CHECKING:
    from moorage.runner.team.tools.mcp import Connection

_PROVIDERS = {"filesystem": Files, "shell": Shell, "background_jobs": Shell, "memory": Memory, "fetch": Fetch}


class Kit:
    def __init__(self, member: Member, bench: Bench) -> None:
        self._member, self._bench = member, bench
        self._built = [(each, self._build(each)) for each in member.toolsets if not each.server]
        self._served = [(each, self._connection(each.server)) for each in member.toolsets if each.server]
        self._deferred: dict[str, Tool] = {}
        self._added = bench.session.added.setdefault(member.name, [])
        self.origins: dict[str, Toolset] = {}

    async def tools(self) -> dict[str, Tool]:
        """What the model may call now. Raises `ToolError` if an MCP server fails to give a tool that is declared."""
        listings = list(self._built)
        for toolset, connection in self._served:
            listings.append((toolset, _prefixed(await connection.tools(), toolset, connection.label)))
        offered: dict[str, Tool] = {}
        self._deferred, self.origins = {}, {}
        for toolset, tools in listings:
            wanted, defer = toolset.options.get("tools"), toolset.options.get("defer") or ()
            for tool in tools:
                if (wanted and not _among(tool, wanted)) or (self._member.options.get("readonly") and not tool.reads):
                    continue
                later = defer is True or _among(tool, defer)
                if tool.name in self.origins:
                    if not (toolset.server or toolset.scripts or self.origins[tool.name].scripts):
                        continue  # The same built-in tool, declared twice.
                    tool = _renamed(tool, self.origins)
                self.origins[tool.name] = toolset
                (self._deferred if later and tool.name not in self._added else offered)[tool.name] = tool
        if self._deferred:
            offered |= {tool.name: tool for tool in built_in("deferred", self)}
        return offered

    def instructions(self) -> Iterable[str]:
        own = [(toolset, "") for toolset, _ in self._built]
        for toolset, original in (*own, *((toolset, link.instructions) for toolset, link in self._served)):
            yield toolset.options.get("instruction", original).replace("{ORIGINAL_INSTRUCTIONS}", original)

    async def search_tool(self, query: str) -> str:
        lines = [f"{tool.name}: {tool.description}" for tool in self._deferred.values()]
        found = [line for line in lines if any(word in line.lower() for word in query.lower().split())]
        return "\n".join(found) or f"Nothing matches. These can be added: {', '.join(self._deferred)}"

    async def add_tool(self, name: str) -> str:
        if name not in self.origins:
            raise ToolError(f"There is no tool {name!r}{suggestion(name, self._deferred)}")
        if name not in self._added:
            self._added.append(name)
        return f"You can now call {name}."

    def _build(self, toolset: Toolset) -> list[Tool]:
        if toolset.type == "script":
            return Shell(toolset, self._bench).scripts()
        if toolset.type in _PROVIDERS:
            return built_in(toolset.type, _PROVIDERS[toolset.type](toolset, self._bench))
        return built_in(toolset.type, Notes("" if toolset.options.get("shared") else self._member.name, self._bench))

    def _connection(self, server: Server) -> "Connection":
        # Imported here, since the SDK is large and many teams have no use for it.
        from moorage.runner.team.tools.mcp import Connection

        if not (connection := next((link for known, link in self._bench.connections if known == server), None)):
            self._bench.connections.append((server, connection := Connection(server, self._bench)))
        return connection


def _among(tool: Tool, names: Iterable[str]) -> bool:
    own = (tool.name, *tool.like) if tool.checks_itself else (tool.name,)
    return any(name in own for name in names)


def _prefixed(tools: list[Tool], toolset: Toolset, label: str) -> list[Tool]:
    """An MCP server's tools, under names that every provider accepts. Rules that guard the bare name still hold."""
    prefix = f"{toolset.options['name']}_" if toolset.options.get("name") else ""
    tools = [
        replace(tool, name=re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64], like=(name, tool.name))
        for tool in tools
        for name in [prefix + tool.name]
    ]
    for name in toolset.options.get("tools", ()):
        if not any(_among(tool, [name]) for tool in tools):
            raise ToolError(f"The MCP server {label} has no tool {name!r}{suggestion(name, (t.name for t in tools))}")
    return tools


def _renamed(tool: Tool, taken: Mapping[str, object]) -> Tool:
    name = next(name for number in range(2, len(taken) + 3) if (name := f"{tool.name[:58]}_{number}") not in taken)
    return replace(tool, name=name, like=(tool.name, *tool.like))
