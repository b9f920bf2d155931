"""Clocks that are wrong, and rewards that come before their decisions."""

from datetime import UTC, datetime

import pytest

from belated import Learner
from belated.live.api.requests import Reward
from belated.live.counts import counter
from tests.live.worlds import HOUR, Clock, chance_of, exported, teach

AB = ["a", "b"]
YEAR = 365 * 24 * HOUR


@pytest.mark.parametrize("error", [YEAR, -YEAR, 9 * HOUR])
@pytest.mark.parametrize("same_process", [True, False])
def test_learning_goes_on_as_soon_as_the_clock_is_right(database, error, same_process, monkeypatch):
    monkeypatch.setattr(counter, "SNAPSHOT_EVERY", 1)
    clock = Clock()
    with (
        Learner(database, window="1h", clock=clock) as learner,
        Learner(database, clock=clock) as b,
    ):
        learner.decide(AB, id="before")
        clock.now += error
        (wrong := learner if same_process else b).decide(AB, id="wrong")
        wrong.status()
        clock.now -= error
        assert learner.status()["pending"] == 1 + (error > 0)
        assert learner.reward("before", 1) == "counted"
        teach(learner, "b")
        assert chance_of(learner, "b", AB, id="after") > 0.9
        clock.now += 2 * HOUR
        assert learner.reward("after", 1) == "late"
        assert learner.reward("wrong", 1) == ("counted" if error > 0 else "late")
        status, times = learner.status(), dict(exported(learner).select("id", "at").rows())
    assert times["after"] == times["before"] == datetime.fromtimestamp(Clock().now, UTC)
    assert (status["pending"], status["rewards"]) == (error > 0, 101 + (error > 0))
    assert ["ahead of this clock" in one for one in status["warnings"]] == [True] * (error > 0)


def test_a_clock_that_is_put_back_reopens_windows(sqlite):
    with Learner(sqlite, window="1h", clock=(clock := Clock())) as learner:
        learner.decide(AB)
        before = learner.status()
        clock.now += 9 * HOUR
        assert (before["pending"], learner.status()["pending"]) == (1, 0)
        clock.now -= 9 * HOUR
        assert learner.status() == before


@pytest.mark.parametrize("text", ["2016-12-31T23:59:60Z", "2016-12-31t15:59:60.000-08:00"])
def test_a_leap_second_is_the_first_of_the_next_minute(text):
    assert Reward(value=1, at=text).at == datetime(2017, 1, 1, tzinfo=UTC).timestamp()


def test_a_flood_of_unknown_ids_warns_and_blocks_no_real_early_reward(database):
    with Learner(database, window="1h", clock=Clock()) as learner:
        learner.reward_many([{"id": f"junk{number}", "value": 1} for number in range(10_000)])
        assert learner.reward("real", 5) == "early"
        learner.decide(AB, id="real")
        status = learner.status()
        with learner._engine.database.reading() as transaction:  # so joined ones cost nothing
            assert not transaction.run("SELECT 1 FROM events WHERE decision = 'real' AND early")
    assert (status["early"], status["rewards"]) == (10_000, 1)
    assert "10,000 early rewards name decisions that are unknown" in status["warnings"][0]
