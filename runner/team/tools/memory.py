"""The `memory` tools, on the same SQLite table as docker-agent's, so that a team keeps what it has learnt there."""

import contextlib
import datetime
import json
import secrets
import sqlite3
from typing import Any

from moorage.runner.team.bench import Bench
from moorage.runner.team.tools.tool import ToolError, aside
from moorage.runner.team.toolsets import Toolset

_TABLE = "memories (id TEXT PRIMARY KEY, created_at TEXT, memory TEXT, category TEXT DEFAULT '')"


class Memory:
    def __init__(self, toolset: Toolset, bench: Bench) -> None:
        assert toolset.database
        self._path = toolset.database

    async def add_memory(self, memory: str, category: str = "") -> str:
        id, now = secrets.token_hex(6), datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        await self._run("INSERT INTO memories VALUES (?, ?, ?, ?)", id, now, memory, category)
        return f"Stored as {id}."

    async def get_memories(self) -> str:
        return await self.search_memories()

    async def search_memories(self, query: str = "", category: str = "") -> str:
        rows = (await self._run("SELECT * FROM memories ORDER BY rowid DESC"))[1] if self._path.exists() else []
        words = query.casefold().split()
        found = (
            json.dumps(row, ensure_ascii=False)
            for row in rows
            if all(word in row["memory"].casefold() for word in words)
            and category.casefold() in ("", (row["category"] or "").casefold())
        )
        return f"[{await aside(', '.join, found)}]"

    async def update_memory(self, id: str, memory: str, category: str | None = None) -> str:
        statement = "UPDATE memories SET memory = ?, category = coalesce(?, category) WHERE id = ?"
        return _report(id, "Updated", (await self._run(statement, memory, category, id))[0])

    async def delete_memory(self, id: str) -> str:
        return _report(id, "Deleted", (await self._run("DELETE FROM memories WHERE id = ?", id))[0])

    async def _run(self, statement: str, *values: str | None) -> tuple[int, list[dict[str, Any]]]:
        """The number of rows changed, and the rows found."""

        def run() -> tuple[int, list[dict[str, Any]]]:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self._path)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")
                if len(database.execute("PRAGMA table_info(memories)").fetchall()) == 3:  # Older files have none.
                    database.execute("ALTER TABLE memories ADD COLUMN category TEXT DEFAULT ''")
                cursor = database.execute(statement, values)
                return cursor.rowcount, list(map(dict, cursor))

        try:
            return await aside(run)
        except sqlite3.Error as error:
            raise ToolError(f"The memory in {self._path} cannot be used: {error}") from None


def _report(id: str, done: str, changed: int) -> str:
    if not changed:
        raise ToolError(f"There is no memory {id!r}.")
    return f"{done} {id}."
