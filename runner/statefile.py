"""AgentAPI's state file: the transcript of `default`, and whether the initial prompt was sent."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import jsonschema_rs
import orjson

from moorage.runner.errors import SetupError
from moorage.runner.log import Message
from moorage.runner.rope import Rope

_MESSAGE = {
    "type": "object",
    "required": ["message", "role", "time"],
    "properties": {
        "message": {"type": "string"},
        "role": {"enum": ["agent", "user"]},
        "time": {"type": "string", "format": "date-time"},
    },
}
_SCHEMA = {
    "type": "object",
    "required": ["version"],
    "properties": {
        "version": {"const": 1},
        "messages": {"type": ["array", "null"], "items": _MESSAGE},
        "initial_prompt": {"type": "string"},
        "initial_prompt_sent": {"type": "boolean"},
    },
}


@dataclass(slots=True)
class State:
    messages: list[Message] = field(default_factory=list)
    initial_prompt: str = ""
    initial_prompt_sent: bool = False


def read(path: Path) -> State:
    """A file that is missing or empty is a first run."""
    try:
        text = path.read_text("utf-8-sig")
        if not text.strip():
            return State()
        data = orjson.loads(text)
        jsonschema_rs.validate(_SCHEMA, data, validate_formats=True)
    except FileNotFoundError:
        return State()
    except jsonschema_rs.ValidationError as error:
        place = "/".join(map(str, error.instance_path))
        raise _damaged(path, f"at /{place}, {error.message[-200:]}") from error
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from error
    messages = [
        Message(id, message["role"], Rope(message["message"]), message["time"], exact=False)
        for id, message in enumerate(data.get("messages") or ())
    ]
    return State(messages, data.get("initial_prompt", ""), data.get("initial_prompt_sent", False))


def write(path: Path, state: State) -> None:
    data = {
        "version": 1,
        "messages": [{"id": m.id, "message": m.content(), "role": m.role, "time": m.time} for m in state.messages],
        "initial_prompt": state.initial_prompt,
        "initial_prompt_sent": state.initial_prompt_sent,
    }
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(orjson.dumps(data))
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)


def _damaged(path: Path, cause: object) -> SetupError:
    return SetupError(f"{path}: not a state file of version 1: {cause}. It is left as it is; move it or mend it.")
