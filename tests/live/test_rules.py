"""What a learner answers, on both databases."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from belated import BelatedError, Decision, Learner
from belated.live.api.requests import Decide, Reward, parse
from belated.live.errors import ConflictError, NotFoundError
from belated.live.reports import status
from belated.live.rules import rewards
from belated.live.rules.entries import DecisionEntry, RewardEntry
from belated.live.store.log import EventLog
from tests.live.worlds import HOUR, together

AB = ["a", "b"]
VECTOR = [0.0] * 1024
ENDLESS = {}
ENDLESS |= dict.fromkeys("abcdefgh", ENDLESS)


@pytest.fixture
def learner(database, clock):
    with Learner(database, "offers", "1h", clock=clock, seed=0) as opened:
        yield opened


def counts(learner):
    keys = ("decisions", "rewards", "pending", "duplicates", "early", "late")
    return {key: value for key in keys if (value := learner.status()[key])}


def records(learner):
    pages = EventLog.find(learner._engine.database, learner.name).pages()
    return {record.row.decision: record for page in pages for record in page}


def total(learner, id):
    return sum(value for _, value in records(learner)[id].counted)


def test_a_retry_gets_the_first_answer_from_any_process(learner, database):
    first = learner.decide(AB, {"x": 1, "y": "z"}, id="d")
    with Learner(database, "offers") as other:
        assert [other.decide(AB, {"y": "z", "x": 1.0}, id="d") for _ in range(9)] == [first] * 9
    with pytest.raises(ConflictError, match="another request"):
        learner.decide(AB, {"x": 2, "y": "z"}, id="d")
    assert uuid.UUID(learner.decide(AB).id)
    assert counts(learner) == {"decisions": 2, "pending": 2}


def test_rewards_add_up_by_key_and_can_be_corrected_after_the_window(learner, clock):
    learner.decide(AB, id="d")
    answers = [
        learner.reward("d", value, key=key) for value, key in [(5, None), (5, None), (-2, "k")]
    ]
    assert (answers, total(learner, "d")) == (["counted", "duplicate", "counted"], 3)
    with pytest.raises(ConflictError, match="set replace"):
        learner.reward("d", 6)
    clock.now += 9 * HOUR
    assert learner.reward("d", 0, replace=True) == "counted"
    assert learner.reward("d", 5) == "duplicate"  # the first one's retry does not undo the refund
    assert total(learner, "d") == -2
    assert (learner.reward("d", 5, replace=True), total(learner, "d")) == ("counted", 3)
    assert counts(learner) == {"decisions": 1, "rewards": 2, "duplicates": 2}


def test_corrections_with_no_time_apply_in_the_order_of_arrival(learner):
    learner.decide(AB, id="d")
    answers = [learner.reward("d", value, replace=True) for value in (5, 0, 5, 0, 0)]
    assert (answers, total(learner, "d")) == (["counted"] * 4 + ["duplicate"], 0)


def test_a_stale_correction_does_not_undo_a_newer_one(learner, clock):
    learner.decide(AB, id="d")
    answers = [learner.reward("d", v, replace=True, at=clock.now + 5 - v) for v in (5, 3, 0, 3, 5)]
    assert (answers, total(learner, "d")) == (["counted"] * 3 + ["duplicate"] * 2, 0)
    assert learner.reward("d", 3, replace=True, at=clock.now + 9) == "counted"  # meant anew
    with pytest.raises(ConflictError, match="later correction"):
        learner.reward("d", 4, replace=True, at=clock.now + 8)
    assert total(learner, "d") == 3


def test_a_correction_to_the_current_value_is_remembered(learner, clock):
    for id in ("overtaken", "retried"):
        learner.decide(AB, id=id)
        learner.reward(id, 5)
    assert learner.reward("overtaken", 5, replace=True, at=clock.now + 9) == "duplicate"
    with pytest.raises(ConflictError, match="later correction"):
        learner.reward("overtaken", 0, replace=True, at=clock.now + 8)
    answers = [learner.reward("retried", v, replace=True, at=clock.now + 5 - v) for v in (5, 0, 5)]
    assert answers == ["duplicate", "counted", "duplicate"]
    assert (total(learner, "overtaken"), total(learner, "retried")) == (5, 0)
    assert counts(learner) == {"decisions": 2, "pending": 2, "rewards": 2, "duplicates": 3}


def test_confirming_a_value_leaves_room_to_change_it(learner, clock, monkeypatch):
    monkeypatch.setattr(rewards, "_MOST_CONFIRMATIONS", 3)
    monkeypatch.setattr(rewards, "MOST_REWARDS", 5)
    learner.decide(AB, id="d")
    for second, value in enumerate([5] * 9 + [0]):
        learner.reward("d", value, replace=True, at=clock.now + second)
    assert total(learner, "d") == 0


def test_a_status_leaves_out_decisions_made_while_it_is_worked_out(learner, clock, monkeypatch):
    def interrupted(*arguments):
        learner.decide(AB, {"visits": 1000})
        return whole(*arguments)

    for visits in range(9):
        learner.reward(learner.decide(AB, {"visits": visits}).id, visits)
    clock.now += 2 * HOUR
    before, whole = learner.status(), status.status
    monkeypatch.setattr(status, "status", interrupted)
    assert learner.status() == before


def test_a_numeric_id_is_told_to_be_text(sqlite):
    with Learner(sqlite, window="1h") as learner, pytest.raises(BelatedError, match="quotation"):
        learner.decide(AB, id=12345)


def test_at_decides_what_is_late(learner, clock):
    learner.decide(AB, id="d")
    edge = datetime.fromtimestamp(clock.now + HOUR, UTC)
    clock.now += HOUR + 1
    times = [edge, edge.isoformat(), clock.now - 1, None]
    answers = [learner.reward("d", 1, key=str(n), at=at) for n, at in enumerate(times)]
    assert (answers, total(learner, "d")) == (["counted"] * 3 + ["late"], 3)
    assert counts(learner) == {"decisions": 1, "rewards": 3, "late": 1}


def test_an_early_reward_waits_one_window_for_its_decision(learner, clock):
    assert [learner.reward(id, 1) for id in "ppq"] == ["early", "duplicate", "early"]
    clock.now += HOUR
    learner.decide(AB, id="p")
    assert counts(learner) == {
        "decisions": 1,
        "rewards": 1,
        "pending": 1,
        "duplicates": 1,
        "early": 1,
    }
    clock.now += 1
    learner.decide(AB, id="q")
    assert (total(learner, "p"), total(learner, "q"), learner.status()["early"]) == (1, 0, 0)
    assert (learner.reward("q", 7), total(learner, "q")) == ("counted", 7)


def test_a_clock_that_steps_back_moves_no_stamp(learner, clock):
    learner.decide(AB, id="p")
    clock.now -= 100
    learner.decide(AB, id="q")
    p, q = (record.row for record in records(learner).values())
    assert (q.stamp, q.clock) == (p.stamp, p.stamp - 100)


def test_a_choice_made_elsewhere_has_no_probability(learner):
    assert learner.decide(AB, id="d", taken="b") == Decision("d", "b", None)


def test_a_journey_ends_by_finish_by_horizon_or_by_silence(database, clock):
    with Learner(database, window="1h", horizon=2, clock=clock) as learner:
        for journey in "fhhs":
            first = learner.decide(AB, journey=journey, id="s1" if journey == "s" else None)
        learner.finish("f")
        learner.finish("f")
        for journey, cause in (
            ("f", "was finished"),
            ("h", "all of its 2"),
            ("s", "window closed"),
        ):
            clock.now += 2 * HOUR * (journey == "s")
            with pytest.raises(ConflictError, match=cause):
                learner.decide(AB, journey=journey)
        assert learner.decide(AB, journey="s", id="s1") == first
        with pytest.raises(NotFoundError):
            learner.finish("unknown")


def test_whole_subjects_and_journeys_are_held_out_and_get_the_default(database):
    with Learner(database, window="1h", holdout=0.3, seed=0) as learner:
        bodies = [
            {field: f"{field}{n}"} for field in ("subject", "journey") for n in range(150)
        ] * 3
        requests = [parse(Decide, {"actions": AB, "default": "b"} | body) for body in bodies]
        for answer in [
            learner._engine.submit("default", DecisionEntry.of(one)) for one in requests
        ]:
            answer.result()  # those that wait for the first model are answered after later ones
        rows = [record.row for record in records(learner).values()]
    units = {(row.subject or row.journey, row.held_out) for row in rows}
    assert len(units) == 300
    assert np.mean([held_out for _, held_out in units]) == pytest.approx(0.3, abs=0.08)
    assert {row.action for row in rows if row.held_out} == {"b"}


def test_a_stored_probability_covers_the_holdouts_draw_too(sqlite):
    with Learner(sqlite, window="1h", holdout=0.5, seed=0) as learner:
        # Actions that the model cannot tell apart have a chance of exactly a half.
        actions = [{"id": name, "features": {"x": 1}} for name in AB]
        made = together(learner, [{"actions": actions, "default": "b"}] * 30)
    assert {(one.action, one.probability) for one in made} == {("a", 0.25), ("b", 0.75)}


def test_a_journey_stays_in_its_arm_when_the_holdout_changes(sqlite):
    with Learner(sqlite, window="1h", holdout=1) as learner:
        learner.decide(AB, journey="j")
        learner.change(holdout=0)
        assert learner.decide(AB, journey="j", default="b", id="d") == Decision("d", "b", 1.0)


def test_forgetting_erases_a_subject_from_the_log_and_every_model(learner, database, clock):
    with Learner(database, "offers", clock=clock) as other:
        learner.decide(AB, id="kept", subject="bo", taken="a")
        learner.decide(AB, journey="j", id="before-login")
        for n in range(5):
            learner.decide(AB, {"town": "Quuxton"}, id=f"d{n}", subject="al", journey="j")
            learner.reward(f"d{n}", 9)
        learner.finish("j")
        clock.now += 2 * HOUR
        assert other.status()["features"] == 5
        learner.forget("al")
        learner.forget("al")
        assert other.status() == learner.status()
        assert (counts(other), other.status()["features"]) == ({"decisions": 1}, 2)
    if "://" not in database:
        assert b"Quuxton" not in Path(database).read_bytes()


def test_a_longer_window_counts_what_was_late(learner, database, clock):
    learner.decide(AB, id="d")
    clock.now += 2 * HOUR
    assert learner.reward("d", 1) == "late"
    assert learner.change(window="1d", half_life="30d")["window"] == 86_400
    assert counts(learner) == {"decisions": 1, "rewards": 1, "pending": 1}
    assert learner.change(half_life=None)["half_life"] is None
    with pytest.raises(ConflictError, match="exists with window=86400"):
        Learner(database, "offers", "1h")


def test_a_refused_request_does_not_fail_its_batch(learner):
    learner.decide(AB, id="d")
    engine = learner._engine
    answers = [
        engine.submit("offers", RewardEntry.of("d", parse(Reward, {"value": v}))) for v in (1, 2, 1)
    ]
    assert [answers[0].result(), answers[2].result()] == ["counted", "duplicate"]
    assert isinstance(answers[1].exception(), ConflictError)


def test_threads_share_a_learner(learner):
    with ThreadPoolExecutor(8) as threads:
        answers = set(threads.map(lambda n: learner.decide(AB, id=f"d{n % 20}"), range(100)))
    assert (len(answers), learner.status()["decisions"]) == (20, 20)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda one: one.decide([]), "actions is empty"),
        (lambda one: one.decide("ab"), "actions should be a list"),
        (lambda one: one.decide(["a", {"id": "a"}]), "'a' is repeated"),
        (lambda one: one.decide([1, 2]), "actions.0 should be text"),
        (lambda one: one.decide([{"id": "a", "feature": {}}]), "did you mean 'features'"),
        (
            lambda one: one.decide([{"id": "a", "features": {"x": np.inf}}]),
            "'x' should be a finite",
        ),
        (lambda one: one.decide([str(n) for n in range(1001)]), "over 1,000"),
        (lambda one: one.decide(["a\0"]), "NUL or broken Unicode"),
        (lambda one: one.decide(AB, {"x": "\ud800"}), "NUL or broken Unicode"),
        (lambda one: one.decide(AB, {"x": np.inf}), "context entry 'x' should be a finite"),
        (lambda one: one.decide(AB, {"x": 10**400}), "should be a finite"),
        (lambda one: one.decide(AB, {"x": {"y": [np.inf]}}), "entry 'x.y.0' should be a finite"),
        (lambda one: one.decide(AB, {"x": {3: 1}}), "entry 'x.3' should be text"),
        (lambda one: one.decide(AB, {"x": [[[[[[[[1]]]]]]]]}), "nested over 8 deep"),
        (lambda one: one.decide(AB, ENDLESS), "over 1,024 features in all"),
        (lambda one: one.decide(AB, {"x": ["tag"] * 257}), "over 256 tags"),
        (lambda one: one.decide(AB, {"x": np.zeros(1025)}), "over 1,024 items"),
        (lambda one: one.decide(AB, [0.0] * 257), "under a key of its own"),
        (lambda one: one.decide(AB, dict.fromkeys("abcdefghi", VECTOR)), "over 8,192 numbers"),
        (
            lambda one: one.decide(
                [{"id": f"a{n}", "features": {"x": VECTOR}} for n in range(400)]
            ),
            "actions have over 400,000 numbers",
        ),
        (lambda one: one.decide(AB, {"x": "y" * 1025}), "1,024 characters"),
        (lambda one: one.decide(AB, dict.fromkeys(map(str, range(257)), 1)), "over 256 keys"),
        (lambda one: one.decide(AB, id="a\tb"), "id should be 1 to 256"),
        (lambda one: one.decide(AB, default="c"), "not among the actions"),
        (lambda one: one.reward("d", 1e31), r"at most 1e\+30"),
        (lambda one: one.reward("d", "1"), "value should be a finite number"),
        (lambda one: one.reward("d", 1, at="2026-01-01T00:00:00"), "with an offset"),
        (lambda one: one.reward(7, 1), "the decision's id should be"),
        (lambda one: one.change(horizon=3), "unknown field horizon"),
        (lambda one: one.change(window="soon"), "length of time"),
        (lambda one: one.change(holdout=2), "from 0 to 1"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(call, message, sqlite):
    with Learner(sqlite, window=60) as learner:
        with pytest.raises(BelatedError, match=message):
            call(learner)
        assert EventLog.find(learner._engine.database, "default").learner.last_event == 0


def test_a_learner_that_cannot_be_opened_makes_no_file(sqlite):
    for options in ({}, {"window": "-1d"}, {"window": "1d", "name": "a/b"}):
        with pytest.raises(BelatedError):
            Learner(sqlite, **options)
    assert not os.listdir(Path(sqlite).parent)  # noqa: PTH208
