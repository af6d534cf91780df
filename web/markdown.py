"""The program that renders markdown. For each line of input, a JSON list of texts, it writes a list of their HTML."""

import html
import sys
from typing import Any

import nh3
import orjson
from markdown_it import MarkdownIt

_DEEPEST = 30
_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"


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


# A link's definition would hide its text from the reader, and each use of it repeats its URL, however long.
_parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
_parser.block.ruler.before("table", "check", _check, {"alt": ["blockquote"]})  # That chain runs at each table row.
_parser.inline.ruler.before("text", "check", _check)
_cleaner = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"*": set(), "a": {"href"}, "code": {"class"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def _render(text: str) -> str:
    try:
        tokens = _parser.parse(text)
    except _Tangled:
        return f"<pre><code>{html.escape(text)}</code></pre>"
    for token in tokens:
        if style := token.attrs.get("style"):  # A cell's alignment. A strict page allows no style attribute.
            token.attrs = {"align": str(style).removeprefix("text-align:")}
    return _cleaner.clean(_parser.renderer.render(tokens, _parser.options, {}))


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(orjson.dumps(list(map(_render, orjson.loads(line)))) + b"\n")
        sys.stdout.buffer.flush()
