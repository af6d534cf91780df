"""Markdown as HTML that a page can show."""

import asyncio
import functools
import html
from collections.abc import Callable
from typing import Any

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.problems import Problem

MOST_CHARACTERS = 400_000
_DEEPEST = 30
_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"


async def render_markdown(call: Call[api.MarkdownTexts]) -> api.RenderedMarkdown:
    texts = call.body.get("texts", [])
    if sum(map(len, texts)) > MOST_CHARACTERS:
        raise Problem(413, f"The texts are limited to {MOST_CHARACTERS:,} characters in all.")
    return {"html": await asyncio.to_thread(lambda: list(map(_renderer(), texts)))}


class _Tangled(Exception):
    pass


def _check(state: Any, *_: object) -> bool:
    """A parser's rule that matches nothing.

    Deep nesting is slow, and in the end the parser drops its text. A table's missing cells are filled in, so a few
    kilobytes can make a million.
    """
    if state.level > _DEEPEST or len(state.tokens) > len(state.src) + 1000:
        raise _Tangled
    return False


@functools.cache
def _renderer() -> Callable[[str], str]:
    import nh3  # Only a server whose page is open pays for these.
    from markdown_it import MarkdownIt

    # A link's definition would hide its text from the reader, and each use of it repeats its URL, however long.
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
    parser.block.ruler.before("table", "check", _check, {"alt": ["blockquote"]})  # That chain runs at each table row.
    parser.inline.ruler.before("text", "check", _check)
    cleaner = nh3.Cleaner(
        tags=set(_TAGS.split()),
        attributes={"*": set(), "a": {"href"}, "code": {"class"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )

    def render(text: str) -> str:
        try:
            tokens = parser.parse(text)
        except _Tangled:
            return f"<pre><code>{html.escape(text)}</code></pre>"
        for token in tokens:
            if style := token.attrs.get("style"):  # A cell's alignment. A strict page allows no style attribute.
                token.attrs = {"align": str(style).removeprefix("text-align:")}
        return cleaner.clean(parser.renderer.render(tokens, parser.options, {}))

    return render
