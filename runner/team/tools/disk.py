"""Reading and changing one file. All of it blocks, so it runs in a thread."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from moorage.runner.prompts import Image
from moorage.runner.team.tools.tool import MAX_RESULT, ToolError

MAX_IMAGE = 7 << 19
"""3.5 MiB, which as base64 is within the 5 MB that Claude takes."""
MAX_EDITED = 32 << 20
_IMAGE = re.compile(rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.DOTALL)
_writing = threading.Lock()
"""Conversations share the files, and one's edit must not undo another's."""


def _regular(place: Path) -> Path:
    """Opening a pipe or a device could wait for ever."""
    if place.exists() and not place.is_file():
        raise ToolError(f"{place} is not a regular file.")
    return place


def read_bytes(place: Path, limit: int) -> bytes:
    if _regular(place).stat().st_size > limit:
        raise ToolError(f"{place} is larger than {limit / 2**20:g} MiB.")
    return place.read_bytes()


def read_image(place: Path) -> Image | None:
    """Known by its content, since a provider refuses the whole request over a wrong type."""
    with _regular(place).open("rb") as file:
        kind = _IMAGE.match(file.read(12))
    return kind and Image(f"image/{kind.lastgroup}", read_bytes(place, MAX_IMAGE))


def read_text(place: Path, line: int, limit: int | None) -> str:
    room, text, skip = MAX_RESULT - 200, "", line - 1
    with _regular(place).open(encoding="utf-8-sig", errors="replace") as file:
        while len(text) <= room and (block := file.read(room)):
            if "\0" in block:
                raise ToolError(f"{place} is not UTF-8 text.")
            *skipped, rest = block.split("\n", min(skip, room))
            skip -= len(skipped)
            text += "" if skip else rest
    if line > 1 and not text:
        raise ToolError(f"{place} ends before line {line}.")
    if limit and text.count("\n") >= limit:
        text = text.removesuffix(text.split("\n", limit)[-1])
    if len(text) <= room:
        return text
    if not (whole := text[: text.rfind("\n", 0, room) + 1]):
        return f"{text[:room]}\n[Line {line} is too long to show whole.]"
    following = line + whole.count("\n")
    return f"{whole}\n[The file goes on. Read the rest from line {following}.]"


def change(place: Path, content: Callable[[], bytes]) -> None:
    """In place, which keeps the file's owner and links. It grows first, so a full disk leaves it as it was."""
    with _writing:
        data = content()
        place.parent.mkdir(parents=True, exist_ok=True)
        size = place.stat().st_size if _regular(place).exists() else 0
        try:
            with place.open("ab") as file:
                file.write(data[size:])
        except OSError:
            with contextlib.suppress(OSError):
                os.truncate(place, size)
            raise
        with place.open("r+b") as file:
            file.write(data[:size])
            file.truncate(len(data))


def edited(data: bytes, edits: Sequence[dict[str, str]]) -> bytes:
    """On bytes, so that all else in the file stays as it is, whatever its encoding."""
    # The model has read the file with plain line ends. In a file that mixes both kinds, the usual kind goes first.
    endings = (b"\r\n", b"\n") if 2 * data.count(b"\r\n") > data.count(b"\n") else (b"\n", b"\r\n")
    for number, edit in enumerate(edits, 1):
        old, new = (edit[key].replace("\r\n", "\n").encode() for key in ("oldText", "newText"))
        if not (ending := next((ending for ending in endings if old.replace(b"\n", ending) in data), None)):
            raise ToolError(f"The oldText of edit {number} is not in the file, so nothing was changed.")
        data = data.replace(old.replace(b"\n", ending), new.replace(b"\n", ending), 1)
    return data
