"""Which decision a reward goes to: by subject, and with deferral and withdrawal."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated import BelatedError, Learner
from belated.live.api.requests import Decide, parse
from belated.live.counts.tallies import Tallies
from belated.live.errors import ConflictError, NotFoundError
from belated.live.rules.entries import DecisionEntry, RewardEntry
from tests.live.worlds import HOUR, Clock, committed, exported, together
from tests.rewards import worlds

AB = ["a", "b"]


@pytest.fixture
def learner(database, clock):
    with Learner(database, window="1h", clock=clock, seed=0) as opened:
        yield opened


def earned(learner):
    return {id: reward for id, reward in exported(learner).select("id", "reward").rows() if reward}


def counts(learner):
    keys, status = ("rewards", "early", "unmatched", "inactive"), learner.status()
    return {key: status[key] for key in keys if status[key]}


def test_a_subjects_reward_goes_to_the_latest_active_decision_before_it(learner, clock):
    start = clock.now
    for id in "old", "latest", "unseen", "withdrawn", "after":
        learner.decide(AB, id=id, subject="ann", deferred=id == "unseen")
        clock.now += 60
    learner.withdraw("withdrawn")
    assert learner.reward_subject("ann", 5, key="1", at=start + 200) == "counted"
    assert learner.reward_subject("ann", 7, key="2", at=start + 59) == "counted"
    for key, at in ("before", start - 1), ("too late", start + 241 + HOUR):
        assert learner.reward_subject("ann", 1, key=key, at=at) == "unmatched"
    assert earned(learner) == {"latest": 5, "old": 7}
    assert counts(learner) == {"rewards": 2, "early": 2, "unmatched": 2, "inactive": 2}


def test_a_key_keeps_its_decision_through_retries_and_refunds(learner, clock):
    assert learner.reward_subject("ann", 9, key="0") == "unmatched"
    clock.now += 1
    learner.decide(AB, id="first", subject="ann")
    learner.decide(AB, id="bob's", subject="bob")
    assert [learner.reward_subject(who, 30, key="1") for who in ("ann", "bob")] == ["counted"] * 2
    clock.now += 2 * HOUR
    learner.decide(AB, id="second", subject="ann")
    assert learner.reward_subject("ann", 30, key="1") == "duplicate"
    assert learner.reward_subject("ann", 10, key="1", replace=True) == "counted"
    assert learner.reward_subject("ann", 9, key="0") == "duplicate"
    assert learner.reward_subject("ann", 4, key="0", replace=True) == "unmatched"
    with pytest.raises(ConflictError, match="'ann' has a reward of 10 already"):
        learner.reward_subject("ann", 11, key="1")
    assert earned(learner) == {"first": 10, "bob's": 30}


@pytest.mark.parametrize(("wait", "expected"), [(HOUR / 2, {"past": 3}), (2 * HOUR, {})])
def test_an_unmatched_reward_waits_a_window_for_its_decision(learner, clock, wait, expected):
    learner.reward_subject("ann", 5, key="1")
    learner.reward_subject("ann", 3, key="1", replace=True)
    ask = DecisionEntry.of(
        parse(Decide, {"actions": AB, "id": "past", "subject": "ann", "taken": "a"})
    )
    ask, clock.now = ask._replace(at=clock.now - 60), clock.now + wait
    learner.decide(AB, subject="ann")  # which is after the reward
    committed(learner, [ask])
    assert earned(learner) == expected
    assert counts(learner) == ({"rewards": 1} if expected else {})


def test_an_order_that_an_import_brings_too_counts_once(learner, clock):
    learner.reward_subject("ann", 30, key="order", at=clock.now - 30)
    ask = DecisionEntry.of(
        parse(Decide, {"actions": AB, "id": "past", "subject": "ann", "taken": "a"})
    )
    committed(
        learner, [ask._replace(at=clock.now - 60), RewardEntry("past", 30, "log-1", clock.now - 30)]
    )
    assert earned(learner) == {"past": 30}


def test_an_order_that_lacked_its_action_can_be_sent_again_with_it(learner):
    learner.rank(AB, slots=2, id="page", subject="ann", deferred=True)
    assert learner.reward_subject("ann", 5, key="order") == "unmatched"
    learner.activate("page")
    assert learner.reward_subject("ann", 5, key="order", action="b") == "counted"
    assert learner.reward_subject("ann", 2, key="order", replace=True) == "counted"
    assert earned(learner) == {"page": 2}


def test_an_activation_brings_the_rewards_that_came_before_it(learner, clock):
    learner.decide(AB, id="page", subject="ann", deferred=True)
    clock.now += 5
    assert learner.reward_subject("ann", 2, key="order") == "unmatched"
    assert learner.reward("page", 1) == "early"
    assert counts(learner) == {"early": 1, "unmatched": 1, "inactive": 1}
    learner.activate("page")
    learner.activate("page")
    assert (earned(learner), counts(learner)) == ({"page": 3}, {"rewards": 2})


def test_a_reward_for_an_action_goes_to_the_latest_ranking_that_showed_it(learner):
    learner.rank(AB, slots=2, id="first", subject="ann")
    learner.rank(["c", "b"], slots=2, id="second", subject="ann")
    rows = [{"subject": "ann", "key": "order", "action": name, "value": 1} for name in "aba"]
    assert learner.reward_many(rows) == ["counted", "counted", "duplicate"]
    paid = exported(learner).filter(reward=1).select("id", "action").rows()
    assert paid == [("first", "a"), ("second", "b")]
    for action, key, message in [
        ("z", "2", "'z' was not shown"),
        (None, "2", "is a ranking"),
        (None, "order", "several actions"),
    ]:
        with pytest.raises(ConflictError, match=message):
            learner.reward_subject("ann", 0, key=key, action=action, replace=True)


def test_what_was_not_shown_is_not_learned_from(learner, clock):
    def taught(action, **fields):
        made = together(learner, [{"actions": AB, "taken": action} | fields] * 60)
        learner.reward_many([{"id": one.id, "value": 1} for one in made])
        return made

    def best():
        clock.now += 600
        return max(learner.status()["actions"], key=lambda one: one["estimate"])["action"]

    together(learner, [{"actions": AB, "taken": "ab"[n % 2]} for n in range(40)])
    shown, unseen = taught("a")[:55], taught("b", deferred=True)
    assert best() == "a"
    for one in unseen:
        learner.activate(one.id)
    for one in shown:
        learner.withdraw(one.id)
    assert best() == "b"
    assert [one["decisions"] for one in learner.status()["actions"]] == [80, 25]


def test_a_withdrawal_is_final_even_if_it_comes_first(learner):
    learner.withdraw("slow")
    learner.decide(AB, id="slow", subject="ann", deferred=True)
    assert learner.reward("slow", 1) == "withdrawn"
    with pytest.raises(ConflictError, match="was withdrawn"):
        learner.activate("slow")
    assert (exported(learner)["active"].to_list(), counts(learner)) == ([False], {"inactive": 1})


def test_bad_input_is_explained(learner, clock):
    learner.decide(AB, id="stale", deferred=True)
    clock.now += HOUR + 1
    with pytest.raises(ConflictError, match="window of 'stale', 1 hour, has closed"):
        learner.activate("stale")
    with pytest.raises(NotFoundError, match="no decision 'other'"):
        learner.activate("other")
    with pytest.raises(BelatedError, match="journey cannot be deferred"):
        learner.decide(AB, journey="j", deferred=True)
    with pytest.raises(BelatedError, match="row 0: key is missing"):
        learner.reward_many([{"subject": "ann", "value": 1}])


def test_forgetting_erases_every_kind_of_record(learner):
    learner.rank(AB, slots=2, id="page", subject="ann", deferred=True)
    learner.activate("page")
    learner.reward_subject("ann", 1, key="order", action="a")
    learner.decide(AB, id="lost", subject="ann")
    learner.withdraw("lost")
    learner.reward_many(
        [{"subject": "ann", "key": f"{n}", "value": 1, "at": 5} for n in range(600)]
    )
    assert counts(learner) == {"rewards": 1, "early": 600, "unmatched": 600, "inactive": 1}
    assert "match no decision" in learner.status()["warnings"][0]
    learner.forget("ann")
    with learner._engine.database.reading() as transaction:
        assert transaction.run("SELECT * FROM events") == []
    assert (counts(learner), learner.status()["actions"]) == ({}, [])


def test_retention_deletes_what_never_found_a_decision(learner, clock):
    learner.change(retention="2h")
    learner.reward_subject("ann", 1, key="order")
    learner.withdraw("unknown")
    learner.decide(AB, deferred=True)
    clock.now += 3 * HOUR
    assert counts(learner) == {"inactive": 1}
    with learner._engine.database.reading() as transaction:
        assert transaction.run("SELECT * FROM events") == []


def test_entries_of_one_commit_see_each_other(learner):
    ask = DecisionEntry.of(parse(Decide, {"actions": AB, "id": "d", "subject": "ann"}))
    first, second = (RewardEntry(None, 1, key, subject="ann") for key in "12")
    answers = committed(learner, [first, ask, second, second, first])
    assert (answers[0], answers[2:]) == ("unmatched", ["counted", "duplicate", "duplicate"])
    assert earned(learner) == {"d": 2}


CALLS = st.tuples(
    st.sampled_from(
        ["decide", "defer", "rank", "activate", "withdraw", "id", "subject", "status", "wait"]
    ),
    st.sampled_from("xyz"),
    st.sampled_from(AB),
)


@settings(max_examples=25)
@given(st.lists(CALLS, min_size=15, max_size=40))
def test_the_counts_do_not_depend_on_when_they_are_taken(calls):
    clock, actions = Clock(), [{"id": "a", "cost": 0.5}, "b"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Learner(Path(folder, "db"), window="1h", holdout=0.5, clock=clock) as learner,
    ):
        for turn, (call, id, action) in enumerate(calls):
            try:
                match call:
                    case "decide" | "defer":
                        learner.decide(actions, id=id, subject="ann", deferred=call == "defer")
                    case "rank":
                        learner.rank(actions, slots=2, id=id, subject="ann", deferred=action == "a")
                    case "activate" | "withdraw":
                        getattr(learner, call)(id)
                    case "id":
                        learner.reward(id, turn, action=action, replace=True)
                    case "subject":
                        learner.reward_subject("ann", turn, key=id, action=action, replace=True)
                    case "status":
                        learner._engine.counts(learner.name)
                    case "wait":
                        clock.now += 0.4 * HOUR
            except (ConflictError, NotFoundError):
                continue
        log, followed = learner._engine._counter(learner.name).count(clock.now)
        [*(fresh := Tallies(HOUR)).follow(log, clock.now)]
        rows = exported(learner)
    for name in "decisions", "closed", "late":
        assert getattr(followed, name) == getattr(fresh, name)
    assert (followed.traffic, followed.arms) == (fresh.traffic, fresh.arms)
    assert followed.delays.sum() == rows.filter("active")["rewards"].sum()


def test_rewards_by_subject_out_of_order_and_retried_teach_what_those_by_id_do(tmp_path):
    """Each of 1,000 customers of the plain shop is decided for every eight days."""
    world, found = worlds.shop("plain", 0, 6000), []
    for by_subject in False, True:
        clock, rng, coming, chosen = Clock(), np.random.default_rng(0), [], []
        with Learner(tmp_path / f"{by_subject}.db", window="7d", clock=clock, seed=0) as learner:
            for first in range(0, 6000, 125):
                turns = range(first, first + 125)
                people = [f"customer {turn % 1000}" for turn in turns]
                contexts, ids = world.contexts[first : first + 125], [*map(str, turns)]
                made = learner.decide_many(world.actions, contexts, ids=ids, subjects=people)
                for turn, person, name in zip(turns, people, made["action"], strict=True):
                    chosen.append(action := world.actions.index(name))
                    if world.rewards[turn, action]:
                        whose = {"subject": person} if by_subject else {"id": str(turn)}
                        at = clock.now + world.delays[turn, action]
                        coming.append(whose | {"key": f"order {turn}", "value": 1, "at": at})
                clock.now += worlds.DAY
                due = [one for one in coming if clock.now - 9 * worlds.DAY < one["at"] <= clock.now]
                learner.reward_many([*rng.permutation(due)] if by_subject else due)
            found.append(
                (chosen, [learner.predict(world.actions, one) for one in world.contexts[:9]])
            )
            assert learner.status()["rewards"] > 50
    assert found[0] == found[1]
