"""Fallbacks, and the withdrawals that they owe."""

import re

import pytest

from belated.live.api.answers import FallbackDecision, FallbackRanking
from belated.live.client import withdrawals
from belated.live.errors import ConflictError, NotFoundError, RefusalError, UnavailableError
from tests.live.client.proxy import forward, hold, reply
from tests.live.client.waiting import hurried
from tests.live.trials.witness import until

ACTIONS = ["a", "b", "c"]


def unanswered(handler):
    """The service commits. The client is told to stay away, so it gives up, and owes in silence."""
    handler.ask()
    reply(503, Retry_After=600)(handler)


def delivered(client):
    until(lambda: not client._withdrawals)


def is_withdrawn(direct, id):
    return direct.reward(id, 0, key="probe") == "withdrawn"


def test_an_outage_gives_defaults_and_ends_by_itself(client, proxy, direct, caplog):
    proxy.down()
    with hurried(client):
        first = client.decide(ACTIONS, id="first", default="b")
        with pytest.raises(UnavailableError, match="is unavailable"):
            client.decide(ACTIONS)
    assert (first, first.fallback) == (FallbackDecision("first", "b", None), True)
    page = client.rank(ACTIONS, slots=2, default=["c"], deferred=True)
    assert (page, page.fallback) == (FallbackRanking(page.id, ["c", "a"], None), True)
    assert client.decide(ACTIONS, default="a", taken="c").action == "c"
    client.activate(page.id)
    assert [one.levelname for one in caplog.records if one.name == "belated"] == ["WARNING"]

    proxy.up()
    delivered(client)
    client.activate(page.id)
    assert [is_withdrawn(direct, one.id) for one in (first, page)] == [True, True]
    assert not client.decide(ACTIONS, default="b").fallback
    assert client.decide(ACTIONS, id="first", default="b") == first
    assert [direct.status()[key] for key in ("decisions", "early")] == [1, 0]


def test_during_an_outage_calls_with_a_default_send_nothing(client, proxy):
    proxy.always = reply(502)
    with hurried(client):
        client.decide(ACTIONS, default="a")
    sent = proxy.count("/decisions")
    assert all(client.decide(ACTIONS, default="a").fallback for _ in range(50))
    assert proxy.count("/decisions") == sent
    proxy.always = forward
    delivered(client)
    assert len({path for _, path in proxy.seen if path.endswith("/withdraw")}) == 51


def test_a_damaged_database_gives_defaults_too(client, proxy):
    proxy.plan = {"/decisions": [reply(500, b'{"code": "bad_database", "message": "damaged"}')]}
    assert client.decide(ACTIONS, default="a").fallback


BAD = [
    lambda one: one.decide(ACTIONS, default="z"),
    lambda one: one.decide(ACTIONS, default="a", taken="z"),
    lambda one: one.decide([], default="a"),
    lambda one: one.decide("a", default="a"),
    lambda one: one.decide(["a", {"id": "a"}], default="a"),
    lambda one: one.decide([*map(str, range(1001))], default="1"),
    lambda one: one.decide(ACTIONS, default="a", subject=7),
    lambda one: one.decide(ACTIONS, default="a", journey=".."),
    lambda one: one.rank(ACTIONS, slots=4, default=["a"]),
    lambda one: one.rank(ACTIONS, slots=0, default=["a"]),
    lambda one: one.rank(ACTIONS, slots=2, default=["a", "a"]),
    lambda one: one.rank(ACTIONS, slots=2, default="z"),
]


def test_bad_input_is_the_same_error_during_an_outage(client, proxy, direct):
    proxy.always = reply(503, Retry_After=600)
    client.decide(ACTIONS, default="a")
    for call in BAD:
        with pytest.raises(RefusalError) as online:
            call(direct)
        with pytest.raises(RefusalError, match=f"^{re.escape(str(online.value))}$"):
            call(client)
    with pytest.raises(RefusalError, match=r"actions\.1 should be a name"):
        client.decide(["a", {"name": "b"}], default="a")


@pytest.mark.parametrize(
    ("send", "status"),
    [
        (lambda one: one.reward("x", 5), "withdrawn"),
        (lambda one: one.reward_subject("ann", 5, key="o"), "unmatched"),
        (lambda one: one.reward_many([{"id": "x", "value": 5}]), ["withdrawn"]),
        (lambda one: one.reward_many([{"subject": "ann", "value": 5, "key": "o"}]), ["unmatched"]),
    ],
)
def test_a_stored_choice_is_withdrawn_before_a_reward_can_reach_it(
    client, proxy, direct, send, status
):
    proxy.plan = {"/decisions": [unanswered]}
    assert client.decide(ACTIONS, id="x", subject="ann", default="a").fallback
    assert direct.lookup("x")["active"]
    assert send(client) == status
    assert [direct.lookup("x")[key] for key in ("active", "rewards")] == [False, []]


def test_a_step_that_takes_its_journeys_subject_is_withdrawn_first_too(client, proxy, direct):
    client.decide(ACTIONS, id="one", journey="j", subject="ann")
    proxy.plan = {"/decisions": [unanswered]}
    client.decide(ACTIONS, id="two", journey="j", default="a")
    assert client.reward_subject("ann", 5, key="o") == "counted"
    assert [len(direct.lookup(id)["rewards"]) for id in ("one", "two")] == [1, 0]


def test_a_request_that_arrives_after_its_withdrawal_is_inactive(client, proxy, direct):
    proxy.plan = {"/decisions": [hold]}
    with hurried(client, 1):
        id = client.decide(ACTIONS, default="a").id
    delivered(client)
    proxy.release.set()
    until(lambda: direct.status()["decisions"])
    assert direct.lookup(id)["active"] is False


def test_choices_that_nobody_was_told_of_are_withdrawn(client, proxy, direct, tmp_path):
    proxy.always = unanswered
    for call in (
        lambda: client.decide(ACTIONS),
        lambda: client.decide_many(ACTIONS, [{}, {}], default="a"),
        lambda: client.decide(ACTIONS, id="mine"),  # whose caller can ask again
    ):
        with pytest.raises(UnavailableError):
            call()
    proxy.always = forward
    client.close()
    assert [direct.status()[key] for key in ("decisions", "inactive")] == [4, 3]
    assert direct.lookup("mine")["active"]


def test_an_id_that_this_client_had_answered_keeps_its_answer(client, proxy, direct):
    decision = client.decide(ACTIONS, id="x", default="a")
    page = client.rank(ACTIONS, slots=2, id="y", default=["a"])
    shown = [page.actions.pop(0), *page.actions]
    proxy.always = unanswered
    assert client.decide(ACTIONS, id="x", default="a") == decision
    assert client.rank(ACTIONS, slots=2, id="y", default=["a"]).actions == shown
    client.decide(ACTIONS, default="a")
    with pytest.raises(ConflictError, match="another request"):
        client.decide(["z"], id="x", default="z")
    proxy.always = forward
    client.close()
    assert [direct.lookup(id)["active"] for id in "xy"] == [True, True]


def test_an_id_that_another_had_answered_stands_unless_this_call_was_sent(client, proxy, direct):
    kept = direct.decide(ACTIONS, id="kept", default="a")
    direct.decide(ACTIONS, id="doubted", default="a")
    proxy.down()
    with hurried(client):
        assert client.decide(ACTIONS, id="kept", default="a").fallback
    proxy.up()
    delivered(client)
    assert client.decide(ACTIONS, id="kept", default="a") == kept
    proxy.plan = {"/decisions": [unanswered]}
    assert client.decide(ACTIONS, id="doubted", default="a").fallback
    client.close()
    assert [direct.lookup(id)["active"] for id in ("kept", "doubted")] == [True, False]


def test_what_cannot_be_delivered_is_logged(client, proxy, monkeypatch, caplog):
    monkeypatch.setattr(withdrawals, "MOST_PENDING", 10)
    proxy.always = reply(503, Retry_After=600)
    ids = [client.decide(ACTIONS, default="a").id for _ in range(11)]
    assert len(client._withdrawals) == 9
    assert "over 10 are owed" in caplog.messages[-1]
    assert str(ids[1:3]) in caplog.messages[-1]  # the first was sent, and matters most
    client.close()
    sent, unsent = caplog.records[-2:]
    assert (sent.levelname, unsent.levelname) == ("ERROR", "WARNING")
    assert sent.message.endswith(f"Call withdraw() for each of {ids[:1]}")
    assert unsent.message.startswith("8 fallbacks")


def test_a_withdrawal_that_is_refused_is_logged(client, proxy, direct, caplog):
    proxy.plan = {"/decisions": [unanswered]}
    client.decide(ACTIONS, id="x", default="a")
    direct.delete()
    with pytest.raises(NotFoundError):
        client.reward("x", 1)
    assert re.search(r"there is no learner 'shop'.*\['x'\]", caplog.messages[-1])
    with pytest.raises(NotFoundError):
        client.decide(ACTIONS, default="a")


def test_a_client_opens_during_an_outage_and_creates_its_learner_later(connect, proxy, caplog):
    proxy.always = reply(503, Retry_After=600)
    new, wrong = connect("new", window="2h"), connect(window="2h")
    assert "The learner 'new' will be opened when it can be" in caplog.text
    fallback = new.decide(ACTIONS, default="b")
    proxy.always = forward
    assert (new.reward(fallback.id, 1), new.status()["window"]) == ("withdrawn", 7200)
    with pytest.raises(ConflictError, match="exists with window=3600"):
        wrong.decide(ACTIONS, default="b")
