"""A request as a line to paste."""

import shlex

import requests

_LONGEST_BODY = 1000


def body_of(request: requests.PreparedRequest) -> bytes:
    body = request.body
    return body.encode() if isinstance(body, str) else body if isinstance(body, bytes) else b""


def curl(request: requests.PreparedRequest, key: str | None) -> str:
    """A line for bash or zsh, with the key as $KEY."""
    words, body = ["curl -Ni -X", str(request.method), _quote(str(request.url).encode())], body_of(request)
    for name, value in request.headers.items():
        if key and value == f"Bearer {key}":
            words.append('-H "Authorization: Bearer $KEY"')
        elif (name, value) != ("Content-Length", str(len(body))):
            words += "-H", _quote((f"{name}: {value!s}" if value else f"{name};").encode("latin-1"))
    if not body:
        return " ".join(words)
    if len(body) > _LONGEST_BODY and not body.strip(body[:1]):
        source = f"head -c {len(body)} /dev/zero | tr '\\0' {_quote(body[:1])}"
    elif b"\0" in body or body.startswith(b"@"):
        source = f"printf %b '{_escape(body)}'"
    else:
        return " ".join([*words, "--data-binary", _quote(body)])
    return " ".join([source, "|", *words, "--data-binary @-"])


def _quote(data: bytes) -> str:
    if data.isascii() and data.decode().isprintable():
        return shlex.quote(data.decode())
    return f"$'{_escape(data)}'"


def _escape(data: bytes) -> str:
    return data.decode("latin-1").encode("unicode_escape").decode().replace("'", r"\x27")
