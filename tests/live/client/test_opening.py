"""The token, the address, and what a client needs of its process."""

import logging
import os
import subprocess
import sys
import traceback

import pytest

from belated import BelatedError, Client
from belated.live.errors import RefusalError, UnavailableError

TOKEN = "sésame-42"


def python(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_deciding_and_falling_back_load_nothing_heavy(proxy, tmp_path):
    program = """
import sys, belated
with belated.Client(sys.argv[1], "shop", "1h", timeout=60) as client:
    client.reward(client.decide(["a", "b"], {"n": float("nan")}).id, 1)
    client.reward_many([{"id": client.rank(["a"], slots=1).id, "value": 1, "action": "a"}])
    client.export(sys.argv[2])
print(belated.Client(sys.argv[3], timeout=0.1).decide(["a"], default="a").fallback)
print({"numpy", "numba", "polars", "pydantic"} & {*sys.modules})
"""
    proxy.always = lambda handler: handler.answer(502, b"", {})
    printed = python(program, str(proxy.service.base_url), tmp_path / "log.parquet", proxy.url)
    assert printed == "True\nset()"


def test_what_is_owed_is_delivered_at_exit(proxy, direct):
    proxy.plan = {
        "/decisions": [lambda one: (one.ask(), one.answer(503, b"", {"Retry-After": 99}))]
    }
    program = """
import sys, belated
client = belated.Client(sys.argv[1], "shop", timeout=60)
print(client.decide(["a"], default="a").id)
"""
    assert direct.lookup(python(program, proxy.url))["active"] is False


def test_a_missing_httpx_names_the_extra(proxy):
    program = """
import sys; sys.modules["httpx"] = None
from belated import BelatedError, Client
try:
    Client(sys.argv[1])
except BelatedError as error:
    print(error)
"""
    assert python(program, proxy.url).startswith("the 'client' extra is not installed")


def test_the_token_is_sent_and_never_shown(request, tmp_path, caplog, proxy):
    caplog.set_level(logging.DEBUG)
    url = str(request.getfixturevalue("start")(tmp_path / "guarded.db", TOKEN).base_url)
    with Client(url + "/", "shop", "1h", token=TOKEN + "\n", timeout=60) as client:
        assert (client.status()["window"], repr(client)) == (3600, f"Client('{url}', 'shop')")
    with pytest.raises(RefusalError, match="the token is missing or wrong") as caught:
        Client(url, "shop", token=TOKEN + "x", timeout=60)
    assert (caught.value.code, caught.value.status) == ("unauthorized", 401)
    errors = [caught.value]
    proxy.down()
    for kind, call in [
        (BelatedError, lambda: Client(url, token=f"{TOKEN}\r\nHost: x")),
        (BelatedError, lambda: Client(url, token=TOKEN.encode())),
        (BelatedError, lambda: Client(url.replace("//", f"//user:{TOKEN}@"))),
        (BelatedError, lambda: Client(f"{url}/?token={TOKEN}")),
        (UnavailableError, lambda: Client(proxy.url, token=TOKEN, timeout=0.1).status()),
    ]:
        with pytest.raises(kind) as caught:
            call()
        errors.append(caught.value)
    shown = [line for error in errors for line in traceback.format_exception(error)]
    assert "same-42" not in "".join(shown) + caplog.text


@pytest.mark.parametrize("url", ["shop.db", "", None, "http://", "postgresql:///shop"])
def test_an_address_that_is_not_a_services_is_refused(url):
    with pytest.raises(BelatedError, match="the URL should be the service's address"):
        Client(url)


@pytest.mark.parametrize("timeout", [0, -1, None, "5s", True, float("nan"), float("inf")])
def test_a_timeout_is_a_positive_number(timeout):
    with pytest.raises(BelatedError, match="timeout should be seconds"):
        Client("", timeout=timeout)


def test_a_client_from_before_a_fork_is_refused(direct, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(direct._connection, "_process", os.getpid() + 1)
        with pytest.raises(BelatedError, match="opened before a fork"):
            direct.decide(["a"], default="a")
