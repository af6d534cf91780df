"""Made from specs/agentapi.json by `tox -e generate`. Do not edit."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

AgentStatus: TypeAlias = Literal["running", "stable"]


ConversationRole: TypeAlias = Literal["agent", "user"]


MessageType: TypeAlias = Literal["raw", "user"]


Transport: TypeAlias = Literal["acp", "pty"]


ErrorLevel: TypeAlias = Literal["error", "warning"]


class Message(TypedDict):
    id: int
    role: ConversationRole
    content: str
    time: str


MessageRequestBody = TypedDict(
    "MessageRequestBody",
    {
        "$schema": NotRequired[str],
        "content": str,
        "type": MessageType,
    },
)


MessageResponseBody = TypedDict(
    "MessageResponseBody",
    {
        "$schema": NotRequired[str],
        "ok": bool,
    },
)


MessagesResponseBody = TypedDict(
    "MessagesResponseBody",
    {
        "$schema": NotRequired[str],
        "messages": list[Message],
    },
)


StatusResponseBody = TypedDict(
    "StatusResponseBody",
    {
        "$schema": NotRequired[str],
        "status": AgentStatus,
        "agent_type": str,
        "transport": Transport,
    },
)


UploadResponseBody = TypedDict(
    "UploadResponseBody",
    {
        "$schema": NotRequired[str],
        "ok": bool,
        "filePath": str,
    },
)


class MessageUpdateBody(TypedDict):
    id: int
    role: ConversationRole
    message: str
    time: str


class StatusChangeBody(TypedDict):
    status: AgentStatus
    agent_type: str


class ScreenUpdateBody(TypedDict):
    screen: str


class ErrorBody(TypedDict):
    level: ErrorLevel
    message: str
    time: str


class ErrorDetail(TypedDict):
    location: NotRequired[str]
    message: NotRequired[str]
    value: NotRequired[Any]


ErrorModel = TypedDict(
    "ErrorModel",
    {
        "$schema": NotRequired[str],
        "type": NotRequired[str],
        "title": NotRequired[str],
        "status": NotRequired[int],
        "detail": NotRequired[str],
        "instance": NotRequired[str],
        "errors": NotRequired[list[ErrorDetail] | None],
    },
)


class Done(TypedDict):
    ok: NotRequired[Literal[True]]


class Health(TypedDict):
    status: NotRequired[Literal["ok"]]


class Approval(TypedDict):
    id: str
    kind: Literal["permission", "setup", "input"]
    title: str
    detail: str
    options: list[str]
    time: str


class ApprovalList(TypedDict):
    approvals: list[Approval]


class ConversationSummary(TypedDict):
    id: str
    anonymous: bool
    model: str
    status: AgentStatus
    live: bool
    asking: bool
    messages: int
    updated: str


class ConversationList(TypedDict):
    conversations: list[ConversationSummary]


class ToolCall(TypedDict):
    id: str
    title: str
    status: Literal["running", "done", "failed"]
    detail: str


class ActivityText(TypedDict):
    message: int
    text: str
    exact: bool


class ActivityView(TypedDict):
    message: int
    keep: int
    text: str


class ActivityNote(TypedDict):
    message: int
    text: str


class ActivityThought(TypedDict):
    message: int
    text: str


class ActivityToolCall(TypedDict):
    message: int
    tool_call: ToolCall


class ActivityAnswered(TypedDict):
    id: str


class ActivityUsage(TypedDict):
    prompt_tokens: int
    completion_tokens: int


Outcome: TypeAlias = Literal["stop", "length", "interrupted", "failed"]


class TerminalRow(TypedDict):
    index: int
    text: str


class TerminalCursor(TypedDict):
    row: int
    column: int


class TerminalFrame(TypedDict):
    height: int
    rows: list[TerminalRow]
    cursor: NotRequired[TerminalCursor]
    paste: bool
    application_keys: bool


Text: TypeAlias = str


class MarkdownTexts(TypedDict):
    texts: list[Text]


class RenderedMarkdown(TypedDict):
    html: list[str]


Decision: TypeAlias = Literal["allow", "deny"]


class ApprovalDecision(TypedDict):
    decision: NotRequired[Decision]
    option: NotRequired[int]


class ActivityMessage(TypedDict):
    id: int
    role: ConversationRole
    time: str
    text: str
    exact: bool
    view: NotRequired[str]
    note: str
    outcome: NotRequired[Outcome]
    thought: str
    tool_calls: list[ToolCall]


class ActivitySnapshot(TypedDict):
    status: AgentStatus
    messages: list[ActivityMessage]
    approvals: list[Approval]
    errors: list[ErrorBody]


class ActivityEnd(TypedDict):
    reason: Outcome
