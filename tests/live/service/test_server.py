import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from belated import BelatedError
from belated.cli import serve as command
from belated.live.engine import Engine
from belated.live.service.server import listen, serve
from tests.live.service.process import serving

SHOP = "/v1/learners/shop"


def test_sigterm_under_load_answers_all_that_was_stored_and_exits_with_0(database):
    busy = threading.Event()

    def ask(client):
        answered = 0
        with suppress(httpx.TransportError):
            while True:
                client.post(f"{SHOP}/decisions", json={"actions": ["a", "b"]}).raise_for_status()
                if (answered := answered + 1) == 10:
                    busy.set()
        return answered

    with (
        serving(database, "secret", "reader") as (process, url),
        httpx.Client(base_url=url, auth=("", "secret"), timeout=60, trust_env=False) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        assert client.get("/", auth=None).status_code == 401
        assert client.get("/", auth=("", "reader")).status_code == 200
        client.put(SHOP, json={"window": "1h"}).raise_for_status()
        answered = pool.map(ask, [client] * 8)
        assert busy.wait(60)
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    with Engine(database) as engine:
        assert engine.status("shop")["decisions"] == sum(answered)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0", "192.0.2.1"])
@pytest.mark.parametrize("token", ["", " "])
def test_an_address_beyond_loopback_is_refused_without_a_token(host, token, sqlite, monkeypatch):
    monkeypatch.setenv("BELATED_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    with pytest.raises(BelatedError, match="BELATED_TOKEN"):
        command.command(sqlite, host, 0)
    assert not Path(sqlite).exists()


@pytest.mark.parametrize(("token", "cause"), [("", "without"), ("secret ", "the same as")])
def test_a_read_token_needs_another_token_beside_it(token, cause, sqlite, monkeypatch):
    monkeypatch.setenv("BELATED_TOKEN", token)
    monkeypatch.setenv("BELATED_READ_TOKEN", "secret")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    with pytest.raises(BelatedError, match=f"BELATED_READ_TOKEN .*{cause} BELATED_TOKEN"):
        command.command(sqlite, "127.0.0.1", 0)
    assert not Path(sqlite).exists()


def test_a_busy_port_is_named_before_a_database_is_made(sqlite):
    with listen("localhost", 0, guarded=False) as other:
        port = other.getsockname()[1]
        with pytest.raises(BelatedError, match=f"port {port}: the port is in use"):
            serve(sqlite, "127.0.0.1", port, None)
    assert not Path(sqlite).exists()


def test_a_file_that_is_no_database_is_named_and_left_alone(sqlite):
    Path(sqlite).write_text("notes " * 100)
    with pytest.raises(BelatedError, match=r"belated\.db"):
        serve(sqlite, "127.0.0.1", 0, None)
    assert Path(sqlite).read_text() == "notes " * 100


def test_the_missing_extra_is_named(sqlite, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(BelatedError, match="'serve' extra"):
        command.command(sqlite)


def test_the_example_shop_trades_and_stops_its_service(sqlite):
    shop = Path(__file__).parents[3] / "examples" / "shop.py"
    options = ["--seconds", "3", "--window", "1", "--database", sqlite]
    done = subprocess.run([sys.executable, shop, *options], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "http://127.0.0.1:" in done.stdout
    with Engine(sqlite) as engine:
        status = engine.status("offers")
    assert status["decisions"] > status["rewards"] > 0
