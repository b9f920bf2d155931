"""Short timeouts only where a call must fail, so that a slow machine fails no test."""

from contextlib import contextmanager


@contextmanager
def hurried(client, timeout=0.3):
    connection = client._connection
    before, connection.timeout = connection.timeout, timeout
    try:
        yield
    finally:
        connection.timeout = before
