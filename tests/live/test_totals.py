"""A learner with a period, through `Learner` and through `Client`."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from belated import BelatedError, Learner
from belated.live.reports.wording import period_verdict
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.totals.history import MOST_STATES
from tests.live.service.conftest import start  # noqa: F401
from tests.live.test_interface import connect, open_either  # noqa: F401

ADS = ["none", "radio", "podcast"]
DAY = 86_400
MONDAY = datetime(2027, 1, 11, tzinfo=UTC).timestamp()


@pytest.fixture
def ads(request, clock):
    clock.now = MONDAY + 9 * 3600
    return request.getfixturevalue("connect")(window="14d", period="1d")


@pytest.fixture
def stored(database, clock):
    clock.now = MONDAY + 9 * 3600
    with Learner(database, "ads", "14d", period="1d", clock=clock, seed=0) as learner:
        yield learner


def tables(learner):
    return PeriodTables(EventLog.find(learner._engine.database, learner.name))


def totals(learner):
    return {one["period"]: one["total"] for one in learner.status()["fit"]}


def advertise(learner, clock, days, gains, states=(None,), seed=0):
    """An action's gain comes a day later, on a base of 100 with noise of 1."""
    rng, coming, chosen = np.random.default_rng(seed), dict.fromkeys(states, 0), []
    for _ in range(days):
        held = {state: learner.decide(ADS, state=state).action for state in states}
        clock.now += DAY
        for state, action in held.items():
            learner.total(rng.normal(100) + coming[state], at=clock.now - DAY, state=state)
            coming[state] = gains.get((state, action), 0)
        chosen.append(held)
    return chosen


@pytest.mark.usefixtures("connect")
class TestThroughEither:
    def test_a_late_retry_undoes_no_correction_unless_it_says_replace(self, ads):
        sent = [(10, False), (10, False), (12, False), (10, False)]
        statuses = [ads.total(value, at="2027-01-10", replace=flag) for value, flag in sent]
        assert statuses == ["counted", "duplicate", "corrected", "duplicate"]
        assert totals(ads) == {"2027-01-10": 12}
        assert ads.total(10, at="2027-01-10", replace=True) == "corrected"
        assert ads.total(10, at="2027-01-10", replace=True) == "duplicate"
        assert ads.total(12, at="2027-01-10") == "duplicate"
        assert totals(ads) == {"2027-01-10": 10}
        assert (ads.status()["totals"], ads.status()["duplicates"]) == (1, 4)

    def test_every_spelling_of_a_time_names_the_day_in_the_learners_zone(self, request, clock):
        clock.now, tokyo = MONDAY, ZoneInfo("Asia/Tokyo")
        ads = request.getfixturevalue("connect")(window="7d", period="1d", timezone=tokyo)
        assert ads.total(5, at=date(2027, 1, 9)) == "counted"
        for at in (
            "2027-01-09",
            "2027-01-09 23:59:59.999",
            "2027-01-08T15:00:00Z",
            datetime(2027, 1, 9, 0, 30),
            datetime(2027, 1, 9, 12, tzinfo=tokyo),
            datetime(2027, 1, 8, 20, tzinfo=UTC).timestamp(),
        ):
            assert ads.total(5, at=at) == "duplicate", at
        assert ads.total(5, at="2027-01-08T14:59:59Z") == "counted"

    def test_totals_come_in_any_order_and_a_missing_one_is_not_a_zero(self, ads):
        for day, value in ((10, 3), (7, 0), (9, 2)):
            ads.total(value, at=date(2027, 1, day))
        assert [*totals(ads).values()] == [0, None, 2, 3]
        assert ads.status()["missing"] == 1

    def test_it_says_so_when_its_totals_are_too_old_to_be_read(self, ads):
        ads.total(3, at="2019-01-01")
        assert ["totals are older" in one for one in ads.status()["warnings"]] == [True]

    def test_a_state_holds_its_action_until_that_is_not_offered(self, ads):
        first = ads.decide(ADS, state=7)
        assert {ads.decide(ADS[::-1], state="7").action for _ in range(8)} == {first.action}
        others = [one for one in ADS if one != first.action]
        second = ads.decide(others, state=7)
        assert second.action in others
        assert ads.decide(ADS, state=7).action == second.action
        assert ads.decide(ADS, state=7, id=first.id) == first
        assert ads.lookup(first.id)["state"] == "7"
        [held] = ads.status()["held"]
        assert (held["state"], held["action"], held["since"]) == ("7", second.action, "2027-01-11")

    def test_each_call_for_the_other_kind_of_learner_says_what_to_call(self, request, ads):
        plain = request.getfixturevalue("connect")("plain", window="1d")
        ads.total(1, at=MONDAY - DAY)
        for call, fix in [
            (lambda: ads.reward("visit", 1), r"total\(value, at=\)"),
            (lambda: ads.reward_subject("ann", 1, key="order"), r"total\(value, at=\)"),
            (lambda: ads.reward_many([{"id": "visit", "value": 1}]), r"total\(value, at=\)"),
            (lambda: ads.decide(ADS, {"country": "DE"}), "state="),
            (lambda: ads.decide([{"id": "radio", "features": {"loud": 1}}]), "names"),
            (lambda: ads.decide([f"{one}" for one in range(999)]), "offer fewer"),
            (lambda: ads.decide(ADS, journey="trip"), "subject="),
            (lambda: ads.finish("trip"), "subject="),
            (lambda: ads.rank(ADS, slots=2), "call decide"),
            (lambda: ads.decide_many(ADS, [{}]), "call decide"),
            (lambda: ads.predict(ADS), "call status"),
            (lambda: ads.status("country"), 'by "state"'),
            (lambda: ads.change(holdout=0.1), "offer the usual action"),
            (lambda: ads.total(1, at=20270110), "write a date as"),
            (lambda: ads.total(1, at="2027-01-12"), "future.*call total once"),
            (lambda: ads.total(1, at="10/01/2027"), "such as 2026-01-31"),
            (lambda: ads.total(float("nan"), at=MONDAY), "finite"),
            (lambda: ads.total(1, at=MONDAY, state="east"), "overall.*leave out state="),
            (lambda: plain.total(1, at=MONDAY), r"call reward\(id, value\)"),
            (lambda: plain.decide(ADS, state="east"), "key of the context"),
        ]:
            with pytest.raises(BelatedError, match=fix):
                call()
        status = ads.status("state")
        assert (status["decisions"], status["totals"], status["segments"]) == (0, 1, [])


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"period": "1mo"}, "1w or 4w"),
        ({"period": "5h"}, "divide a day"),
        ({"period": "1min"}, "lengthen the period"),
        ({"period": "1d", "holdout": 0.1}, "no holdout"),
        ({"period": "1d", "horizon": 3}, "subject="),
        ({"period": "1d", "timezone": "Europe/Berln"}, "Europe/Berlin"),
        ({"period": "1d", "timezone": "../../etc/passwd"}, "IANA"),
        ({"timezone": "Europe/Berlin"}, "give a period"),
    ],
)
def test_bad_settings_are_refused_before_a_file_is_made(tmp_path, settings, fix):
    with pytest.raises(BelatedError, match=fix):
        Learner(tmp_path / "ads.db", window="30d", **settings)
    assert not [*tmp_path.iterdir()]


def test_a_learner_reopens_with_any_of_its_settings_and_its_calendar_is_fixed(sqlite):
    Learner(sqlite, window="30d", period="1d", timezone="Asia/Tokyo").close()
    for given in ({}, {"timezone": "Asia/Tokyo"}, {"period": "24h"}, {"window": "30d"}):
        with Learner(sqlite, **given) as ads:
            assert (ads.status()["period"], ads.status()["timezone"]) == (DAY, "Asia/Tokyo")
    with pytest.raises(BelatedError, match="use another name"):
        Learner(sqlite, period="1w")


def test_it_finds_each_states_best_action_and_the_lag(sqlite, clock):
    gains = {("east", "radio"): 8, ("west", "podcast"): 8}
    with Learner(sqlite, window="14d", period="1d", clock=clock, seed=0) as ads:
        chosen = advertise(ads, clock, 60, gains, ("east", "west"))
        status = ads.status("state")
    assert np.mean([one == {"east": "radio", "west": "podcast"} for one in chosen[-20:]]) > 0.7
    assert {one["value"]: one["best"] for one in status["segments"]} == dict(gains.keys())
    best = status["segments"][0]["actions"][0]
    assert best["clear"]
    assert best["low"] < 8 * 2 / 3 < best["high"]
    assert 0.5 <= status["lag"]["median"] <= 1.5
    assert sum(one["periods"] for one in status["schedule"]) == 120
    assert (status["missing"], status["warnings"]) == (0, [])


def test_a_period_that_is_still_running_is_not_learned_from(stored, clock):
    stored.total(5, at=clock.now)
    assert totals(stored) == {}
    clock.now += DAY
    assert totals(stored) == {"2027-01-11": 5}


def test_only_decisions_that_were_shown_are_counted_and_move_a_subject(stored):
    def decide(state, action, **fields):
        return stored.decide(ADS, state=state, subject="ann", taken=action, **fields).id

    decide("hall", "radio")
    stored.withdraw(decide("books", "none"))
    stored.activate(decide("hall", "podcast", deferred=True))
    decide("toys", "none", deferred=True)
    stored.withdraw("lost")
    decide("hall", "none", id="lost")
    assert [one[1:] for one in tables(stored).exposures(0, 1e9)] == [
        ("hall", "podcast", 1),
        ("hall", "radio", 1),
    ]
    assert tables(stored).moves() == [("hall", "podcast", "toys", 1), ("hall", "radio", "books", 1)]


def test_the_sums_outlast_erasure_and_retention_but_not_the_learner(sqlite, clock):
    with Learner(sqlite, window="2d", period="1d", retention="2d", clock=clock) as ads:
        first = ads.decide(ADS, state="east", subject="ann")
        ads.decide(ADS, state="east", subject="ann")
        ads.forget("ann")
        assert ads.decide(ADS, state="east", id="old").action == first.action
        advertise(ads, clock, 5, {}, ["east"])
        assert (ads.status()["decisions"], ads.status()["totals"]) == (8, 5)
        with pytest.raises(BelatedError, match="no decision"):
            ads.lookup("old")
        ads.delete()
    with closing(sqlite3.connect(sqlite)) as file:
        for table in ("states", "exposures", "moves", "totals"):
            assert not file.execute(f"SELECT * FROM {table}").fetchall()


def test_an_epoch_drawn_by_a_clock_that_ran_ahead_does_not_last(stored, clock):
    clock.now += 400 * DAY
    stored.decide(ADS)
    clock.now -= 400 * DAY
    stored.decide(ADS)
    assert stored.status()["held"][0]["since"] == "2027-01-11"


def test_states_past_the_limit_are_refused(sqlite, clock):
    with Learner(sqlite, window="2d", period="1d", clock=clock) as ads:
        for state in range(MOST_STATES):
            ads.total(1, at=clock.now, state=state)
        for call in (
            lambda: ads.decide(ADS, state="more"),
            lambda: ads.total(1, at=1e9, state="x"),
        ):
            with pytest.raises(BelatedError, match="group them"):
                call()
        assert ads.decide(ADS, state=0).action in ADS


def test_it_warns_of_states_named_differently_of_partial_totals_and_of_a_stop(sqlite, clock):
    clock.now = MONDAY + 3600
    with Learner(sqlite, window="2d", period="1d", clock=clock) as ads:
        ads.total(1, at=clock.now, state="de")
        for day in range(20):
            ads.decide(ADS, state="DE")
            clock.now += DAY
            if 0 < day < 10:
                ads.total(100, at=clock.now - DAY, state="de")
        warnings = " ".join(ads.status()["warnings"])
    assert "Decisions name 'DE', and no total does" in warnings
    assert "Totals name 'de', and no decision does" in warnings
    assert "The totals for '2027-01-11' were last sent well before" in warnings
    assert "No total has come for any period from 2027-01-21" in warnings


def test_the_status_goes_by_the_latest_offers_and_costs(stored, clock):
    for day in range(24):
        stored.decide(ADS, taken=ADS[day // 2 % 3])
        clock.now += DAY
        stored.total(100 + day % 5 / 9 + 9 * (day // 2 % 3 == 1), at=clock.now - DAY)
    assert period_verdict(stored.status())[0] == "'radio' is clearly above the average action."
    stored.decide(["none", "podcast"], taken="none")
    assert period_verdict(stored.status())[1].endswith("It is no longer offered.")
    stored.decide(["none", {"id": "radio", "cost": 50}, "podcast"], taken="none")
    assert stored.status()["actions"][-1]["action"] == "radio"


def test_it_warns_when_visitors_keep_displacing_the_held_action(stored, clock):
    for _ in range(4):
        clock.now += DAY
        held = stored.decide(ADS).action
        stored.decide([one for one in ADS if one != held])
    assert ["state of their own" in one for one in stored.status()["warnings"]] == [True]
