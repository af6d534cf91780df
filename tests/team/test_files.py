"""The filesystem tools."""

import asyncio
import base64
import json
import os
import resource

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.team.tools import disk
from moorage.runner.team.tools.tool import MAX_RESULT, ToolError, aside
from tests.team.teams import KEY, tools

pytestmark = pytest.mark.anyio


@pytest.fixture
async def talk(team, work):
    async with team(toolsets=tools("filesystem"), safety="autonomous") as talk:
        yield talk


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def test_files_and_folders_are_made_read_and_removed(talk, work):
    await talk.call("write_file", path="a/b.txt", content="one\ntwo\nthree\n")
    assert await talk.call("read_file", path="a/b.txt", line=2, limit=1) == "two\n"
    found, missing = json.loads(await talk.call("read_multiple_files", paths=["a/b.txt", "gone"], json=True))
    assert (found["content"], "No such file" in missing["content"]) == ("one\ntwo\nthree\n", True)
    await talk.call("create_directory", paths=["c/d"])
    await talk.call("remove_directory", paths=["c/d"])
    assert "not empty" in await talk.call("remove_directory", paths=["a"])
    assert await talk.call("list_directory", path=".") == "a/\nc/"
    assert await talk.call("directory_tree", path=".") == "a/\nc/\na/b.txt"


async def test_an_edit_keeps_the_rest_of_the_file_and_is_all_or_nothing(talk, work):
    (file := work / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\none\r\n\xe9\r\n")
    await talk.call("edit_file", path="a.txt", edits=[{"oldText": "one\ntwo", "newText": "1\n2\n3"}])
    edited = b"\xef\xbb\xbf1\r\n2\r\n3\r\none\r\n\xe9\r\n"
    assert file.read_bytes() == edited
    edits = [{"oldText": "one", "newText": "x"}, {"oldText": "absent", "newText": "y"}]
    assert "edit 2 is not in the file" in await talk.call("edit_file", path="a.txt", edits=edits)
    assert file.read_bytes() == edited


async def test_a_long_file_is_cut_and_says_where_to_go_on(talk, work):
    lay(work, {"long": "".join(f"{number:09}\n" for number in range(1, 50_000)), "wide": "x" * 500_000})
    text = await talk.call("read_file", path="long")
    *_, last, _, note = text.split("\n")
    assert (len(text) <= MAX_RESULT, note.endswith(f"from line {int(last) + 1}.]")) == (True, True)
    assert len(await talk.call("read_file", path="wide")) <= MAX_RESULT


async def test_odd_files_are_refused_and_images_are_shown(talk, work, model):
    os.mkfifo(work / "pipe")
    (work / "binary").write_bytes(b"a\0b")
    (work / "a.PNG").write_bytes(b"\x89PNG pixels")
    assert "not a regular file" in await talk.call("read_file", path="pipe")
    assert "not a regular file" in await talk.call("write_file", path="pipe", content="x")
    assert "not UTF-8 text" in await talk.call("read_file", path="binary")
    assert "null" in await talk.call("read_file", path="a\0b")
    assert await talk.call("search_files_content", path=".", query="b") == "Nothing matches."
    await talk.call("read_file", path="a.PNG")
    assert base64.b64encode(b"\x89PNG pixels") in model.requests[-1].raw


async def test_search_skips_what_git_ignores_and_follows_no_link(talk, work, tmp_path):
    lay(tmp_path, {"elsewhere/x": "needle"})
    lay(work, dict.fromkeys([".git/x", "build/x", "a.log", "src/keep.log", "src/a.md"], "needle"))
    lay(
        work, {".gitignore": "build/\n*.log\n", "src/.gitignore": "!keep.log", "src/a.py": "x\n\n  needle needle\nx(\n"}
    )
    (work / "folder").symlink_to(tmp_path / "elsewhere")
    (work / "file").symlink_to(tmp_path / "elsewhere/x")

    async def search(query, path=".", **options):
        return await talk.call("search_files_content", path=path, query=query, **options)

    assert await search("needle", excludePatterns=["*.md"]) == "src/a.py:3:   needle needle\nsrc/keep.log:1: needle"
    assert await search("needle", "build") == "build/x:1: needle"
    assert await search("^x.?$", "src/a.py", is_regex=True) == "src/a.py:1: x\nsrc/a.py:4: x("
    assert await search("x(") == "src/a.py:4: x("
    assert "not a regular expression" in await search("x(", is_regex=True)


async def test_post_edit_runs_on_matching_files(team, work):
    steps = [{"path": "*.up", "cmd": 'tr a-z A-Z < "$path" > out'}, {"path": "*.bad", "cmd": "echo broken; exit 2"}]
    async with team(toolsets=tools("filesystem", post_edit=steps), safety="autonomous") as talk:
        await talk.call("write_file", path="d/a; b.up", content="loud")
        assert "broken" in await talk.call("write_file", path="a.bad", content="")
    assert (work / "out").read_text() == "LOUD"


async def test_a_key_in_a_file_does_not_reach_the_model(talk, work):
    lay(work, {".env": f"OPENAI_API_KEY={KEY}"})
    assert await talk.call("read_file", path=".env") == "OPENAI_API_KEY=[redacted]"


async def test_toon_shortens_json(team, work):
    lay(work, {"a.json": '[{"a": 1, "b": 2}, {"a": 3, "b": 4}]'})
    async with team(toolsets=tools("filesystem", toon="read_.*")) as talk:
        assert await talk.call("read_file", path="a.json") == "[2]{a,b}:\n  1,2\n  3,4"


async def test_a_file_is_not_written_back_without_its_key(talk, work):
    lay(work, {".env": f"OPENAI_API_KEY={KEY}"})
    assert "Use edit_file" in await talk.call("write_file", path=".env", content="OPENAI_API_KEY=[redacted]\nA=1")
    assert KEY in (work / ".env").read_text()


async def test_an_image_is_known_by_its_content(talk, work, model):
    (work / "photo.png").write_bytes(b"\xff\xd8\xff pixels")
    lay(work, {"pointer.png": "Not fetched yet."})
    assert await talk.call("read_file", path="pointer.png") == "Not fetched yet."
    await talk.call("read_file", path="photo.png")
    assert b"image/jpeg" in model.requests[-1].raw


@given(st.lists(st.sampled_from(["", "a", "b" * 30_000]), min_size=1, max_size=12), st.data())
def test_any_run_of_lines_is_read_exactly(tmp_path_factory, lines, data):
    (file := tmp_path_factory.getbasetemp() / "lines").write_bytes("".join(f"{x}\r\n" for x in lines).encode())
    line, limit = data.draw(st.integers(1, len(lines))), data.draw(st.integers(1, 3))
    assert disk.read_text(file, line, limit) == "".join(f"{x}\n" for x in lines[line - 1 :][:limit])
    with pytest.raises(ToolError, match="ends before line"):
        disk.read_text(file, len(lines) + 1, None)


def test_a_write_that_finds_no_room_leaves_the_file_as_it_was(tmp_path):
    (file := tmp_path / "a").write_text("precious")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 << 20, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            disk.change(file, lambda: b"x" * (17 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert file.read_text() == "precious"
    disk.change(file, lambda: b"less")
    assert file.read_text() == "less"


async def test_edits_at_the_same_time_all_count(tmp_path):
    (file := tmp_path / "a").write_text("")
    await asyncio.gather(*(aside(disk.change, file, lambda: file.read_bytes() + b"x") for _ in range(50)))
    assert file.read_text() == "x" * 50
