"""Any printable id means the same in a body, in a path and in Python."""

import csv
import json
import shutil
import subprocess
from urllib.parse import quote

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated import Learner
from belated.live.errors import RefusalError

SHOP = "/v1/learners/shop"
AB = ["a", "b"]
IDS = [
    *("#1001", "a+b@example.com", "a b@example.com", "$device:18c", "a?b=c&d", " ", "..."),
    *("a/b", "a%2Fb", "a%252Fb", "100%", "/", "../..", "x/rewards", "reward-batches"),
    *("Köln", "Ko\u0308ln", "=1+1", "'=1+1", "NULL", '{"a",\\N}', "<b>", "😀" * 256),
]


def path(kind, id, action=""):
    return f"{SHOP}/{kind}/{quote(id, safe='')}{action}"


def decide(client, **fields):
    return client.post(f"{SHOP}/decisions", json={"actions": AB, **fields})


def test_each_id_reaches_its_own_decision_journey_and_subject(start, database):
    client = start(database)
    client.put(SHOP, json={"window": "1h", "horizon": 3, "holdout": 0.5}).raise_for_status()
    for id in IDS:
        assert decide(client, id=id, journey=id, subject=id).json()["id"] == id
    for id in IDS:
        answer = client.post(path("decisions", id, "/rewards"), json={"value": 1})
        assert answer.json() == {"status": "counted"}, id
        client.post(path("journeys", id, "/finish")).raise_for_status()
        assert decide(client, journey=id).status_code == 409
    assert client.get("/").status_code == 200
    for gone, id in enumerate(IDS, 1):
        assert client.delete(path("subjects", id)).status_code == 204
        assert client.get(SHOP).json()["decisions"] == len(IDS) - gone


def test_a_path_is_decoded_exactly_once(client):
    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    @given(st.lists(st.sampled_from([*"%/+#?. é", "2F", "25", "%2e"]), min_size=3, max_size=6))
    def check(parts):
        decide(client, id=(id := "".join(parts))).raise_for_status()
        answer = client.post(path("decisions", id, "/rewards"), json={"value": 1})
        assert answer.json()["status"] in ("counted", "duplicate")

    check()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(
    ("id", "written"), [("a+b@c", "a+b@c"), ("a/#é", "a%2f%23%c3%a9"), ("5%", "5%"), ("a", "%61")]
)
def test_curl_may_spell_an_id_in_any_way(client, id, written):
    decide(client, id=id).raise_for_status()
    url = client.base_url.join("/v1/learners/")
    command = ["curl", "-sS", "--noproxy", "*", "-H", "Content-Type: application/json"]
    command += ["-d", '{"value": 1}', f"{url}sh%6Fp/decisions/{written}/rewards"]
    assert json.loads(subprocess.check_output(command, timeout=60)) == {"status": "counted"}


@pytest.mark.parametrize("segment", ["%2E", "%2e%2E", "a%0A", "%00", "a" * 257, "%FF", "%ED%A0%80"])
def test_a_bad_id_in_a_path_is_refused(client, segment):
    for answer in (
        client.post(f"{SHOP}/decisions/{segment}/rewards", json={"value": 1}),
        client.post(f"{SHOP}/journeys/{segment}/finish"),
        client.delete(f"{SHOP}/subjects/{segment}"),
    ):
        assert answer.status_code == 422
        assert "printable" in answer.text or "not UTF-8" in answer.text


def test_an_escape_cannot_make_one_route_pass_for_another(start, sqlite):
    client = start(sqlite, token="secret")
    for address in ("/healthz%0A", "/healthz%2F", f"{SHOP}/subjects/%2Fhealthz"):
        assert client.get(address).status_code == 401
    client.headers["Authorization"] = "Bearer secret"
    client.put(SHOP, json={"window": "1h"}).raise_for_status()
    assert client.post(f"{SHOP}%2Fdecisions", json={"actions": AB}).status_code == 405
    assert client.put("/v1/learners/a%2Fb", json={"window": "1h"}).status_code == 422
    large = {"value": 1, "key": "k" * 2**20}
    assert client.post(f"{SHOP}%2Freward-batches", json=large).status_code == 413


def test_bulk_calls_and_exports_keep_each_id(database, tmp_path):
    with Learner(database, window="1h") as learner:
        learner.decide_many(AB, [{}] * len(IDS), ids=IDS, subjects=IDS)
        assert {*learner.reward_many([{"id": id, "value": 1} for id in IDS])} == {"counted"}
        learner.export(tmp_path / "log.parquet")
        learner.export(tmp_path / "log.csv")
    assert pl.read_parquet(tmp_path / "log.parquet")["subject"].to_list() == IDS
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [row["id"] for row in csv.DictReader(file)]
    assert "=1+1" not in written  # a spreadsheet would run it
    assert [id.removeprefix("'") for id in written] == IDS


@pytest.mark.parametrize("id", ["", ".", "..", "a\tb", "a\0", "\ud800", "a" * 257])
def test_python_refuses_the_same_ids(sqlite, id):
    with Learner(sqlite, window="1h") as learner:
        for call in (
            lambda: learner.decide(AB, id=id),
            lambda: learner.decide(AB, subject=id),
            lambda: learner.decide_many(AB, [{}], ids=[id]),
            lambda: learner.reward(id, 1),
            lambda: learner.finish(id),
            lambda: learner.forget(id),
        ):
            with pytest.raises(RefusalError, match="1 to 256 printable characters"):
                call()
