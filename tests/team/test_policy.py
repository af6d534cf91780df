"""Permission rules and safety modes. Nothing here that a rule should stop is ever run."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage.runner.events import Option, Question
from moorage.runner.team import command_lines
from moorage.runner.team.policy import Permissions, Policy
from moorage.runner.team.rules import Request, Rule, spelled
from moorage.runner.team.tools.tool import Tool, built_in
from tests.driving import workplace
from tests.model import Call
from tests.team.teams import tools

TOOLS = {tool.name: tool for type in ("filesystem", "shell") for tool in built_in(type, None)}


@pytest.fixture
def judge(tmp_path):
    place = workplace(tmp_path, environment={"HOME": str(tmp_path / "home")})
    (place.directory / "out").symlink_to(tmp_path)
    (place.directory / "alias").symlink_to(".env")

    def judge(name, arguments, mode="balanced", **rules):
        permissions = Permissions(**{kind: [Rule.parse(text)] for kind, text in rules.items()})
        return Policy(permissions, mode, place).judge(TOOLS.get(name) or Tool(name, "", {}, None), arguments).action

    return judge


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("balanced", "run ask ask  run ask deny"),
        ("strict", "ask ask ask  run ask deny"),
        ("restricted", "run deny deny  run ask deny"),
        ("autonomous", "run run run  run run deny"),
    ],
)
def test_modes(judge, mode, expected):
    inside = {"path": "a"}
    assert [
        judge("read_file", inside, mode),
        judge("write_file", inside, mode),
        judge("read_file", {"path": "../a"}, mode),
        judge("write_file", inside, mode, allow="write_*", ask="write_*"),
        judge("read_file", inside, mode, ask="READ_FILE"),
        judge("read_file", inside, mode, deny="read_*", allow="read_*"),
    ] == expected.split()


@pytest.mark.parametrize("path", ["..", "a/../../b", "out/x", "out/new/deeper", "~/x", "/", "../work2"])
@pytest.mark.parametrize("rule", ["read_*", "*", "*:path=*"])
def test_a_rule_that_names_no_place_does_not_reach_outside(judge, path, rule):
    assert judge("read_file", {"path": path}, allow=rule) == "ask"
    assert judge("read_multiple_files", {"paths": ["a", path]}, allow=rule) == "ask"


def test_paths_are_judged_by_where_they_lead(judge, tmp_path):
    assert judge("read_file", {"path": str(tmp_path / "scratch/uploads/a")}) == "run"
    assert judge("read_file", {"path": "out/work/a"}) == "run"
    assert judge("read_file", {"path": "out/docs/a"}, allow=f"read_file:path={tmp_path}/docs/*") == "run"
    assert judge("read_file", {"path": "../home/notes/a"}, allow="read_file:path=~/notes/*") == "run"
    assert judge("write_file", {"path": "./src/a"}, allow="write_file:path=src/*") == "run"
    assert judge("write_file", {"path": "src/../a"}, allow="write_file:path=src/*") == "ask"
    assert judge("read_file", {"path": "alias"}, deny="read_file:path=.env") == "deny"
    assert judge("read_multiple_files", {"paths": ["a", "b/../.env"]}, deny="read_file:path=.env") == "deny"
    assert judge("edit_file", {"path": "a.lock"}, deny="write_file:path=*.lock") == "deny"
    assert judge("shell", {"cmd": "cat alias"}, deny="read_file:path=.env") == "ask"
    assert judge("shell", {"cmd": "cat ../out/a", "cwd": "sub"}) == "ask"
    assert judge("shell", {"cmd": "make", "cwd": ".."}, allow="shell:cmd=make*") == "ask"


@pytest.mark.parametrize("line", ["make", "MAKE all", "make 'a; b' \"c | d\"", "make -m 'one\ntwo'", "make *.o\n"])
def test_an_allow_rule_covers_a_single_command(judge, line):
    assert judge("shell", {"cmd": line}, allow="shell:cmd=make*") == "run"


@pytest.mark.parametrize(
    "rest",
    ["; b", " && b", " | b", " & b", "\nb", " $(b)", " `b`", ' "$(b)"', " > f", " < f", " <(b)", " $X", " 'open",
     " #'\nb\n'", " \\'; b #'", " '\\' '; b; '"],
)  # fmt: skip
@pytest.mark.parametrize("glob", ["make*", "make *", "m?ke*", "*"])
def test_an_allow_rule_never_covers_more(judge, rest, glob):
    assert judge("shell", {"cmd": f"make a{rest}"}, allow=f"shell:cmd={glob}") == "ask"


def test_finer_points_of_matching(judge):
    assert judge("shell", {"cmd": "makeself"}, allow="shell:cmd=make*") == "ask"
    assert judge("shell", {"cmd": "a | b"}, allow="shell:cmd=a | b") == "run"
    assert judge("t", {"url": "http://a:1/b"}, allow="t:url=http://a:1/*") == "run"
    assert judge("t", {"a": "x/y.md"}, allow="t:a=*.md") == "ask"
    assert judge("t", {"n": 3, "on": True}, allow="t:n=[1-3]:on=true") == "run"
    assert judge("t", {"n": 3}, allow="t:n=3:on=*") == "ask"
    assert judge("t", {"a": "xz"}, allow="t:a=x*:a=*y") == "ask"
    assert judge("shell", {"cmd": "git push"}, deny="shell:cmd=git\N{NO-BREAK SPACE}push*") == "deny"
    assert judge("github_get_me", {}, allow="mcp:github:get_*") == "run"


@pytest.mark.parametrize(
    "line", ["rm -rf a/b", "cd a && rm -rf b", "echo $(rm -rf b)", " rm  -rf b", "/bin/rm -rf b", "A=1 env 'rm' -rf b"]
)
@pytest.mark.parametrize("name", ["shell", "run_background_job"])
def test_a_deny_rule_sees_through_the_usual_spellings(judge, name, line):
    assert judge(name, {"cmd": line}, "autonomous", deny="shell:cmd=rm*-rf*") == "deny"


@pytest.mark.parametrize("line", ["ls -la src", "pwd", "cat a 'b c'", "grep -n x a", "tail -n 5 a"])
def test_a_command_that_only_reads_runs_unasked(judge, line):
    assert judge("shell", {"cmd": line}) == "run"


@pytest.mark.parametrize(
    "line",
    ["cat ../a", "cat out/a", "cat *", "cat ~/a", "cat {..,x}/a", "cat a > b", "grep -R x .", "grep -fout/a b",
     "ls -LR", "git status", "tail -f a", "./ls", "env", ""],
)  # fmt: skip
def test_any_doubt_asks(judge, line):
    assert judge("shell", {"cmd": line}) == "ask"


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*" ;&|#'\"\\\n$`()", "'", '"', "$(", " mark ", "a"]), max_size=9).map("".join))
def test_the_real_shell_runs_only_one_command_of_a_single_line(rest):
    if command_lines.is_single(f": {rest}"):
        result = subprocess.run(["/bin/sh", "-c", f"mark() {{ echo ran >&2; }}; : {rest}"], capture_output=True)
        assert (result.stdout, result.stderr) == (b"", b"")


@given(st.text("ab:=*?[]!- /;'", max_size=14), st.text("ab /;'\"\\\n[", max_size=10))
def test_any_rule_is_refused_or_catches_all_that_it_permits(text, value):
    try:
        rule = Rule.parse(text)
    except ValueError:
        return
    for command in (False, True):
        request = Request(["a"], spelled({"a": value, "cmd": value}), command)
        assert rule.catches(request) >= rule.permits(request)
    command_lines.files_read(f"cat {value}")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"abA /;-", "[a-b]", "?", "*"]), min_size=1, max_size=6), st.data())
def test_a_text_made_from_a_glob_is_always_caught_and_never_permitted_with_a_second_command(pieces, data):
    fillings = {"*": st.text("ab /;", max_size=3), "?": st.sampled_from("b/"), "[a-b]": st.sampled_from("aB")}
    text = "".join(data.draw(fillings.get(piece, st.just(piece))) for piece in pieces)
    rule = Rule.parse(f"t:cmd=x{''.join(pieces)}x")
    request = Request(["t"], spelled({"cmd": f"x{text}x"}), command=True)
    assert rule.catches(request)
    assert not (rule.permits(request) and ";" in text and text != "".join(pieces))
    if not {"/", ";"} & set(text):
        assert rule.permits(request)


@pytest.mark.anyio
async def test_a_person_sees_the_whole_call_and_decides(team, work):
    async with team(toolsets=tools("filesystem")) as talk:
        allow, deny = Option("Allow", "allow"), Option("Deny", "deny")
        assert (await talk.call("write_file", path="a", content="x"))[-1] == Question(
            "write_file: a", (allow, deny), "a\nx"
        )
        assert "did not allow" in await talk.answer(deny)
        assert not (work / "a").exists()
        await talk.call("write_file", path="a", content="x")
        assert await talk.answer(allow) == "Wrote a."
        edit = await talk.call("edit_file", path="a", edits=[{"oldText": "x", "newText": "y"}])
        assert edit[-1].detail.endswith("\n-x\n+y")


@pytest.mark.anyio
async def test_a_search_leaves_out_files_that_a_rule_guards(team, work):
    for name in ("a.pem", "a.txt"):
        (work / name).write_text("word")
    async with team(toolsets=tools("filesystem"), top={"permissions": {"deny": ["read_file:path=*.pem"]}}) as talk:
        assert await talk.call("search_files_content", path=".", query="word") == "a.txt:1: word"


@pytest.mark.anyio
@pytest.mark.parametrize(("flag", "written"), [(None, False), ("autonomous", True)])
async def test_a_sub_agent_works_in_the_files_mode_unless_a_flag_is_given(team, model, work, flag, written):
    model.reply(Call("transfer_task", {"agent": "b", "task": "t"})).reply(
        Call("write_file", {"path": "a", "content": ""})
    )
    agents = {"b": {"toolsets": tools("filesystem"), "safety": "balanced"}}
    async with team(sub_agents=["b"], agents=agents, top={"runtime": {"safety": "restricted"}}, safety=flag) as talk:
        assert not (await talk.turn("go")).of(Question)
    assert (work / "a").exists() == written
