"""A throw-away PgBouncer in transaction mode, in front of the tests' PostgreSQL server."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.live.trials.witness import until

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


@contextmanager
def pooled(cluster, url):
    """Yield a URL that leads to the same database."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = cluster.folder
    (folder / "users").write_text(f'"belated" "{cluster.password}"\n')
    (folder / "pool.ini").write_text(
        _SETTINGS.format(server=cluster.port, port=port, folder=folder)
    )

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-q", folder / "pool.ini"], **cluster.owner) as process:
        try:
            until(is_listening)
            yield url.replace(f":{cluster.port}/", f":{port}/")
        finally:
            process.kill()
