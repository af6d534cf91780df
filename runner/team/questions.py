"""Asking the person behind a conversation, one question at a time."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

import jsonschema_rs

from moorage.runner.events import Option, Question, Withdrawn
from moorage.runner.transport import Emit

_TRIES = 3


class Declined(Exception):
    """The person gave no answer, or nobody could be asked."""


class Questions:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._open: asyncio.Future[Option | str] | None = None

    async def ask(self, question: Question) -> Option | str:
        while self._open and not self._open.done():
            await asyncio.wait([self._open])
        self._open = asyncio.get_running_loop().create_future()
        self._emit(question)
        return await self._open

    def answer(self, answer: Option | str) -> None:
        if self._open and not self._open.done():
            self._open.set_result(answer)

    def withdraw(self) -> None:
        """Take back the open question, whose asker no longer needs it."""
        if self._open and not self._open.done():
            self._open.set_result("deny")
            self._emit(Withdrawn())

    async def permit(self, title: str, detail: str) -> bool:
        answer = await self.ask(Question(title, (Option("Allow", "allow"), Option("Deny", "deny")), detail))
        return (answer.decision if isinstance(answer, Option) else answer) == "allow"

    async def fill(self, message: str, schema: Mapping[str, Any]) -> Any:
        """A value that fits a JSON Schema. An object is asked for field by field. Raises `Declined`."""
        if not (fields := schema.get("properties")):
            return await self._value(message, schema, optional=False)
        values = {}
        for name, field in fields.items():
            title = " - ".join(filter(None, [f"{message}\n{field.get('title', name)}", field.get("description")]))
            value = await self._value(title, field, optional=name not in schema.get("required", ()))
            if value is not None:
                values[name] = value
        return values

    async def _value(self, title: str, schema: Mapping[str, Any], *, optional: bool) -> Any:
        choices = {str(choice): choice for choice in schema.get("enum", ())}
        choices |= {str(c.get("title", c["const"])): c["const"] for c in schema.get("oneOf", ()) if "const" in c}
        if schema.get("type") == "boolean":
            choices = {"Yes": True, "No": False}
        if optional:
            choices["Skip"] = None
        fault = ""
        for _ in range(_TRIES):
            answer = await self.ask(Question(title, tuple(map(Option, choices)), fault, "input"))
            if isinstance(answer, Option):
                return choices[answer.label]
            if answer == "deny":
                break
            try:
                value = json.loads(answer) if schema.get("type") in ("integer", "number", "array") else answer
                if schema.get("type") != "object":
                    jsonschema_rs.validate(dict(schema), value, offline=True)
            except json.JSONDecodeError:
                fault = f"That is not a JSON {schema['type']}."
            except jsonschema_rs.ValidationError as error:
                fault = error.message
            else:
                return value
        raise Declined
