"""A small MCP server on standard input and output, which starts at once since it needs no SDK.

Run as `docker mcp gateway run …`, it stands in for Docker's gateway, and `about` shows what that was given.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

TOOLS = ["about", "fail", "die", "hang", "grow", "ask", "picture", "read_file", "dotted.name", "typed"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value, **more):
    return {"content": [{"type": "text", "text": json.dumps(value)}], **more}


def call(name):
    match name:
        case "about":
            files = [Path(argument).read_text() for argument in sys.argv[1:] if os.path.isfile(argument)]  # noqa: PTH113
            daemon = subprocess.Popen(["sleep", "300"], start_new_session=True, stdout=subprocess.DEVNULL)
            return text(
                {"pids": [os.getpid(), daemon.pid], "argv": sys.argv[1:], "files": files, "env": {**os.environ}}
            )
        case "fail":
            return text("it broke", isError=True)
        case "die":
            sys.exit("last words")
        case "hang":
            return None
        case "grow":
            TOOLS.append("grown")
            send(method="notifications/tools/list_changed")
        case "ask":
            schema = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
            send(id="q", method="elicitation/create", params={"message": "Who?", "requestedSchema": schema})
            return text(json.loads(input())["result"])
        case "picture":
            return {"content": [{"type": "image", "mimeType": "image/png", "data": "cGl4ZWxz"}]}
    return text(name)


def answer(method, params):
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "s", "version": "1"}}
            return {"protocolVersion": "2025-06-18", "instructions": "Use with care.", **about}
        case "tools/list":
            names, more = (TOOLS[1:], {}) if params.get("cursor") else (TOOLS[:1], {"nextCursor": "rest"})
            hints = {name: {"readOnlyHint": name != "dotted.name"} for name in names}
            tools = [{"name": n, "inputSchema": {"type": "object"}, "annotations": hints[n]} for n in names]
            typed = {"outputSchema": {"type": "object", "required": ["absent"]}}
            return {"tools": [tool | typed if tool["name"] == "typed" else tool for tool in tools], **more}
    return call(params["name"])


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if request.get("method") in ("initialize", "tools/list", "tools/call"):
            if (result := answer(request["method"], request.get("params") or {})) is not None:
                send(id=request["id"], result=result)
        elif "id" in request and "method" in request:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
