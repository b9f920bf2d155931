"""Failures that pass, and the deadline."""

import json
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import polars as pl
import pytest

from belated.live.client import batches, connection
from belated.live.client.replies import Reply
from belated.live.errors import (
    ConflictError,
    NotFoundError,
    RefusalError,
    StoreError,
    TooManyError,
    UnavailableError,
)
from belated.live.service import bodies
from tests.live.client.proxy import cut, drip, forward, hang, hold, lose, reply
from tests.live.client.waiting import hurried
from tests.live.trials.witness import until

ACTIONS = ["a", "b", "c"]


def refusal(status, code, **headers):
    return reply(status, json.dumps({"code": code, "message": "because"}).encode(), **headers)


@pytest.fixture
def pauses(monkeypatch):
    """The test's own pauses between attempts, which are recorded and not taken."""
    taken, caller = [], threading.current_thread()

    def sleep(seconds):  # an earlier client's withdrawals may still be retrying
        (taken.append if threading.current_thread() is caller else time.sleep)(seconds)

    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=time.monotonic, sleep=sleep))
    return taken


def test_an_answer_that_is_lost_after_its_commit_is_stored_once(client, proxy, direct):
    ends = "/decisions", "/rankings", "/decision-batches", "/rewards", "/reward-batches"
    proxy.plan = {end: [lose, cut] for end in ends}
    decision, ranking = client.decide(ACTIONS, default="a"), client.rank(ACTIONS, slots=2)
    mailing = client.decide_many(ACTIONS, [{}] * 3)
    assert client.reward(decision.id, 2.0) == "duplicate"
    assert client.reward_many([{"id": mailing["id"][0], "value": 1}]) == ["duplicate"]
    assert [proxy.count(end) for end in ends] == [3] * 5
    assert (decision.fallback, direct.lookup(decision.id)["action"]) == (False, decision.action)
    assert [one["action"] for one in direct.lookup(ranking.id)["ranking"]] == ranking.actions
    assert [direct.status()[key] for key in ("decisions", "rewards")] == [5, 2]


def test_a_delete_whose_answer_is_lost_succeeds(client, proxy, direct):
    proxy.plan = {"?confirm=shop": [lose]}
    client.delete()
    for one in (client, direct):
        with pytest.raises(NotFoundError):
            one.delete()


def test_pauses_grow_and_retry_after_is_honoured(client, proxy, pauses):
    failures = [reply(502), refusal(500, "internal"), reply(504), refusal(408, "too_slow")]
    failures += [refusal(503, "unavailable", Retry_After=7), reply(429, Retry_After=3)]
    proxy.plan = {"/decisions": failures}
    assert client.decide(["a"], default="a").probability == 1
    assert all(0.01 * 2**turn <= pauses[turn] <= 0.02 * 2**turn for turn in range(4))
    assert pauses[4:] == [7, 3]


def test_retry_after_may_be_a_date():
    header = {"retry-after": formatdate(time.time() + 10_000, usegmt=True)}
    assert Reply(503, header, b"").retry_after() == pytest.approx(10_000, rel=0.1)


def test_a_retry_after_past_the_deadline_ends_the_call_at_once(client, proxy, pauses):
    proxy.always = refusal(503, "unavailable", Retry_After=600)
    with pytest.raises(UnavailableError, match=r"\(status 503: because\), and the timeout is 60 s"):
        client.reward("x", 1)
    assert client.decide(ACTIONS, default="b").fallback
    assert (pauses, proxy.count("/rewards"), proxy.count("/decisions")) == ([], 1, 1)
    assert proxy.count("/withdraw") == 0


@pytest.mark.parametrize(
    ("failure", "kind", "code"),
    [
        (refusal(500, "bad_database"), StoreError, "bad_database"),
        (refusal(429, "too_many"), TooManyError, "too_many"),
        (refusal(403, "forbidden"), RefusalError, "forbidden"),
        (reply(404, b"<html>"), RefusalError, "unexpected"),
        (reply(200, b"<html>"), RefusalError, "unexpected"),
        (reply(307, Location="/v1/learners"), RefusalError, "unexpected"),
    ],
)
def test_a_failure_that_cannot_pass_is_not_retried(client, proxy, failure, kind, code):
    proxy.always, proxy.seen = failure, []
    with pytest.raises(RefusalError) as caught:
        client.reward("x", 1)
    assert (type(caught.value), caught.value.code, len(proxy.seen)) == (kind, code, 1)


@pytest.mark.parametrize("failure", [hang, drip, reply(502)], ids=["hang", "drip", "502"])
def test_the_deadline_ends_a_call_that_would_never_end(client, proxy, failure):
    proxy.always = failure
    with hurried(client), pytest.raises(UnavailableError, match="retry with the same id"):
        client.reward("x", 1)


def test_a_long_call_outlasts_the_timeout_while_the_service_is_alive(client, proxy, direct):
    direct.decide(ACTIONS, subject="ann")
    proxy.plan = {"/ann": [hold]}
    threading.Thread(
        target=lambda: (until(lambda: proxy.count("/healthz")), proxy.release.set())
    ).start()
    with hurried(client):
        client.forget("ann")
    assert (proxy.count("/ann"), direct.status()["decisions"]) == (1, 0)


def test_an_export_that_fails_leaves_the_old_file(client, proxy, direct, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_HEALTH_TIMEOUT", 0.1)
    direct.decide(ACTIONS, id="one")
    (folder := tmp_path / "out").mkdir()
    (file := folder / "log.parquet").write_text("old")
    for proxy.always in (cut, hang):
        with hurried(client), pytest.raises(UnavailableError):
            client.export(file)
        assert ([*folder.iterdir()], file.read_text()) == ([file], "old")
    proxy.always, proxy.plan = forward, {"=parquet": [cut]}
    assert client.export(file) == 1
    assert pl.read_parquet(file)["id"].to_list() == ["one"]


def test_a_call_that_is_too_large_for_its_route_goes_in_parts(client, proxy, monkeypatch):
    assert batches.LARGEST_BODY == bodies.LARGEST_BULK
    monkeypatch.setattr(batches, "LARGEST_BODY", 1000)
    monkeypatch.setattr(bodies, "LARGEST_BULK", 1000)
    ids = [f"row-{place}" for place in range(100)]
    chosen = client.decide_many(ACTIONS, [{"n": n} for n in range(100)], ids=ids, subjects=ids)
    assert (chosen["id"].to_list(), proxy.count("/decision-batches")) == (ids, 3)
    assert [client.lookup("row-99")[key] for key in ("context", "subject")] == [{"n": 99}, "row-99"]
    rows = [{"id": id, "value": 1} for id in ids]
    with pytest.raises(ConflictError, match=r"^row 100: .* the rows before \d+ are stored"):
        client.reward_many([*rows, {"id": "row-0", "value": 2}])
    stored = client.status()["rewards"]
    assert 60 < stored < 100
    assert client.reward_many(rows) == ["duplicate"] * stored + ["counted"] * (100 - stored)
