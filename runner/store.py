"""Named conversations in one SQLite file. docs/conversations.md describes the format."""

import base64
import contextlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from moorage.runner.errors import SetupError, StorageError
from moorage.runner.events import ToolCall
from moorage.runner.history import Context
from moorage.runner.log import Message
from moorage.runner.prompts import Image, Said
from moorage.runner.rope import Rope

FORMAT = 1
_APPLICATION = int.from_bytes(b"moor")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE conversations (
    name TEXT PRIMARY KEY, model TEXT NOT NULL, system TEXT NOT NULL, session TEXT, spoiled INTEGER NOT NULL,
    pending BLOB, messages INTEGER NOT NULL, updated TEXT NOT NULL
);
CREATE TABLE messages (
    name TEXT NOT NULL, id INTEGER NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL, time TEXT NOT NULL,
    exact INTEGER NOT NULL, view TEXT, note TEXT NOT NULL, thought TEXT NOT NULL, tools BLOB NOT NULL,
    outcome TEXT, PRIMARY KEY (name, id)
);
CREATE TABLE history (
    name TEXT NOT NULL, position INTEGER NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL, images BLOB NOT NULL,
    PRIMARY KEY (name, position)
);
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    model: str
    messages: int
    updated: str


@dataclass(slots=True)
class _Saved:
    """How far a conversation is written, so that a save costs only what is new."""

    last: int = 0
    revision: int = -1
    history: list[Said] | None = None
    said: int = 0


class Store:
    def __init__(self, path: Path) -> None:
        self._saved: dict[str, _Saved] = {}
        try:
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._db = sqlite3.connect(path, timeout=0)
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"{path}: {getattr(error, 'strerror', error)}") from error
        try:
            self._open(path)
        except (OSError, sqlite3.Error, ValueError) as error:
            self._db.close()
            held = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another program is using it" if held else error
            raise SetupError(f"{path}: {cause}. It is left as it is.") from error

    def _open(self, path: Path) -> None:
        db = self._db
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # The lock is held until we close, or die.
        (application,), (version,) = self._one("PRAGMA application_id"), self._one("PRAGMA user_version")
        empty = self._one("SELECT count(*) FROM sqlite_schema") == (0,)
        if application != _APPLICATION and not (empty and application == version == 0):
            raise ValueError("it is not a moorage database")
        if version > FORMAT:
            raise ValueError(f"it has format {version}, and this moorage reads up to {FORMAT}; upgrade moorage")
        if (verdict := self._one("PRAGMA quick_check(1)")) != ("ok",):
            raise ValueError(f"it is damaged ({' '.join(str(verdict[0]).split())})")
        path.chmod(0o600)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")  # In WAL mode this survives any death of the process.
        db.execute("PRAGMA secure_delete = ON")
        db.executescript(_SCHEMA if empty else "BEGIN EXCLUSIVE; COMMIT;")

    def summaries(self) -> list[Summary]:
        with self._transaction() as db:
            return [Summary(*row) for row in db.execute("SELECT name, model, messages, updated FROM conversations")]

    def load(self, name: str) -> tuple[Context, list[Message]] | None:
        with self._transaction() as db:
            row = db.execute("SELECT * FROM conversations WHERE name = ?", (name,)).fetchone()
            if not row:
                return None
            said = db.execute("SELECT role, text, images FROM history WHERE name = ? ORDER BY position", (name,))
            history = [
                Said(role, text, tuple(Image(kind, base64.b64decode(data)) for kind, data in orjson.loads(images)))
                for role, text, images in said
            ]
            rows = db.execute("SELECT * FROM messages WHERE name = ? ORDER BY id", (name,))
            messages = [
                Message(id, role, Rope(text), time, bool(exact), view, note, Rope(thought), _tools(tools), outcome)
                for _, id, role, text, time, exact, view, note, thought, tools, outcome in rows
            ]
        _, model, system, session, spoiled, pending, *_ = row
        self._saved[name] = _Saved(len(messages) - 1, 0, history, len(history))
        return Context(model, system, history, session, bool(spoiled), pending), messages

    def save(self, name: str, context: Context, messages: Sequence[Message], new: Sequence[Message] = ()) -> None:
        saved = self._saved.get(name) or _Saved()
        changed = [*messages[saved.last + (messages[saved.last].revision == saved.revision) :], *new]
        last = (new or messages)[-1]
        kept = saved.said if saved.history is context.history else 0
        c = context
        with self._transaction() as db:
            row = (name, c.model, c.system, c.session, c.spoiled, c.pending, last.id + 1, last.time)
            db.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", _rows(name, changed))
            db.execute("DELETE FROM history WHERE name = ? AND position >= ?", (name, kept))
            added = ((name, at, s.role, s.text, _images(s)) for at, s in enumerate(c.history[kept:], kept))
            db.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?)", added)
        self._saved[name] = _Saved(last.id, last.revision, c.history, len(c.history))

    def unload(self, name: str) -> None:
        self._saved.pop(name, None)

    def delete(self, name: str) -> None:
        with self._transaction() as db:
            for table in ("conversations", "messages", "history"):
                db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))

    def close(self) -> None:
        self._db.close()

    def _one(self, query: str) -> tuple[Any, ...]:
        return tuple(self._db.execute(query).fetchone())

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            raise StorageError(f"The database failed: {error}.") from error


def _rows(name: str, messages: Sequence[Message]) -> Iterator[tuple[object, ...]]:
    for m in messages:
        tools = orjson.dumps(list(m.tools.values()))
        yield name, m.id, m.role, str(m.text), m.time, m.exact, m.view, m.note, str(m.thought), tools, m.outcome


def _tools(data: bytes) -> dict[str, ToolCall]:
    return {tool["id"]: ToolCall(**tool) for tool in orjson.loads(data)}


def _images(said: Said) -> bytes:
    return orjson.dumps([(image.media_type, base64.b64encode(image.data).decode()) for image in said.images])
