"""The `filesystem` tools. The policy has judged each path that they are given, by the place that it leads to."""

import asyncio
import io
import json as json_module
from collections.abc import Sequence
from pathlib import Path

from moorage.runner.prompts import Image
from moorage.runner.team.bench import Bench
from moorage.runner.team.tools import processes, walking
from moorage.runner.team.tools.tool import MAX_RESULT, Result, ToolError
from moorage.runner.team.toolsets import Toolset

MAX_IMAGE = 5 << 20
MAX_EDITED = 32 << 20
_POST_EDIT_PATIENCE = 120
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


class Files:
    def __init__(self, toolset: Toolset, bench: Bench) -> None:
        self._bench, self._locate = bench, bench.policy.locate
        self._ignore_vcs = toolset.options.get("ignore_vcs", True)
        self._post_edit = toolset.options.get("post_edit", ())

    async def read_file(self, path: str, line: int = 1, limit: int | None = None) -> str | Result:
        place = self._locate(path)
        if kind := _IMAGES.get(place.suffix.lower()):
            data = await asyncio.to_thread(_bytes, place, MAX_IMAGE)
            return Result(f"The image {path}", (Image(f"image/{kind}", data),))
        return await asyncio.to_thread(_text, place, int(line), limit)

    async def read_multiple_files(self, paths: Sequence[str], json: bool = False) -> str:
        texts, room = {}, MAX_RESULT
        for path in paths:
            try:
                if room <= 0:
                    raise ToolError("there is no room left in this result")
                texts[path] = await asyncio.to_thread(_text, self._locate(path), 1, None)
            except (OSError, ToolError) as error:
                texts[path] = f"[Not read: {error}]"
            room -= len(texts[path])
        if json:
            return json_module.dumps([{"path": p, "content": text} for p, text in texts.items()], ensure_ascii=False)
        return "\n\n".join(f"=== {path} ===\n{text}" for path, text in texts.items())

    async def list_directory(self, path: str) -> str:
        return await self._walk(path, ()).listing(deep=False)

    async def directory_tree(self, path: str) -> str:
        return await self._walk(path, ()).listing(deep=True)

    async def search_files_content(
        self, path: str, query: str, is_regex: bool = False, excludePatterns: Sequence[str] = ()
    ) -> str:
        return await self._walk(path, excludePatterns).search(query, is_regex=is_regex)

    async def write_file(self, path: str, content: str) -> str:
        place = self._locate(path)
        await asyncio.to_thread(_write, place, content.encode())
        return await self._after_edit(place, f"Wrote {path}.")

    async def edit_file(self, path: str, edits: Sequence[dict[str, str]]) -> str:
        place = self._locate(path)
        await asyncio.to_thread(_edit, place, edits)
        return await self._after_edit(place, f"Edited {path}.")

    async def create_directory(self, paths: Sequence[str]) -> str:
        for path in paths:
            self._locate(path).mkdir(parents=True, exist_ok=True)
        return f"Created {', '.join(paths)}."

    async def remove_directory(self, paths: Sequence[str]) -> str:
        for path in paths:
            self._locate(path).rmdir()
        return f"Removed {', '.join(paths)}."

    def _walk(self, path: str, excluded: Sequence[str]) -> walking.Walk:
        return walking.Walk(self._locate(path), self._bench.policy, excluded, ignore_vcs=self._ignore_vcs)

    async def _after_edit(self, place: Path, report: str) -> str:
        for step in self._post_edit:
            if place.match(step["path"]):
                folder, env = self._bench.policy.directory, {"path": str(place), "file": str(place)}
                succeeded, output = await processes.run(step["cmd"], folder, env, self._bench, _POST_EDIT_PATIENCE)
                if not succeeded:
                    raise ToolError(f"{report} But then `{step['cmd']}` failed:\n{output}")
        return report


def _regular(place: Path) -> Path:
    """Opening a pipe or a device could wait for ever."""
    if place.exists() and not place.is_file():
        raise ToolError(f"{place} is not a regular file.")
    return place


def _bytes(place: Path, limit: int) -> bytes:
    if _regular(place).stat().st_size > limit:
        raise ToolError(f"{place} is larger than {limit >> 20} MiB.")
    return place.read_bytes()


def _text(place: Path, line: int, limit: int | None) -> str:
    room, text = MAX_RESULT - 200, io.StringIO()
    with _regular(place).open(encoding="utf-8-sig", errors="replace") as file:
        number = 1
        for piece in iter(lambda: file.readline(room), ""):
            if "\0" in piece:
                raise ToolError(f"{place} is not UTF-8 text.")
            if limit and number >= line + limit:
                break
            if number >= line:
                if text.tell() + len(piece) > room:
                    if number == line:
                        return f"{text.getvalue()}\n[Line {number} is too long to show whole.]"
                    return f"{text.getvalue()}\n[The file goes on. Read the rest from line {number}.]"
                text.write(piece)
            number += piece.endswith("\n")
    return text.getvalue()


def _write(place: Path, data: bytes) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    _regular(place).write_bytes(data)


def _edit(place: Path, edits: Sequence[dict[str, str]]) -> None:
    """On bytes, so that all else in the file stays as it is, whatever its encoding."""
    data = _bytes(place, MAX_EDITED)
    # The model has read the file with plain line ends. In a file that mixes both kinds, the usual kind goes first.
    endings = (b"\r\n", b"\n") if 2 * data.count(b"\r\n") > data.count(b"\n") else (b"\n", b"\r\n")
    for number, edit in enumerate(edits, 1):
        old, new = (edit[key].replace("\r\n", "\n").encode() for key in ("oldText", "newText"))
        if not (ending := next((ending for ending in endings if old.replace(b"\n", ending) in data), None)):
            raise ToolError(f"The oldText of edit {number} is not in the file, so nothing was changed.")
        data = data.replace(old.replace(b"\n", ending), new.replace(b"\n", ending), 1)
    _write(place, data)
