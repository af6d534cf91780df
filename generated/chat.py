"""Made from specs/chat.json by `tox -e generate`. Do not edit."""

from typing import Literal, NotRequired, TypeAlias, TypedDict


class Model(TypedDict):
    id: str
    object: NotRequired[Literal["model"]]
    created: NotRequired[int]
    owned_by: NotRequired[Literal["docker-agent"]]


class ModelsResponse(TypedDict):
    object: NotRequired[Literal["list"]]
    data: list[Model]


class Function(TypedDict):
    name: str
    arguments: NotRequired[str | None]


class ToolCallReference(TypedDict):
    index: NotRequired[int | None]
    id: NotRequired[str | None]
    type: NotRequired[Literal["function"]]
    function: Function


class ChatCompletionUsage(TypedDict):
    prompt_tokens: NotRequired[int]
    completion_tokens: NotRequired[int]
    total_tokens: NotRequired[int]


class ChatCompletionDelta(TypedDict):
    role: NotRequired[Literal["assistant"]]
    content: NotRequired[str]
    reasoning_content: NotRequired[str]


class Health(TypedDict):
    status: NotRequired[Literal["ok"]]


FinishReason: TypeAlias = Literal["stop", "tool_calls", "error", "length"]


ToolChoice: TypeAlias = Literal["auto", "none"]


class StreamOptions(TypedDict):
    include_usage: NotRequired[bool | None]


ImageDetail: TypeAlias = Literal["auto", "low", "high"]


class ChatError(TypedDict):
    message: str
    type: Literal["invalid_request_error", "internal_error"]
    code: NotRequired[str]
    param: NotRequired[str]


TextContent: TypeAlias = str


StopText: TypeAlias = str


StopTexts: TypeAlias = list[str]


class ChatCompletionChunkChoice(TypedDict):
    index: int
    delta: ChatCompletionDelta
    finish_reason: NotRequired[FinishReason | None]


class ChatCompletionChunk(TypedDict):
    id: str
    object: NotRequired[Literal["chat.completion.chunk"]]
    created: int
    model: str
    choices: list[ChatCompletionChunkChoice]
    usage: NotRequired[ChatCompletionUsage]


class ErrorResponse(TypedDict):
    error: ChatError


class ImageUrl(TypedDict):
    url: str
    detail: NotRequired[ImageDetail | None]


class ContentPart(TypedDict):
    type: Literal["text", "image_url"]
    text: NotRequired[str | None]
    image_url: NotRequired[ImageUrl | None]


ContentParts: TypeAlias = list[ContentPart]


class ChatCompletionMessage(TypedDict):
    role: Literal["system", "user", "assistant", "tool", "developer"]
    content: NotRequired[TextContent | ContentParts | None]
    name: NotRequired[str | None]
    tool_call_id: NotRequired[str | None]
    tool_calls: NotRequired[list[ToolCallReference] | None]
    reasoning_content: NotRequired[str | None]


class ChatCompletionRequest(TypedDict):
    model: NotRequired[str | None]
    messages: list[ChatCompletionMessage]
    stream: NotRequired[bool | None]
    stream_options: NotRequired[StreamOptions | None]
    temperature: NotRequired[float | None]
    top_p: NotRequired[float | None]
    max_tokens: NotRequired[int | None]
    stop: NotRequired[StopText | StopTexts | None]
    max_completion_tokens: NotRequired[int | None]
    user: NotRequired[str | None]
    n: NotRequired[int | None]
    tool_choice: NotRequired[ToolChoice | None]


class ChatCompletionChoice(TypedDict):
    index: int
    message: ChatCompletionMessage
    finish_reason: NotRequired[FinishReason]


class ChatCompletionResponse(TypedDict):
    id: str
    object: NotRequired[Literal["chat.completion"]]
    created: int
    model: str
    choices: list[ChatCompletionChoice]
    usage: NotRequired[ChatCompletionUsage]
