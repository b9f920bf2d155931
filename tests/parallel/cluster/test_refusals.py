import socket
import sys

import pytest

from belated import BelatedError
from belated.parallel.cluster import RayExecutor


def test_a_closed_port_is_refused():
    with socket.socket() as reserved:  # bound, so nobody else can listen there
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(BelatedError, match=f"no Ray cluster answers at {address}"):
            RayExecutor(address)


@pytest.mark.parametrize("address", ["", "locl", "127.0.0.1", "127.0.0.1:99999", "http://[::1]:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(BelatedError, match="is not a Ray address"):
        RayExecutor(address)


@pytest.mark.parametrize("workers", [0, 1.5, 10_000])
def test_an_impossible_number_of_local_workers_is_refused(workers):
    with pytest.raises(BelatedError, match="workers"):
        RayExecutor("local", workers)


def test_a_missing_ray_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(BelatedError, match=r"pip install '\.\[ray\]'"):
        RayExecutor()
