"""Opens the service's socket, and runs Uvicorn on it until it is told to stop."""

import errno
import signal
import socket
import sys
import threading

import uvicorn
from threadpoolctl import threadpool_limits

from belated.core.errors import BelatedError, quote
from belated.live.background import long_job
from belated.live.engine import Engine
from belated.live.model.fitter import load_kernels
from belated.live.service.app import create_app
from belated.live.service.guard import Guard, is_loopback

_KEEP_ALIVE = 75  # seconds. Proxies reuse an idle connection for 60, so they close it first
_GRACE = 25  # seconds to answer in after SIGTERM. Supervisors commonly kill at 30


def serve(
    database: str,
    host: str,
    port: int,
    token: str | None,
    *,
    read_token: str | None = None,
    defer_vacuum: bool = False,
) -> None:
    """Answer requests. On SIGTERM or Ctrl-C, answer those that were accepted, and return."""
    guard = Guard(token, host, read_token)
    with (
        listen(host, port, guarded=token is not None) as listener,
        Engine(database, defer_vacuum=defer_vacuum) as engine,
        threadpool_limits(1),  # the matrices are small, and idle BLAS threads spin
    ):
        server = server_for(engine, guard)
        # Uvicorn raises the signal again once it has stopped, which would end the process.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        print(f"Listening on {url_of(listener)}", file=sys.stderr, flush=True)
        # Compile now, so that the first model does not wait for it.
        threading.Thread(target=long_job()(load_kernels)).start()
        server.run([listener])


def server_for(engine: Engine, guard: Guard) -> uvicorn.Server:
    """Return a server that has yet to be given a socket."""
    config = uvicorn.Config(
        create_app(engine, guard),
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_GRACE,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int, *, guarded: bool) -> socket.socket:
    """Return a listening socket. Unless a token guards it, it must be on loopback."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise BelatedError(
            f"the host {quote(host)} is unknown; give an address of this machine, such as 127.0.0.1"
        ) from None
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    if not (guarded or is_loopback(str(address[0]))):
        raise BelatedError(
            f"other machines can reach {quote(host)}, so it needs a token; "
            "set BELATED_TOKEN to a long secret, or leave out --host"
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = {
            errno.EADDRINUSE: "the port is in use; stop what uses it, or give another --port",
            errno.EACCES: "the port is reserved; give a --port above 1023",
        }.get(error.errno or 0, f"{error.strerror}; check --host and --port")
        raise BelatedError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Return the address to give to a client."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
