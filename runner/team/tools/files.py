"""The `filesystem` tools. The policy has judged each path that they are given, by the place that it leads to."""

import json as json_module
from collections.abc import Sequence
from pathlib import Path

from moorage.runner.team.bench import REDACTED, Bench
from moorage.runner.team.tools import disk, processes, walking
from moorage.runner.team.tools.tool import MAX_RESULT, Result, ToolError, aside
from moorage.runner.team.toolsets import Toolset

_POST_EDIT_PATIENCE = 120


class Files:
    def __init__(self, toolset: Toolset, bench: Bench) -> None:
        self._bench, self._locate = bench, bench.policy.locate
        self._ignore_vcs = toolset.options.get("ignore_vcs", True)
        self._post_edit = toolset.options.get("post_edit", ())

    async def read_file(self, path: str, line: int = 1, limit: int | None = None) -> str | Result:
        place = self._locate(path)
        if image := await aside(disk.read_image, place):
            return Result(f"The image {path}", (image,))
        return await aside(disk.read_text, place, int(line), limit and int(limit))

    async def read_multiple_files(self, paths: Sequence[str], json: bool = False) -> str:
        texts, room = {}, MAX_RESULT
        for path in paths:
            try:
                if room <= 0:
                    raise ToolError("there is no room left in this result")
                texts[path] = await aside(disk.read_text, self._locate(path), 1, None)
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
        if REDACTED in content and place.is_file():
            before = (await aside(disk.read_bytes, place, disk.MAX_EDITED)).decode(errors="replace")
            if self._bench.redact(before) != before:
                raise ToolError(f"{path} holds a key that you saw as {REDACTED}, which would be lost. Use edit_file.")
        await aside(disk.change, place, content.encode)
        return await self._after_edit(place, f"Wrote {path}.")

    async def edit_file(self, path: str, edits: Sequence[dict[str, str]]) -> str:
        place = self._locate(path)
        await aside(disk.change, place, lambda: disk.edited(disk.read_bytes(place, disk.MAX_EDITED), edits))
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
