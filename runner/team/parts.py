"""A mapping in a team file, read so that one fault hides no other."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema_rs

from moorage.runner.documents import Document
from moorage.runner.team import variables

Expand = Callable[[str, Mapping[str, str]], str]


@dataclass(frozen=True, slots=True)
class Part:
    document: Document
    environment: Mapping[str, str]
    place: tuple[str | int, ...]
    data: dict[str, Any]

    def __contains__(self, key: str) -> bool:
        return key in self.data

    @property
    def sound(self) -> bool:
        return self.document.sound(self.place)

    def get(self, key: str, default: Any = None) -> Any:
        """A value that the schema faulted counts as absent."""
        return self.data.get(key, default) if self.document.sound((*self.place, key)) else default

    def part(self, key: str) -> "Part":
        return self._at(self.data.get(key), key)

    def named(self) -> dict[str, "Part"]:
        return {name: self.part(name) for name in self.data}

    def listed(self, key: str) -> Iterator["Part"]:
        """The mappings of a list; a lone mapping stands for a list of one."""
        items = self.data.get(key)
        if isinstance(items, dict):
            yield self.part(key)
        elif isinstance(items, list):
            yield from (self._at(item, key, index) for index, item in enumerate(items) if isinstance(item, dict))

    def fault(self, message: str, *steps: str | int) -> None:
        self.document.fault((*self.place, *steps), message)

    def refuse(self, *features: str) -> None:
        for feature in features:
            if self.data.get(feature):
                self.fault(f"moorage does not support {feature!r}", feature)

    def expanded(self, key: str, expand: Expand = variables.prose) -> str:
        """The text there with its variables filled in; the paragraphs of a list are joined."""
        value = self.get(key, "")
        try:
            return expand("\n\n".join(value) if isinstance(value, list) else as_text(value), self.environment)
        except variables.BadTemplate as error:
            for message in error.args:
                self.fault(message, key)
            return ""

    def each_expanded(self, key: str, expand: Expand) -> dict[str, str]:
        values = self.part(key)
        return {name: values.expanded(name, expand) for name in values.data}

    def path(self, key: str, directory: Path) -> Path:
        def expand(text: str, environment: Mapping[str, str]) -> str:
            return variables.setting(re.sub(r"^~(?=/|$)", "${HOME}", text), environment)

        return directory / self.expanded(key, expand)

    def folder(self, directory: Path) -> Path:
        """The `working_dir`, if there is one."""
        folder = self.path("working_dir", directory)
        if "working_dir" in self and not folder.is_dir():
            self.fault(f"{folder} is not a folder", "working_dir")
        return folder

    def check_schema(self, key: str, schema: dict[str, Any]) -> None:
        try:
            jsonschema_rs.validator_for(schema, offline=True)
        except (jsonschema_rs.ValidationError, jsonschema_rs.ReferencingError) as error:
            self.fault(f"not a valid JSON Schema: {error.message}", key)

    def _at(self, value: object, *steps: str | int) -> "Part":
        return Part(self.document, self.environment, (*self.place, *steps), value if isinstance(value, dict) else {})


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
