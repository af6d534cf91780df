"""What an agent's model is told: its instructions, and the messages so far."""

import datetime
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)

from moorage.runner.errors import TurnFailed
from moorage.runner.prompts import Image, Said
from moorage.runner.team.file import Team
from moorage.runner.team.members import Member, read_prose

_CUT = "\n[The rest of this result was cut to fit the model's context.]"
_NOT_WORTH_CUTTING = 300
_IMAGE_SIZE = 5000
"""About as many characters cost a model what an image does."""


def instructions(member: Member, team: Team) -> Iterator[str]:
    directory = team.workplace.directory
    yield member.instruction
    for names, lead in (
        (member.sub_agents, "You can give a task to these agents, with transfer_task:"),
        (member.handoffs, "You can hand the conversation to these agents, with handoff:"),
    ):
        if names:
            yield "\n".join([lead, *(f"- {name}: {team.members[name].description}" for name in names)])
    if member.options.get("add_environment_info"):
        in_git = any((folder / ".git").exists() for folder in (directory, *directory.parents))
        yield (
            f"Working directory: {directory} ({'in a' if in_git else 'not in a'} git repository)\n"
            f"System: {platform.system()} on {platform.machine()}"
        )
    for name in member.options.get("add_prompt_files", ()):
        yield from _prompt_files(name, directory, team.workplace.environment.get("HOME"))
    if member.options.get("add_date"):
        yield f"Today's date: {datetime.date.today()}"


def _prompt_files(name: str, directory: Path, home: str | None) -> Iterator[str]:
    nearest = [path for folder in (directory, *directory.parents) if (path := folder / name).is_file()][:1]
    personal = [path] if home and (path := Path(home, name)).is_file() else []
    for path in dict.fromkeys(nearest + personal):
        try:
            yield read_prose(path)
        except ValueError as error:
            raise TurnFailed(f"The prompt file {path} cannot be read: {error}.") from None


def with_images(text: str, images: Iterable[Image]) -> str | list[str | BinaryContent]:
    pictures = [BinaryContent(image.data, media_type=image.media_type) for image in images]
    return [*filter(None, [text]), *pictures] if pictures else text


def as_message(said: Said) -> ModelMessage:
    if said.role == "assistant":
        return ModelResponse([TextPart(said.text)])
    return ModelRequest([UserPromptPart(with_images(said.text, said.images))])


def as_said(messages: Iterable[ModelMessage]) -> Iterator[Said]:
    """The words of both sides, without tool calls."""
    for message in messages:
        if isinstance(message, ModelResponse):
            if message.text:
                yield Said("assistant", message.text)
        elif isinstance(part := message.parts[0], UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            images = tuple(Image(item.media_type, item.data) for item in items if isinstance(item, BinaryContent))
            yield Said("user", "".join(item for item in items if isinstance(item, str)), images)


def recent(messages: Sequence[ModelMessage], limit: int) -> list[ModelMessage]:
    """At most `limit` messages, cut where a user spoke, so no tool result loses its call. The last turn stays whole."""
    if not limit or len(messages) <= limit:
        return list(messages)
    starts = [index for index, message in enumerate(messages) if isinstance(message.parts[0], UserPromptPart)]
    return list(messages[next((start for start in starts if len(messages) - start <= limit), starts[-1]) :])


def text_of(result: ToolReturnPart) -> str:
    return "".join(item for item in result.content_items() if isinstance(item, str))


def shortened(messages: Sequence[ModelMessage]) -> list[ModelMessage] | None:
    """The messages with half of the tools' results cut, the oldest first. None if there is nothing to cut."""

    def size(part: object) -> int:
        found = len(text_of(part)) + _IMAGE_SIZE * len(part.files) if isinstance(part, ToolReturnPart) else 0
        return found if found > _NOT_WORTH_CUTTING else 0

    excess = sum(size(part) for message in messages for part in message.parts) // 2

    def cut(part: ModelRequestPart) -> ModelRequestPart:
        nonlocal excess
        if excess <= 0 or not isinstance(part, ToolReturnPart) or not size(part):
            return part
        kept, excess = max(size(part) - excess - len(_CUT), 0), excess - size(part)
        text = text_of(part).removesuffix(_CUT)[:kept] + _CUT
        return ToolReturnPart(part.tool_name, text, part.tool_call_id, outcome=part.outcome)

    if not excess:
        return None
    return [replace(m, parts=[*map(cut, m.parts)]) if isinstance(m, ModelRequest) else m for m in messages]


def after_failure(turn: Sequence[ModelMessage]) -> list[ModelMessage]:
    """What stays of a failed turn. Its calls are named, lest they be repeated, but a result may be what failed it."""
    calls = [call for message in turn if isinstance(message, ModelResponse) for call in message.tool_calls]
    lines = (f"- {call.tool_name} {call.args_as_json_str()[:200]}" for call in calls[-100:])
    prompt = next(as_said(turn))
    text = "\n".join([prompt.text, "", "[Your work on this broke off with an error, after these calls:", *lines]) + "]"
    return [as_message(replace(prompt, text=text))] if calls else []
