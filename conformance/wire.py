"""One request and its answer."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import requests
import urllib3

from moorage.conformance.curl import curl
from moorage.conformance.findings import Fault, Unreachable

LARGEST_ANSWER = 64 << 20
VERIFY = os.environ.get("REQUESTS_CA_BUNDLE") or True
_SHOWN = 400
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


@dataclass(frozen=True, slots=True)
class Event:
    name: str | None
    data: Any
    """Parsed, if it is JSON."""
    id: str | None = None

    @classmethod
    def parse(cls, block: bytes) -> Self | None:
        lines = (line.decode(errors="replace").partition(":") for line in block.splitlines())
        fields = [(name, value.removeprefix(" ")) for name, _, value in lines]
        if not (data := [value for name, value in fields if name == "data"]):
            return None
        return cls(dict(fields).get("event"), parsed("\n".join(data)), dict(fields).get("id"))

    def __str__(self) -> str:
        return f"{self.name or 'data'} {json.dumps(self.data, ensure_ascii=False)}"[:_SHOWN]


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def blocks(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A stream's bytes, cut after each event."""
    rest = bytearray()
    for piece in pieces:
        searched = max(0, len(rest) - 3)
        rest += piece
        while end := _EVENT_END.search(rest, searched):
            yield bytes(rest[: end.end()])
            del rest[: end.end()]
            searched = 0


class Exchange(contextlib.ExitStack):
    """Each has a connection of its own, follows no redirect and uses no proxy. Only a stream needs closing."""

    def __init__(self, request: requests.PreparedRequest, key: str | None, patience: float) -> None:
        super().__init__()
        self.request, self._key, self._patience = request, key, patience
        self.content = bytearray()
        """All that has been read of the answer."""
        with contextlib.ExitStack() as stack, self._answering():
            adapter = stack.enter_context(contextlib.closing(requests.adapters.HTTPAdapter()))
            self._response = stack.enter_context(adapter.send(request, stream=True, timeout=patience, verify=VERIFY))
            self.status, self.headers = self._response.status_code, self._response.headers
            self.media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
            self.streams = self.media_type == "text/event-stream"
            self._blocks = blocks(self._pieces())
            self._deadline = time.monotonic() + patience
            if self.streams:
                self.push(stack.pop_all())
            else:
                self.content += b"".join(self._pieces())

    @property
    def body(self) -> Any:
        return parsed(self.content.decode(errors="replace"))

    def events(self) -> Iterator[Event]:
        """Those not read yet. Each call has the whole patience."""
        self._deadline = time.monotonic() + self._patience
        with self._answering():
            for block in self._blocks:
                self.content += block
                if event := Event.parse(block):
                    yield event

    def fault(self, expected: str, came: object = None) -> Fault:
        answer = f"{self.status} {self.media_type} {self.content[: _SHOWN * 4].decode(errors='replace')[:_SHOWN]}"
        return Fault(
            expected, answer.strip() if came is None else str(came)[: _SHOWN * 2], curl(self.request, self._key)
        )

    def _pieces(self) -> Iterator[bytes]:
        size = 0
        while piece := self._response.raw.read1(1 << 16, decode_content=True):
            if (size := size + len(piece)) > LARGEST_ANSWER:
                raise self.fault(f"an answer of at most {LARGEST_ANSWER >> 20} MiB", "a longer one")
            if time.monotonic() > self._deadline:
                raise TimeoutError  # Heartbeats alone keep the socket's own timeout from passing.
            yield piece

    @contextlib.contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except (OSError, urllib3.exceptions.HTTPError) as error:
            cause = error.args[0] if error.args else None
            if isinstance(cause, urllib3.exceptions.MaxRetryError):
                raise Unreachable(f"Nothing answers at {self.request.url}: {cause.reason}") from error
            late = isinstance(error, TimeoutError | requests.Timeout | urllib3.exceptions.TimeoutError)
            came = f"nothing more for {self._patience:g} s (see --timeout)" if late else f"a broken connection: {error}"
            raise Fault("a whole answer", came, curl(self.request, self._key)) from error
