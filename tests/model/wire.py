"""One HTTP connection, and how a reply's steps go out on it."""

import asyncio
import itertools
import time
from http.client import responses as phrases

import httptools
import orjson

from tests.model import anthropic, chat, gemini, responses
from tests.model.request import Request
from tests.model.steps import Call, Cut, Fail, Gate, Reply, Stall, Think

DIALECTS = (chat, responses, anthropic, gemini)
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


class Connection(asyncio.Protocol):
    """`steps_for` turns a request into its reply. The connection is in `open_connections` while it lasts."""

    def __init__(self, steps_for, open_connections):
        self._steps_for, self._open = steps_for, open_connections
        self._parser = httptools.HttpRequestParser(self)
        self._task = None

    def connection_made(self, transport):
        self.transport = transport
        self._open.add(self)

    def connection_lost(self, error):
        self._open.discard(self)
        if self._task:
            self._task.cancel()

    def data_received(self, data):
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade:
            self.transport.close()

    def on_message_begin(self):
        self._url, self._headers, self._body = b"", {}, []

    def on_url(self, url):
        self._url += url

    def on_header(self, name, value):
        self._headers[name.decode().lower()] = value.decode("latin-1")

    def on_body(self, body):
        self._body.append(body)

    def on_message_complete(self):
        path, method = self._url.decode(), self._parser.get_method()
        dialect = next((d for d in DIALECTS if path.partition("?")[0].endswith(d.PATHS)), None)
        if dialect and method == b"POST":
            request = Request(dialect, path, self._headers, b"".join(self._body))
            self._task = asyncio.create_task(self._answer(dialect, request))
        else:
            self.transport.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")

    async def _answer(self, dialect, request):
        try:
            await self._play(dialect, request, self._steps_for(request))
        except asyncio.CancelledError:
            request.hung_up = True
        except Exception:
            self.transport.close()  # A fault in a script should not look like a stall.
            raise
        finally:
            request.finished = time.monotonic()

    async def _play(self, dialect, request, steps):
        reply = Reply(steps)
        events, began = dialect.stream(reply, request), False

        def send(pieces):
            head = [] if began else [_STREAM_HEAD]
            self.transport.writelines([*head, *(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)])

        for step in steps:
            match step:
                case Stall() | Gate():
                    await step.wait()
                case Cut():
                    return self.transport.close()
                case Fail() if began:
                    return send([dialect.stream_error(step), b""])
                case Fail():
                    return self._send_json(step.status, dialect.error(step), step.headers)
                case str() | Think() | Call() if request.streamed:
                    send(itertools.takewhile(bool, events))
                    began = True
        return send([*events, b""]) if request.streamed else self._send_json(200, dialect.whole(reply, request), {})

    def _send_json(self, status, data, headers):
        body = orjson.dumps(data)
        headers = {"content-type": "application/json", "content-length": len(body), **headers}
        lines = [f"HTTP/1.1 {status} {phrases.get(status, '')}", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
        self.transport.write("\r\n".join(lines).encode() + body)
