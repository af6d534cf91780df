"""AgentAPI's plain operations."""

from moorage.generated import agentapi as api
from moorage.handlers.call import Call, Upload
from moorage.handlers.problems import Problem

LARGEST_UPLOAD = 10 << 20


async def get_status(call: Call[None]) -> api.StatusResponseBody:
    agent = call.service.pool.agent
    return {"status": call.conversation.status, "agent_type": agent.type, "transport": agent.transport}


async def get_messages(call: Call[None]) -> api.MessagesResponseBody:
    messages = call.conversation.log.messages
    return {"messages": [{"id": m.id, "role": m.role, "content": m.content(), "time": m.time} for m in messages]}


async def post_message(call: Call[api.MessageRequestBody]) -> api.MessageResponseBody:
    content = call.body.get("content", "")
    with call.service.pool.writing(call.name) as conversation:
        if call.body.get("type") == "raw":
            await conversation.press(content)
        elif content.strip():
            await conversation.say(content)
        else:
            raise Problem(400, "A user message needs some text. To press Enter, send a raw message.")
    return {"ok": True}


async def post_upload(call: Call[dict[str, Upload | str]]) -> api.UploadResponseBody:
    file = call.body.get("file")
    if not isinstance(file, Upload):
        raise Problem.invalid(("body.file", "must be a file with a name"))
    if len(file.data) > LARGEST_UPLOAD:
        raise Problem(400, f"An upload is limited to {LARGEST_UPLOAD >> 20} MiB.", [("body.file", "is too large")])
    return {"ok": True, "filePath": str(call.service.uploads.save(file.name, file.data))}
