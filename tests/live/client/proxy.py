"""A proxy on loopback before a service, which fails as it is told to."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy:
    """`plan` maps the end of a path to what its next requests meet, and `always` is for the rest.

    Each is a function of the handler, such as `lose`. `seen` has every request's method and path.
    """

    def __init__(self, service):
        self.service, self.plan, self.always, self.seen = service, {}, forward, []
        self.release, self._port, self._server = threading.Event(), 0, None
        self.up()
        self.url = f"http://127.0.0.1:{self._port}"

    def up(self):
        self._server = server = _Server(("127.0.0.1", self._port), _Handler)
        server.proxy, self._port = self, server.server_port
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def down(self):
        """Refuse connections."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def count(self, end):
        return sum(path.endswith(end) for _, path in self.seen)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.proxy = proxy = self.server.proxy
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append((self.command, self.path))
        planned = [steps for end, steps in proxy.plan.items() if steps and self.path.endswith(end)]
        with suppress(ConnectionError):  # the client has given up
            (planned[0].pop(0) if planned else proxy.always)(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any  # noqa: N815

    def ask(self):
        headers = {"Content-Type": "application/json"}
        return self.proxy.service.request(
            self.command, self.path, content=self.body, headers=headers
        )

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"content-length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def forward(handler):
    answer = handler.ask()
    handler.answer(answer.status_code, answer.content, dict(answer.headers))


def lose(handler):
    """The service commits, and its answer is lost."""
    handler.ask()
    handler.connection.shutdown(socket.SHUT_RDWR)


def cut(handler):
    """Half of the answer comes."""
    answer = handler.ask()
    half = answer.content[: len(answer.content) // 2]
    handler.answer(answer.status_code, half, dict(answer.headers))


def hang(handler):
    handler.proxy.release.wait()


def hold(handler):
    """The request reaches the service once it is released."""
    hang(handler)
    forward(handler)


def drip(handler):
    """An answer's headers come a byte at a time, without end."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nPadding: ")
    while not handler.proxy.release.wait(0.02):
        handler.wfile.write(b"x")


def reply(status, body=b"", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda handler: handler.answer(status, body, named)
