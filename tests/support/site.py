"""A real web server on loopback whose replies a test sets."""

import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HTML = {"Content-Type": "text/html; charset=utf-8"}


@dataclass
class Request:
    at: float
    method: str
    path: str
    headers: dict
    body: bytes


class Site:
    """A route is a body, a (status, headers, body), a function of the request that gives either, or a list of those.

    A list is served in turn, and its last reply repeats. A route without a query also answers any query.
    """

    def __init__(self, routes=None):
        self.routes = dict(routes or {})
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def answer(self, request):
        self.requests.append(request)
        reply = self.routes.get(request.path, self.routes.get(request.path.split("?")[0], (404, HTML, "not found")))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply):
            reply = reply(request)
        status, headers, body = reply if isinstance(reply, tuple) else (200, HTML, reply)
        return status, headers, body.encode() if isinstance(body, str) else body


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(time.monotonic(), self.command, self.path, dict(self.headers), sent)
        status, headers, body = self.server.site.answer(request)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_HEAD = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
