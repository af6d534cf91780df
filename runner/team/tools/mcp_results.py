"""The result of an MCP tool, as a model can take it."""

import base64
import json

from mcp import types

from moorage.runner.prompts import Image
from moorage.runner.team.tools.disk import MAX_IMAGE
from moorage.runner.team.tools.tool import Result, ToolError

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MAX_IMAGES = 20


def as_result(result: types.CallToolResult) -> Result:
    texts: list[str] = []
    images: list[Image] = []
    for item in result.content:
        match item:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                texts.append(text)
            case types.ResourceLink():
                texts.append(f"{item.name}: {item.uri}")
            case types.ImageContent() if _fits(item) and len(images) < _MAX_IMAGES:
                images.append(Image(item.mime_type, base64.b64decode(item.data)))
            case _:
                texts.append(f"[Left out: {item.type} content that a model cannot be given.]")
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    if result.is_error:
        raise ToolError("\n".join(texts) or "The tool failed.")
    return Result("\n".join(texts), tuple(images))


def _fits(image: types.ImageContent) -> bool:
    return image.mime_type in _IMAGE_TYPES and len(image.data) * 3 // 4 <= MAX_IMAGE
