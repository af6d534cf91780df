"""What a browser lets the pages do."""

import re
from collections.abc import Iterable

_STRICT = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'"
_ORIGIN = re.compile(r"(https?://(?:\*\.)?[a-z0-9.-]+(?::(?:\d+|\*))?)(?:/.*)?", re.ASCII | re.IGNORECASE)

DOCS = f"{_STRICT}; img-src 'self' data:; form-action 'none'; frame-ancestors 'none'"


def chat(framers: Iterable[str]) -> str:
    """Besides its own origin, these may frame the page. What a policy cannot express, such as a regex, may not."""
    sources = ["'self'"]
    for framer in framers:
        if framer == "*":
            sources.append(framer)
        elif match := _ORIGIN.fullmatch(framer):
            sources.append(match[1])
    return (
        f"{_STRICT}; img-src 'self'; form-action 'none'; frame-ancestors {' '.join(sources)}; "
        "require-trusted-types-for 'script'; trusted-types markdown"
    )
