"""Tools that touch nothing outside the conversation: `think`, `todo` and `user_prompt`."""

import json
from collections.abc import Sequence
from typing import Any

from moorage.runner.team.bench import Bench
from moorage.runner.team.questions import Declined
from moorage.runner.team.tools.tool import ToolError


class Notes:
    def __init__(self, owner: str, bench: Bench) -> None:
        self._questions = bench.questions
        self._todos = bench.session.todos.setdefault(owner, [])

    async def think(self, thought: str) -> str:
        return "Noted."

    async def create_todo(self, description: str) -> str:
        return await self.create_todos([description])

    async def create_todos(self, descriptions: Sequence[str]) -> str:
        for description in descriptions:
            self._todos.append({"id": f"todo_{len(self._todos) + 1}", "status": "pending", "description": description})
        return await self.list_todos()

    async def update_todos(self, updates: Sequence[dict[str, str]]) -> str:
        by_id = {todo["id"]: todo for todo in self._todos}
        if unknown := [update["id"] for update in updates if update["id"] not in by_id]:
            raise ToolError(f"There is no task {', '.join(unknown)}, so nothing was changed.")
        for update in updates:
            by_id[update["id"]]["status"] = update["status"]
        return await self.list_todos()

    async def list_todos(self) -> str:
        return "\n".join("{id} [{status}] {description}".format(**todo) for todo in self._todos) or "The list is empty."

    async def user_prompt(self, message: str, title: str = "", schema: dict[str, Any] | None = None) -> str:
        try:
            answer = await self._questions.fill(f"{title}: {message}" if title else message, schema or {})
        except Declined:
            return "The user gave no answer. Go on without one, or put the question in your reply."
        except (TypeError, AttributeError):
            raise ToolError("That schema is not one that a person can be asked for. Use a simpler one.") from None
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
