import threading
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest

from belated.live.engine import Engine
from belated.live.service.guard import Guard
from belated.live.service.server import listen, server_for, url_of


@dataclass
class Clock:
    now: float = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def start(clock):
    """Serves a database from a thread, on a port of its own. Returns a client, with `.engine`."""
    with ExitStack() as stack:

        def start(database, token=None, read_token=None):
            engine = stack.enter_context(Engine(database, clock=clock, seed=0))
            listener = stack.enter_context(listen("127.0.0.1", 0, guarded=False))
            url = url_of(listener)
            server = server_for(engine, Guard(token, read_token=read_token))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = httpx.Client(base_url=url, timeout=60, trust_env=False)
            client.engine = engine
            return stack.enter_context(client)

        yield start


@pytest.fixture
def client(start, sqlite):
    """A client of a service that has the learner `shop`, with a window of an hour."""
    client = start(sqlite)
    client.put("/v1/learners/shop", json={"window": "1h"}).raise_for_status()
    return client
