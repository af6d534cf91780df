"""What differs between agents, as data. profile.schema.json describes each key."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from moorage.runner.documents import Document, Place, suggestion
from moorage.runner.errors import SetupError

CUSTOM = "custom"
_FOLDER = Path(__file__).parent / "profiles"
_SCHEMA = Path(__file__).with_name("profile.schema.json")
_LAUNCHERS = {"npx", "bunx", "pnpx", "pnpm", "npm", "yarn", "bun", "uvx", "pipx", "env", "node"}
_LAUNCHER_WORDS = re.compile(r"-.*|\w+=.*|dlx|exec|run|x", re.DOTALL)

Pattern = re.Pattern[str]
Table = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Profile:
    """With no key set, the general rules alone apply."""

    type: str = CUSTOM
    programs: Sequence[str] = ()
    converses: bool = False

    arguments: Sequence[Table] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    new_session: Table | None = None
    resume: Sequence[str] = ()
    once: Mapping[str, int] = field(default_factory=dict)
    task: Table | None = None
    asking: Table | None = None

    input: Pattern | None = None
    busy: Pattern | None = None
    busy_title: Pattern | None = None
    settle: float | None = None
    warm_up: float = 0.0

    paste_limit: int | None = None
    enter_after: float | None = None
    commands: Sequence[Table] = ({"pattern": re.compile(r"\A\s*[/!]")},)
    interrupt: str = ""
    answer_after: float | None = None
    dialogs: Sequence[Table] = ()

    echo: Pattern | None = None
    chrome: Sequence[Pattern] = ()
    margin: Pattern | None = None
    failure: Pattern | None = None
    streams: bool | None = None
    sources: Sequence[Table] = ()


def load(command: Sequence[str], type: str | None, path: Path | None) -> Profile:
    """The built-in profile of that type or command, under the keys of the user's file."""
    own = _read(path) if path else {}
    known = {CUSTOM: [], **_built_in()}
    type = type and _aliases().get(type.lower(), type.lower())
    name = own.get("type") or type or recognise(command)
    if type and type not in known and type != own.get("type"):
        raise SetupError(f"Unknown agent type {type!r}{suggestion(type, known)}")
    keys = {**(_read(_FOLDER / f"{name}.yaml") if name in _built_in() else {}), **own, "type": name}
    return Profile(**{"converses": bool(path) or name != CUSTOM, **keys})


def recognise(command: Sequence[str]) -> str:
    """The type of the agent that a command runs, also behind a path or a launcher such as npx."""
    for word in command:
        if found := _aliases().get(program_name(word)):
            return found
        if program_name(word) not in _LAUNCHERS and not _LAUNCHER_WORDS.fullmatch(word):
            break
    return CUSTOM


def program_name(word: str) -> str:
    """`/usr/bin/x`, `x@latest` and `x==1.0` are all `x`. A package keeps its scope."""
    name = word if word.startswith("@") else word.rpartition("/")[2]
    return re.sub(r"(?<=.)(@|==).*", "", name).lower()


@cache
def _built_in() -> dict[str, list[str]]:
    """Each type with its programs. Only that one line of each file is parsed, so that start-up is quick."""
    files = _FOLDER.glob("*.yaml")
    lines = {path.stem: re.search(r"^programs: (.*)", path.read_text("utf-8"), re.M) for path in files}
    return {name: json.loads(line[1]) if line else [] for name, line in sorted(lines.items())}


def _aliases() -> dict[str, str]:
    return {program: name for name, programs in _built_in().items() for program in programs}


def _read(path: Path) -> dict[str, Any]:
    schema = json.loads(_SCHEMA.read_bytes())
    document = Document(path, schema)
    for holder, place in _patterns(document.data, schema, []):
        try:
            holder[place[-1]] = re.compile(holder[place[-1]], re.MULTILINE)
        except (re.error, OverflowError, RecursionError, Warning) as error:
            document.fault(place, f"not a regular expression: {error}")
    for index, source in enumerate(document.data.get("sources", ()) if document.sound() else ()):
        if not source.get("held") and not re.search(r"\{(private|session8?)\}", source["file"]):
            document.fault(["sources", index, "file"], "could be another process's: use {private}, {session} or held")
    document.finish()
    return dict(document.data)


def _patterns(value: Any, schema: Table, place: Place) -> Iterator[tuple[Any, Place]]:
    """Where the schema has a regular expression: what holds it, and its place."""
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        inner = schema.get("properties", {}).get(key) or schema.get("items", {})
        if inner.get("$ref") == "#/$defs/regex" and isinstance(child, str):
            yield value, [*place, key]
        else:
            yield from _patterns(child, inner, [*place, key])
