"""Markdown as HTML that a page can show."""

import asyncio

from moorage.generated import agentapi as api
from moorage.handlers.call import Call


async def render_markdown(call: Call[api.MarkdownTexts]) -> api.RenderedMarkdown:
    return {"html": await asyncio.to_thread(_render, call.body.get("texts", []))}


def _render(texts: list[str]) -> list[str]:
    import nh3  # Only a server whose page is open pays for these.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default").disable("image")
    return [nh3.clean(parser.render(text)) for text in texts]
