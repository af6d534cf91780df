"""A scripted ACP agent on the standard library alone. `SCRIPTED` in `tests.acp` is its command.

The last line of a prompt steers it: steps with `;` between them, such as `say a; ask rm x; say b`. If the line does not
begin with a step, the reply is `You said: LINE`. Earlier lines, such as a history, are only heard.

say TEXT          one chunk of text, which may be empty      think TEXT     one chunk of thought
chunks N [WORD [SECONDS]]   N chunks `WORD0 `, `WORD1 `, …   big N          one chunk of N times `x`
prompt            the whole prompt, exactly                  length         its length
recall            a JSON list of this session's earlier prompts, also from before `session/load`
images            each image's media type and size           mode, pid, cwd, env NAME   that value
stall SECONDS     silence, until then or a cancel            wait PATH      the same until the file exists
deaf SECONDS      silence that no cancel ends                touch PATH     make the file
tool TITLE [N]    a tool call that ends, with N bytes out    usage IN OUT   count tokens
ask TITLE[,TITLE] ask for permission, all at once; says for each `allowed`, `always`, `denied` or `cancelled`
stop REASON       end with that stop reason                  error TEXT     end with a JSON-RPC error
login             end with the error "auth required"         exit CODE      write to stderr, and exit
forget            end with the error "not found", as for a lost session
daemon            leave a child in its own session, and say its pid
stderr N          write N bytes there                        raw TEXT       write that line to stdout
update JSON       send that session update                   call METHOD    call the client; says the error's code

Flags: `--store FOLDER` keeps sessions there and offers `session/load`, which replays them. `--resume` also offers
`session/resume`. `--images` takes images. `--modes A,B` has modes and starts in A; with `--config`, as a config option.
`--name NAME` is its `agentInfo`. `--kinds A,B` are the options that `ask` offers. `--login` refuses a session.
`--start-after PATH` answers `initialize` once the file exists. `--cumulative` reports usage as running totals.
"""

import contextlib
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

KINDS = "allow_always,allow_once,reject_always,reject_once"
OUTCOMES = {"allow_once": "allowed", "allow_always": "always", "reject_once": "denied", "reject_always": "never"}
writing, numbers, answers, sessions = threading.Lock(), itertools.count(), {}, {}


def flag(name, default=None):
    return [*sys.argv, True][sys.argv.index(name) + 1] if name in sys.argv else default


def write(line):
    with writing:
        sys.stdout.write(f"{line}\n")
        sys.stdout.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}))


def request(method, **params):
    number = next(numbers)
    answer = answers[number] = queue.SimpleQueue()
    send(id=number, method=method, params=params)
    return answer


class Error(Exception):
    """A JSON-RPC code and message."""


class Session:
    def __init__(self, id):
        self.id, self.turns, self.tokens = id, [], [0, 0]
        self.mode = flag("--modes", "").split(",")[0]
        self.cancelled = threading.Event()
        self.file = flag("--store") and Path(flag("--store"), f"{id}.json")
        sessions[id] = self

    def update(self, kind, **fields):
        send(method="session/update", params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}})

    def chunk(self, kind, text):
        self.update(f"{kind}_chunk", content={"type": "text", "text": text})

    def modes(self):
        if not self.mode:
            return {}
        ids = flag("--modes").split(",")
        if flag("--config"):
            option = {"id": "style", "name": "Style", "category": "mode", "type": "select", "currentValue": self.mode}
            return {"configOptions": [{**option, "options": [{"value": id, "name": id} for id in ids]}]}
        return {"modes": {"currentModeId": self.mode, "availableModes": [{"id": id, "name": id} for id in ids]}}


class Turn:
    """Each `do_` method is a step."""

    def __init__(self, session, blocks):
        self.session, self.blocks, self.said, self.result = session, blocks, [], {"stopReason": "end_turn"}
        self.text = "".join(block.get("text", "") for block in blocks)

    def run(self):
        line = self.text.rpartition("\n")[2]
        steps = [step.strip().partition(" ")[::2] for step in line.split(";")]
        for name, rest in steps if hasattr(self, f"do_{steps[0][0]}") else [("say", f"You said: {line}")]:
            if (text := getattr(self, f"do_{name}")(rest)) is not None:
                self.do_say(str(text))
            if self.session.cancelled.is_set():
                self.do_stop("cancelled")
                break
        self.session.turns.append([self.text, "".join(self.said)])
        if self.session.file:
            self.session.file.write_text(json.dumps(self.session.turns))
        return self.result

    def do_say(self, text):
        self.said.append(text)
        self.session.chunk("agent_message", text)

    def do_think(self, text):
        self.session.chunk("agent_thought", text)

    def do_chunks(self, rest):
        count, word, gap = [*rest.split(), *["", "word", "0"][len(rest.split()) :]]
        for index in range(int(count)):
            self.do_say(f"{word}{index} ")
            if self.session.cancelled.wait(float(gap)):
                break

    def do_big(self, size):
        return "x" * int(size)

    def do_prompt(self, _):
        return self.text

    def do_length(self, _):
        return len(self.text)

    def do_recall(self, _):
        return json.dumps([heard for heard, _ in self.session.turns])

    def do_images(self, _):
        images = [block for block in self.blocks if block["type"] == "image"]
        return ", ".join(f"{image['mimeType']} {len(image['data'].rstrip('=')) * 3 // 4}" for image in images)

    def do_mode(self, _):
        return self.session.mode

    def do_pid(self, _):
        return os.getpid()

    def do_cwd(self, _):
        return Path.cwd()

    def do_env(self, name):
        return os.environ.get(name, "unset")

    def do_stall(self, seconds):
        self.session.cancelled.wait(float(seconds))

    def do_wait(self, path):
        while not Path(path).exists() and not self.session.cancelled.wait(0.005):
            pass

    def do_deaf(self, seconds):
        time.sleep(float(seconds))

    def do_touch(self, path):
        Path(path).touch()

    def do_tool(self, rest):
        title, _, size = rest.rpartition(" ") if rest.rpartition(" ")[2].isdigit() else (rest, "", 0)
        id, output = f"tool-{next(numbers)}", {"type": "content", "content": {"type": "text", "text": "o" * int(size)}}
        self.session.update("tool_call", toolCallId=id, title=title, status="in_progress")
        self.session.update("tool_call_update", toolCallId=id, status="completed", content=[output])

    def do_usage(self, rest):
        before = self.session.tokens if flag("--cumulative") else [0, 0]
        tokens = self.session.tokens = [old + int(new) for old, new in zip(before, rest.split(), strict=True)]
        self.result["usage"] = {"inputTokens": tokens[0], "outputTokens": tokens[1], "totalTokens": sum(tokens)}

    def do_ask(self, titles):
        kinds = {f"odd-{index}": kind for index, kind in enumerate(flag("--kinds", KINDS).split(","))}
        options = [{"optionId": id, "kind": k, "name": k.replace("_", " ").capitalize()} for id, k in kinds.items()]
        calls = [
            {"toolCallId": f"tool-{next(numbers)}", "title": t, "rawInput": {"command": t}} for t in titles.split(",")
        ]
        session = self.session.id
        asked = [request("session/request_permission", sessionId=session, toolCall=c, options=options) for c in calls]
        picked = [answer.get()["result"]["outcome"].get("optionId") for answer in asked]
        return " ".join(OUTCOMES[kinds[id]] if id else "cancelled" for id in picked)

    def do_stop(self, reason):
        self.result["stopReason"] = reason

    def do_error(self, text):
        raise Error(-32603, text)

    def do_login(self, _):
        raise Error(-32000, "Authentication required")

    def do_forget(self, _):
        raise Error(-32002, "Resource not found")

    def do_exit(self, code):
        print("the scripted agent gives up", file=sys.stderr, flush=True)
        os._exit(int(code))

    def do_daemon(self, _):
        return subprocess.Popen(["sleep", "300"], start_new_session=True).pid

    def do_stderr(self, size):
        print("e" * int(size), file=sys.stderr, flush=True)

    def do_raw(self, line):
        write(line)

    def do_update(self, update):
        send(method="session/update", params={"sessionId": self.session.id, "update": json.loads(update)})

    def do_call(self, method):
        return request(method).get()["error"]["code"]


def initialize(params):
    while flag("--start-after") and not Path(flag("--start-after")).exists():
        time.sleep(0.005)
    capabilities = {
        "loadSession": bool(flag("--store")),
        "promptCapabilities": {"image": bool(flag("--images"))},
        "sessionCapabilities": {"resume": {}} if flag("--resume") else {},
    }
    return {
        "protocolVersion": 1,
        "agentInfo": {"name": flag("--name", "scripted"), "version": "1"},
        "agentCapabilities": capabilities,
        "authMethods": [{"id": "login", "name": "Log in", "description": "Run `scripted login`"}],
    }


def new(params):
    if flag("--login"):
        raise Error(-32000, "Authentication required")
    session = Session(os.urandom(8).hex())
    return {"sessionId": session.id, **session.modes()}


def resume(params):
    session = Session(params["sessionId"])
    if not session.file.exists():
        raise Error(-32002, "Resource not found")
    session.turns = json.loads(session.file.read_text())
    return session.modes()


def load(params):
    result, session = resume(params), sessions[params["sessionId"]]
    for heard, said in session.turns:
        session.chunk("user_message", heard)
        session.chunk("agent_message", said)
    return result


def set_mode(params):
    session = sessions[params["sessionId"]]
    session.mode = params["value" if flag("--config") else "modeId"]
    return session.modes()


METHODS = {
    "initialize": initialize,
    "session/new": new,
    "session/load": load,
    "session/resume": resume,
    "session/set_config_option" if flag("--config") else "session/set_mode": set_mode,
    "session/prompt": lambda params: Turn(sessions[params["sessionId"]], params["prompt"]).run(),
}


def serve(message):
    with contextlib.suppress(BrokenPipeError):
        try:
            if message["method"] not in METHODS:
                raise Error(-32601, "Method not found")
            send(id=message["id"], result=METHODS[message["method"]](message["params"]))
        except Error as error:
            send(id=message["id"], error={"code": error.args[0], "message": error.args[1]})
        except Exception as error:
            send(id=message["id"], error={"code": -32603, "message": f"A fault in the script: {error!r}"})


for message in map(json.loads, sys.stdin.buffer):
    if "method" not in message:
        answers.pop(message["id"], queue.SimpleQueue()).put(message)  # Nobody waits after a `raw` request.
    elif message["method"] == "session/cancel":
        sessions[message["params"]["sessionId"]].cancelled.set()
    elif "id" in message:
        if message["method"] == "session/prompt":
            sessions[message["params"]["sessionId"]].cancelled.clear()
        threading.Thread(target=serve, args=[message], daemon=True).start()
os._exit(0)
