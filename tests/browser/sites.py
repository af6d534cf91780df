"""Other servers that a browser meets: a proxy with a path prefix, and a foreign site."""

import contextlib
import http.client
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class _Quiet(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class _Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class ForeignSite(_Site):
    """Frames whatever `?frame=` names."""

    def __init__(self):
        super().__init__(_Framing)


class _Framing(_Quiet):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        for url in parse_qs(urlsplit(self.path).query).get("frame", ()):
            self.wfile.write(f'<iframe src="{url}" width="500" height="600"></iframe>'.encode())


class Proxy(_Site):
    """Shows `upstream`, a port, under a prefix. `requests` holds the path and the headers of each."""

    def __init__(self, prefix):
        super().__init__(_Forwarding)
        self.prefix, self.upstream, self.down, self.open = prefix, None, False, set()

    def cut(self):
        """Break every connection, and take none until `down` is false again."""
        self.down = True
        for each in list(self.open):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.cut()
        super().__exit__(*error)


class _Forwarding(_Quiet):
    def do_GET(self):
        proxy = self.server
        proxy.requests.append((self.path, self.headers))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.suppress(OSError, http.client.HTTPException):
            if not self.path.startswith(f"{proxy.prefix}/"):
                self.send_error(404)
                return
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", proxy.upstream)) as upstream:
                upstream.connect()
                proxy.open.add(upstream.sock)
                if proxy.down:
                    self.send_error(502)
                    return
                headers = {**self.headers, "Host": "localhost"}
                upstream.request(self.command, self.path.removeprefix(proxy.prefix), body, headers)
                self._relay(upstream.getresponse())

    do_POST = do_DELETE = do_GET

    def _relay(self, response):
        with response:
            self.send_response_only(response.status)
            for field, value in response.getheaders():
                if field != "transfer-encoding":
                    self.send_header(field, value)
            self.end_headers()
            while piece := response.read1():
                self.wfile.write(piece)
