"""A loopback relay to the tests' PostgreSQL server, which can fail on cue."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """`url` leads to the same database as the one given.

    While `frozen`, nothing is relayed. If `cut` is "before" or "after", the next connection to
    commit an insert is dropped, before the server has the commit or after it has carried it out.
    """

    def __init__(self, url):
        self.frozen, self.cut = False, None
        self._server = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._server[1]}/", f":{self._listener.getsockname()[1]}/")
        self._closed = threading.Event()
        self._threads = []

    def __enter__(self):
        self._start(self._accept)
        return self

    def __exit__(self, *_):
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._listener.close()

    def _start(self, target, *arguments):
        thread = threading.Thread(target=target, args=arguments, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _readable(self, *sockets):
        while not self._closed.is_set():
            ready = select.select(sockets, [], [], 0.05)[0]
            if self.frozen:
                self._closed.wait(0.05)
            else:
                yield from ready

    def _accept(self):
        for listener in self._readable(self._listener):
            self._start(self._relay, listener.accept()[0])

    def _relay(self, client):
        inserted = False
        with client, suppress(OSError), socket.create_connection(self._server) as server:
            for source in self._readable(client, server):
                if not (message := source.recv(1 << 16)):
                    return
                if source is server:
                    inserted |= b"INSERT 0 " in message or b"COPY " in message
                    client.sendall(message)
                    continue
                if b"COMMIT\0" in message:
                    if inserted and self.cut:
                        cut, self.cut = self.cut, None
                        if cut == "after":
                            server.sendall(message)
                            server.recv(1 << 16)
                        return
                    inserted = False
                server.sendall(message)
