"""The undocumented behaviour of other libraries that the live learner relies on."""

import asyncio
import socket
import threading
import time
from contextlib import closing

import httpx
import psycopg
import pytest
import uvicorn
from fastapi import FastAPI, Request

from belated.live.client import replies
from belated.live.client.transport import Transport
from belated.live.store import versions
from belated.live.store.database import Database
from belated.live.store.postgresql import PostgreSQL


def test_psycopg_runs_statements_through_wait_and_wakes_it_while_the_server_is_silent(postgresql):
    with closing(PostgreSQL(postgresql).connect()) as connection:
        connection.silence, outcome = 0.01, "an answer"
        try:
            connection.execute("SELECT pg_sleep(5)")
        except (psycopg.Error, AttributeError, TypeError) as error:
            outcome = str(error)
    assert outcome == "no answer for 0.01 seconds", (
        "psycopg's Connection.wait has changed, so a frozen server would hang a learner; "
        "mend _Connection in store/postgresql.py"
    )


def test_httpcore_traces_a_request_before_its_first_byte_leaves():
    class Late(threading.Event):
        def set(self):
            raise replies.NoReplyError("traced")

    with socket.create_server(("127.0.0.1", 0)) as server:
        with closing(Transport(f"http://127.0.0.1:{server.getsockname()[1]}", None)) as transport:
            soon = time.monotonic() + 5
            with pytest.raises(replies.NoReplyError) as stopped:
                transport.exchange(replies.Request("GET", "/"), soon, soon, Late())
        server.settimeout(5)
        with server.accept()[0] as peer:
            received = peer.recv(1)
    assert (str(stopped.value), received) == ("traced", b""), (
        "httpcore's trace events have changed, so a client cannot tell whether a request was sent; "
        "mend Transport.exchange in client/transport.py"
    )


def test_uvicorn_has_a_flag_that_stops_its_server():
    server = uvicorn.Server(uvicorn.Config(FastAPI(), log_config=None))
    assert getattr(server, "should_exit", None) is False, (
        "Uvicorn's Server.should_exit has gone; mend the signal handlers in service/server.py"
    )


def test_fastapi_leaves_the_matched_route_in_the_scope():
    app = FastAPI()

    @app.get("/")
    async def index(request: Request):
        return getattr(request.scope.get("route"), "name", None)

    async def get():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return (await client.get("http://localhost/")).json()

    assert asyncio.run(get()) == "index", (
        "FastAPI does not set scope['route'], so metrics lose their routes; mend service/app.py"
    )


def test_alembic_runs_its_environment_under_the_name_env_py(sqlite):
    with Database(sqlite) as database, database.reading() as transaction:
        assert versions.TABLE in transaction.tables(), (
            "no migration ran; check the module name that store/migrations/env.py expects"
        )
