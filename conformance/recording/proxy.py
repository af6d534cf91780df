"""A small reverse proxy, in which a function sees each exchange and may change it."""

import contextlib
import http.client
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from moorage.conformance.wire import LARGEST_ANSWER, blocks

_HOP_BY_HOP = ("connection", "transfer-encoding", "content-length")


@dataclass(slots=True)
class Request:
    method: str
    path: str
    headers: dict[str, str]
    """By their names in lower case."""
    body: bytes


@dataclass(slots=True)
class Reply:
    status: int
    headers: dict[str, str]
    parts: Iterator[bytes]
    """The events of a stream, or else the whole body."""

    @property
    def streams(self) -> bool:
        return self.headers.get("content-type", "").startswith("text/event-stream")


Forward = Callable[[Request], Reply]


@contextlib.contextmanager
def proxy(url: str, handle: Callable[[Request, Forward], Reply]) -> Iterator[str]:
    """Gives its own URL. Leaving cuts the streams that are still open, and waits for their threads."""
    upstream = urlsplit(url)
    sockets: set[socket.socket] = set()

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            length = int(self.headers.get("content-length", 0))
            body = self.rfile.read(length) if length <= LARGEST_ANSWER else b""
            headers = {name.lower(): value for name, value in self.headers.items()}
            with contextlib.suppress(OSError, http.client.HTTPException), contextlib.ExitStack() as self.cleanup:
                reply = handle(Request(self.command, self.path, headers, body), self.forward)
                self.send_response_only(reply.status)
                for name in reply.headers.keys() - _HOP_BY_HOP:
                    self.send_header(name, reply.headers[name])
                self.end_headers()
                for part in reply.parts:
                    self.wfile.write(part)

        def forward(self, request: Request) -> Reply:
            connection = self.cleanup.enter_context(contextlib.closing(http.client.HTTPConnection(upstream.netloc)))
            connection.connect()
            sockets.add(connection.sock)
            self.cleanup.callback(sockets.discard, connection.sock)
            length = {"content-length": str(len(request.body))} if request.body else {}
            connection.request(request.method, request.path, request.body or None, request.headers | length)
            response = self.cleanup.enter_context(connection.getresponse())
            reply = Reply(response.status, {name.lower(): value for name, value in response.getheaders()}, iter(()))
            reply.parts = blocks(iter(response.read1, b"")) if reply.streams else iter([response.read()])
            return reply

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_TRACE = do_QUERY = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = False
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
            for each in list(sockets):
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
