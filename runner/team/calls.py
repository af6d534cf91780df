"""One call of a tool by a model: checked, judged, run, and reported both to the model and to the conversation."""

import contextlib
import difflib
import json
from collections.abc import Mapping
from typing import Any

from pydantic_ai.messages import ToolCallPart, ToolReturnPart

from moorage.runner.documents import suggestion
from moorage.runner.events import ToolCall
from moorage.runner.team.bench import Bench
from moorage.runner.team.context import with_images
from moorage.runner.team.members import Member
from moorage.runner.team.tools.tool import MAX_RESULT, Tool, ToolError, aside
from moorage.runner.team.toolsets import Toolset

_SHOWN = 2000


async def run_call(
    call: ToolCallPart, tools: Mapping[str, Tool], origin: Toolset | None, member: Member, bench: Bench
) -> ToolReturnPart:
    id, title = f"call-{next(bench.numbers)}", call.tool_name
    try:
        if not (tool := tools.get(call.tool_name)):
            raise ToolError(f"There is no tool {call.tool_name!r}{suggestion(call.tool_name, tools)}")
        arguments = tool.checked(_arguments(call))
        title = _title(tool, arguments)
        # A diff and a thousand paths take too long for the event loop.
        verdict, detail = await aside(lambda: (bench.policy.judge(tool, arguments), _detail(tool, arguments)))
        await bench.enforce(verdict, title, detail)
        bench.emit(ToolCall(id, title, "running", detail[:_SHOWN]))
        result, failed = await tool.run(arguments), False
    except (ToolError, OSError, ValueError) as error:
        result, failed = str(error), True
    except BaseException:
        bench.emit(ToolCall(id, title, "failed", "Stopped."))
        raise
    text, images = (result, ()) if isinstance(result, str) else (result.text, result.images)
    if member.options.get("redact_secrets", True):
        text = bench.redact(text)
    if origin and origin.toon and origin.toon.search(call.tool_name):
        text = await aside(_as_toon, text)
    if len(text) > MAX_RESULT:
        text = f"{text[:MAX_RESULT]}\n[Cut: only the first {MAX_RESULT} characters are shown.]"
    text = text.encode(errors="replace").decode()  # A file's name need not be Unicode, and JSON must be.
    bench.emit(ToolCall(id, title, "failed" if failed else "done", text[:_SHOWN]))
    content = with_images(text or "(no output)", images)
    return ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome="failed" if failed else "success")


def _arguments(call: ToolCallPart) -> dict[str, Any]:
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        call.args = {}  # Some servers refuse a history that holds broken JSON.
        raise ToolError("The arguments were not a JSON object. Call the tool again.") from None


def _title(tool: Tool, arguments: Mapping[str, Any]) -> str:
    main = next((arguments[name] for name in tool.parameters.get("required", ()) if name in arguments), "")
    gist = " ".join((", ".join(map(str, main)) if isinstance(main, list) else str(main)).split())
    return f"{tool.name}: {gist[:120]}{'…' if len(gist) > 120 else ''}" if gist else tool.name


def _detail(tool: Tool, arguments: Mapping[str, Any]) -> str:
    """All that a person needs in order to decide, so nothing here is cut."""
    if tool.kind == "command":
        return f"{arguments['cmd']}\n(in {arguments['cwd']})" if "cwd" in arguments else str(arguments["cmd"])
    if tool.kind == "files" and "content" in arguments:
        return f"{arguments['path']}\n{arguments['content']}"
    if tool.kind == "files" and "edits" in arguments:
        sides = [(edit["oldText"].splitlines(), edit["newText"].splitlines()) for edit in arguments["edits"]]
        hunks = (line for old, new in sides for line in list(difflib.unified_diff(old, new, lineterm=""))[2:])
        return "\n".join([arguments["path"], *hunks])
    return json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""


def _as_toon(text: str) -> str:
    import toon_format

    with contextlib.suppress(ValueError, RecursionError):
        return toon_format.encode(json.loads(text))
    return text
