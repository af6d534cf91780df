"""Opening a session: the handshake, resuming, and the asking mode."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection
from acp.meta import AGENT_METHODS
from acp.utils import request_model_from_dict
from pydantic import BaseModel, ValidationError

from moorage import __version__
from moorage.runner.acp.quirks import KNOWN, Quirks
from moorage.runner.acp.wording import explain
from moorage.runner.transport import Workplace

Settings: TypeAlias = schema.NewSessionResponse | schema.LoadSessionResponse
_Response = TypeVar("_Response", bound=BaseModel)

# We offer no files and no terminal: agents then use their own. Without notices, warnings would come as reply text.
_CAPABILITIES = schema.ClientCapabilities(session=schema.ClientSessionCapabilities(notices=schema.NoticeCapabilities()))


class Unusable(Exception):
    """The agent runs, but cannot be served. The message is for the user."""


@dataclass(frozen=True, slots=True)
class OpenSession:
    id: str
    resumed: bool
    takes_images: bool
    quirks: Quirks
    logins: Sequence[str]
    """How it says that one logs in."""


async def open_session(agent: Connection, command: Sequence[str], workplace: Workplace, old: str | None) -> OpenSession:
    hello = await _initialize(agent)
    able = hello.agent_capabilities or schema.AgentCapabilities()
    quirks = KNOWN.get(hello.agent_info.name if hello.agent_info else "", Quirks())
    logins = [method.description or method.name for method in hello.auth_methods or ()]
    try:
        id, settings = await _resume_or_begin(agent, able, str(workplace.directory.absolute()), old)
    except RequestError as error:
        raise Unusable(f"The agent opened no session. {explain(error, logins)}") from None
    if workplace.safety in ("strict", "restricted") and (
        obstacle := _obstacle(quirks, command, workplace) or await _apply(agent, id, settings, quirks.asking)
    ):
        raise Unusable(
            f"--safety {workplace.safety} needs an agent that asks before it acts, but {obstacle}. "
            "With --safety balanced, the agent's own settings decide what it asks."
        )
    takes_images = bool(able.prompt_capabilities and able.prompt_capabilities.image)
    return OpenSession(id, isinstance(settings, schema.LoadSessionResponse), takes_images, quirks, logins)


async def _call(agent: Connection, name: str, request: BaseModel, shape: type[_Response]) -> _Response:
    try:
        return await request_model_from_dict(agent, AGENT_METHODS[name], request, shape)
    except ValidationError:
        raise Unusable(f"The command's answer to ACP's {AGENT_METHODS[name]} has the wrong shape.") from None


async def _initialize(agent: Connection) -> schema.InitializeResponse:
    request = schema.InitializeRequest(
        protocol_version=PROTOCOL_VERSION,
        client_capabilities=_CAPABILITIES,
        client_info=schema.Implementation(name="moorage", version=__version__),
    )
    try:
        hello = await _call(agent, "initialize", request, schema.InitializeResponse)
    except RequestError as error:
        raise Unusable(f"The command failed ACP's handshake: {explain(error)}.") from None
    if hello.protocol_version != PROTOCOL_VERSION:
        raise Unusable(f"The agent speaks version {hello.protocol_version} of ACP, and moorage {PROTOCOL_VERSION}.")
    return hello


async def _resume_or_begin(
    agent: Connection, able: schema.AgentCapabilities, cwd: str, old: str | None
) -> tuple[str, Settings]:
    resumes = able.session_capabilities and able.session_capabilities.resume is not None
    if old and (resumes or able.load_session):
        method = "session_resume" if resumes else "session_load"  # Only loading replays the history.
        again = schema.LoadSessionRequest(session_id=old, cwd=cwd, mcp_servers=[])
        with contextlib.suppress(RequestError):
            return old, await _call(agent, method, again, schema.LoadSessionResponse)
    request = schema.NewSessionRequest(cwd=cwd, mcp_servers=[])
    new = await _call(agent, "session_new", request, schema.NewSessionResponse)
    return new.session_id, new


def _obstacle(quirks: Quirks, command: Sequence[str], workplace: Workplace) -> str | None:
    if quirks.only_when_denied and workplace.safety != "restricted":
        return "this one has no such mode"
    for word in (*command, *(f"{name}={value}" for name, value in workplace.environment.items())):
        if re.fullmatch(quirks.never_asks, word):
            return f"{word} keeps this one from asking"
    return None


async def _apply(agent: Connection, id: str, settings: Settings, wanted: Mapping[str, str]) -> str | None:
    """Make the settings, or say what stood in the way. A mode is a config option, or in older agents apart."""
    for name, value in wanted.items():
        option = next((o for o in settings.config_options or () if name in (o.id, o.category)), None)
        try:
            if isinstance(option, schema.SessionConfigOptionSelect) and value in _values(option):
                if option.current_value != value and not await _select(agent, id, option.id, value):
                    return f"this one did not set {name} to {value!r}"
            elif name == "mode" and settings.modes and value in (mode.id for mode in settings.modes.available_modes):
                if settings.modes.current_mode_id != value:
                    await agent.send_request(AGENT_METHODS["session_set_mode"], {"sessionId": id, "modeId": value})
            else:
                return f"this one offers no {name} {value!r}"
        except RequestError as error:
            return f"this one refused to set {name} to {value!r} ({explain(error)})"
    return None


def _values(option: schema.SessionConfigOptionSelect) -> list[str]:
    groups = (each.options if isinstance(each, schema.SessionConfigSelectGroup) else [each] for each in option.options)
    return [choice.value for group in groups for choice in group]


async def _select(agent: Connection, id: str, option: str, value: str) -> bool:
    request = schema.SetSessionConfigOptionSelectRequest(session_id=id, config_id=option, value=value)
    now = await _call(agent, "session_set_config_option", request, schema.SetSessionConfigOptionResponse)
    return any((each.id, each.current_value) == (option, value) for each in now.config_options)
