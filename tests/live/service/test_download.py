import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import belated
from belated.live.service import download
from belated.live.transfer import export
from tests.live.trials.witness import until

SHOP = "/v1/learners/shop"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where temporary files go."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_download_has_the_bytes_of_an_export_after_retention(start, database, clock, tmp_path):
    client = start(database)
    client.put(SHOP, json={"window": "1h", "retention": "1d"})
    client.post(f"{SHOP}/decisions", json={"actions": ["old"]})
    clock.now += 80_000
    client.post(f"{SHOP}/rankings", json={"actions": ["ä", "b", "c"], "slots": 2})
    clock.now += 20_000
    for query, file in [("", "a.parquet"), ("?format=csv", "a.csv")]:
        answer = client.get(f"{SHOP}/export{query}")
        assert (answer.status_code, answer.headers["Belated-Rows"]) == (200, "2")
        with belated.Learner(database, "shop", clock=clock) as learner:
            learner.export(tmp_path / file)
        assert answer.content == (tmp_path / file).read_bytes()


def test_a_wrong_format_or_learner_is_named_and_leaves_no_file(client, folder):
    answer = client.get(f"{SHOP}/export?format=xlsx")
    assert (answer.status_code, "'xlsx'" in answer.json()["message"]) == (422, True)
    assert client.get("/v1/learners/other/export").status_code == 404
    assert not [*folder.iterdir()]


def test_exports_take_turns_beside_decisions(client, folder, monkeypatch):
    begun, go, real = [], threading.Event(), export.export

    def held(*arguments, **options):
        begun.append(1)
        assert go.wait(60)
        return real(*arguments, **options)

    monkeypatch.setattr(export, "export", held)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(client.get, [f"{SHOP}/export"] * 4)
        until(lambda: len(begun) >= 2)
        status = client.post(f"{SHOP}/decisions", json={"actions": ["a"]}).status_code
        running = len(begun)
        go.set()
    assert (status, running) == (201, 2)
    assert [one.headers["Belated-Rows"] for one in answers] == ["1"] * 4
    assert not [*folder.iterdir()]


@pytest.mark.parametrize("hangs_up", [True, False])
def test_a_caller_that_hangs_up_or_stalls_leaves_no_file(client, folder, monkeypatch, hangs_up):
    files, real = [], download._exported

    def large(_, __, path, now):
        with open(path, "wb") as file:  # noqa: PTH123
            file.truncate(64 << 20)  # more than a socket's buffers hold
        return 0

    def noted(*arguments):
        files.append(made := real(*arguments))
        return made

    monkeypatch.setattr(export, "export", large)
    monkeypatch.setattr(download, "_exported", noted)
    monkeypatch.setattr(download, "_CHUNK_TIMEOUT", 600 if hangs_up else 0.1)
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as caller:
        caller.sendall(f"GET {SHOP}/export HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert caller.recv(12) == b"HTTP/1.1 200"
        if hangs_up:
            caller.close()
        until(lambda: files[0][0].closed)
    assert not [*folder.iterdir()]
