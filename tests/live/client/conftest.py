from contextlib import ExitStack

import pytest

from belated import Client
from tests.live.client.proxy import Proxy
from tests.live.service.conftest import clock, start  # noqa: F401


@pytest.fixture
def service(request, sqlite):
    return request.getfixturevalue("start")(sqlite)


@pytest.fixture
def direct(service):
    """A client that meets no failure, of a learner whose model is ready."""
    with Client(str(service.base_url), "shop", "1h", timeout=120) as client:
        client.predict(["a", "b"])
        yield client


@pytest.fixture
def proxy(service, direct):
    proxy = Proxy(service)
    yield proxy
    proxy.release.set()
    proxy.down()


@pytest.fixture
def connect(proxy):
    """Opens a client behind the proxy. Calls that must succeed wait as long as they need."""
    with ExitStack() as stack:

        def connect(name="shop", timeout=60, **settings):
            client = stack.enter_context(Client(proxy.url, name, timeout=timeout, **settings))
            stack.callback(setattr, client._connection, "timeout", 0.1)
            return client

        yield connect


@pytest.fixture
def client(connect):
    return connect()
