"""Runs the service until it is told to stop."""

import signal
import sys
import threading

import uvicorn
from threadpoolctl import threadpool_limits

from belated.live.background import sharing
from belated.live.engine import Engine
from belated.live.model import kernels
from belated.live.service.app import create_app
from belated.live.service.guard import Guard
from belated.live.service.listener import listen, url_of

_IDLE = 75  # seconds. Proxies reuse an idle connection for 60, so they must be the ones to close it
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
            signal.signal(stop, server.handle_exit)
        print(f"Listening on {url_of(listener)}", file=sys.stderr, flush=True)
        # Or the first model would wait for the compiler.
        threading.Thread(target=sharing()(kernels.load)).start()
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
        timeout_keep_alive=_IDLE,
        timeout_graceful_shutdown=_GRACE,
    )
    return uvicorn.Server(config)
