import hashlib
import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from belated import Learner
from belated.core.errors import BelatedError
from belated.history.layout import Layout
from belated.live.api.requests import Reward
from belated.live.engine import Engine
from belated.live.rules.entries import RewardEntry
from belated.live.store.database import Database
from belated.live.transfer import censoring
from belated.live.transfer.export import export
from belated.live.transfer.load import TOO_OLD, load
from belated.live.writing import bulk

NOW = datetime(2025, 3, 31, 6, tzinfo=UTC).timestamp()
DATES = Layout("arm", "sent", "paid", value="amount", context=["country", "visits"])
HEADER = "arm,sent,paid,amount,country,visits,order,person"
ROWS = [
    "a,2025-03-01,2025-03-03,20,DE,3,o1,ann",
    "a,2025-03-01,,,DE,3,o2,ann",
    "a,2025-03-01,,,DE,3,o3,bo",
    "b,2025-03-02,2025-03-20,5,,1,o4,cy",
    "b,2025-03-29,2025-03-30,7,FR,,o5,di",
    "a,2025-03-31,,,FR,2,o6,",
]


@pytest.fixture
def bring(tmp_path):
    def run(address, rows, layout=DATES, header=HEADER, window=7.0, now=NOW, **options):
        path = tmp_path / "log.csv"
        path.write_text("\n".join([header, *rows]))
        return load(address, "shop", path, layout, window, clock=lambda: now, **options)

    return run


@pytest.fixture
def stored(tmp_path):
    def read(address):
        with Database(address) as database:
            export(database, "shop", tmp_path / "out.parquet", now=NOW)
        return pl.read_parquet(tmp_path / "out.parquet")

    return read


def counts(address):
    with Engine(address, clock=lambda: NOW) as engine:
        status = engine.status("shop")
    return [status[key] for key in ("decisions", "pending", "late", "duplicates", "early")]


def added(receipt):
    return receipt.decisions, receipt.rewards, receipt.late


def test_rows_are_stored_at_their_real_times_and_young_ones_stay_pending(database, bring, stored):
    assert added(bring(database, ROWS)) == (6, 2, 1)
    table = stored(database).sort("at", "reward")
    assert table["at"].dt.day().to_list() == [1, 1, 1, 2, 29, 31]
    assert table["reward"].to_list() == [0, 0, 20, 0, 7, 0]
    assert table["late_reward"].to_list() == [0, 0, 0, 5, 0, 0]
    assert table["delay"].drop_nulls().to_list() == [2 * 86_400, 86_400]
    assert table["pending"].to_list() == [False] * 4 + [True] * 2
    assert table["probability"].null_count() == 6
    assert set(table["actions"]) == {'["a","b"]'}
    assert [json.loads(text) for text in table["context"][2:5]] == [
        {"country": "DE", "visits": 3},
        {"visits": 1},
        {"country": "FR"},
    ]
    assert counts(database) == [6, 2, 1, 0, 0]


def test_a_resorted_and_resaved_log_adds_nothing(database, bring):
    bring(database, ROWS)
    resaved = [row.replace(",3,", ",3.0,").replace("a,", "A,").replace(",", ";") for row in ROWS]
    layout = replace(DATES, context=["visits", "country"])
    again = bring(database, resaved[::-1], layout, HEADER.replace(",", ";"), window=None)
    assert (added(again), again.known, again.warnings) == ((0, 0, 0), 6, [])
    assert counts(database) == [6, 2, 1, 0, 0]


def test_a_longer_log_adds_only_new_rows_and_newly_known_outcomes(database, bring, stored):
    bring(database, ROWS)
    longer = ["c,2025-03-31,,,DE,1,o7,ed", *ROWS]
    longer[3] = "a,2025-03-01,2025-03-02,9,DE,3,o3,bo"  # earlier than that of a row like it
    assert added(bring(database, longer)) == (1, 1, 0)
    assert sorted(stored(database)["reward"]) == [0, 0, 0, 0, 7, 9, 20]
    assert added(bring(database, ROWS)) == (0, 0, 0)


def test_an_altered_amount_is_reported_and_not_counted_twice(sqlite, bring, stored):
    bring(sqlite, ROWS)
    again = bring(sqlite, [ROWS[0].replace(",20,", ",25,"), *ROWS[1:]])
    assert "were not changed: 1." in again.warnings[0]
    assert stored(sqlite)["reward"].sum() == 27


def test_the_same_log_with_other_context_is_refused(sqlite, bring):
    bring(sqlite, ROWS)
    with pytest.raises(BelatedError, match="counted twice"):
        bring(sqlite, ROWS, replace(DATES, context=["country"]))


def test_an_interrupted_import_is_finished_by_running_it_again(sqlite, bring, stored, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(bulk, "_FEWEST_ROWS", 1)
    with pytest.raises(KeyboardInterrupt):
        bring(sqlite, ROWS, advance=interrupt)
    assert added(bring(sqlite, ROWS)) == (5, 2, 1)
    assert stored(sqlite)["reward"].sum() == 27


def test_ids_take_live_rewards_and_subjects_can_be_forgotten(database, bring, stored):
    layout = replace(DATES, id="order", subject="person")
    bring(database, ROWS, layout)
    with Engine(database, clock=lambda: NOW) as engine:
        assert (
            engine.submit("shop", RewardEntry.of("o6", Reward(value=4, key="k"))).result()
            == "counted"
        )
        engine.forget("shop", "ann")
    newer = [*ROWS[2:5], "a,2025-03-31,2025-03-31,4,FR,2,o6,"]
    assert added(bring(database, newer, layout)) == (0, 0, 0)
    found = dict(stored(database).select("id", "reward").rows())
    assert found == {"o3": 0, "o4": 0, "o5": 7, "o6": 4}
    with pytest.raises(BelatedError, match="'o3' took 'a', not 'b'"):
        bring(database, ["b,2025-03-01,,,DE,3,o3,bo", ROWS[4]], layout)


def test_an_old_log_loses_its_last_window_whatever_the_outcome(sqlite, bring):
    later = NOW + 30 * 86_400
    mistyped = "a,2052-03-01,,,DE,3,o9,ann"
    receipt = bring(sqlite, [*ROWS, mistyped], now=later)
    assert receipt.skipped == {censoring.CUT_SHORT: (2, [6, 7]), censoring.FUTURE: (1, [8])}
    assert "--as-of 2025-04-30" in receipt.warnings[0]
    assert added(bring(sqlite, ROWS, replace(DATES, as_of="2025-04-30"), now=later)) == (2, 1, 0)


def test_a_stored_decision_gets_its_outcome_from_a_log_that_has_grown_old(sqlite, bring):
    bring(sqlite, ROWS)
    newer = [*ROWS[:5], "a,2025-03-31,2025-04-01,3,FR,2,o6,"]
    receipt = bring(sqlite, newer, now=NOW + 30 * 86_400)
    assert (added(receipt), receipt.skipped) == ((0, 1, 0), {})


def test_an_outcome_in_the_future_waits_and_its_decision_does_not(sqlite, bring):
    receipt = bring(sqlite, [*ROWS, "a,2025-03-30,2025-04-02,1,DE,3,o9,ann"])
    assert added(receipt) == (7, 2, 1)
    assert receipt.warnings == ["Outcomes dated in the future were not stored: 1, from row 8."]


def test_a_log_with_no_dates_is_closed_and_imports_once(sqlite, bring, stored):
    layout, header = Layout("arm", duration="days", event="relapse"), "arm,days,relapse"
    rows = ["a,2,1", "a,7,0", "a,9,1", "b,8,0", "b,7,1", "b,0,0"]
    first = bring(sqlite, rows[:5], layout, header, event_is_bad=True)
    assert added(first) == (5, 2, 0)
    again = bring(sqlite, rows[::-1], layout, header, event_is_bad=True, now=NOW + 3600)
    assert (added(again), again.skipped) == ((0, 0, 0), {censoring.LOST: (1, [2])})
    assert stored(sqlite).select(pl.sum("reward", "pending")).row(0) == (-2, 0)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,2025-03-01,,,DE,3,o1,ann", "row 8 repeats the id 'o1'"),
        ("a,2025-03-01,,,DE,3,,ann", "row 8 has no id"),
        ("a,2025-03-01,,,DE,3,..,ann", "row 8: id should be"),
        ("a,2025-03-01,,,DE,3,o9,Ann\tLee", "row 8: subject should be"),
        (f"a,2025-03-01,,,{'x' * 2000},3,o9,ann", "row 8: context entry 'country'"),
        ("a,1950-03-01,,,DE,3,o9,ann", "row 8: at should be a time since 1970"),
    ],
    ids=lambda text: text[-12:],
)
def test_a_bad_last_row_stores_nothing(sqlite, bring, row, message):
    with pytest.raises(BelatedError, match=message):
        bring(sqlite, [*ROWS, row], replace(DATES, id="order", subject="person"))
    assert not Path(sqlite).exists()


def test_a_new_learner_needs_a_window_and_an_old_one_keeps_its_own(sqlite, bring):
    with pytest.raises(BelatedError, match="add --window"):
        bring(sqlite, ROWS, window=None)
    assert not Path(sqlite).exists()
    bring(sqlite, ROWS)
    with pytest.raises(BelatedError, match="window of 7 days, not 3 days"):
        bring(sqlite, ROWS, window=3.0)


def test_doubtful_context_is_pointed_out_and_a_respelling_is_the_same_row(sqlite, bring):
    rows = [*ROWS, "a,2025-03-05,,,DE,many,o9,ann"]
    assert "row 8 has 'many'" in bring(sqlite, rows).warnings[0]
    again = bring(sqlite, [ROWS[0].replace("DE", "de"), *rows[1:]])
    assert added(again) == (0, 0, 0)
    assert "other spellings of 'de'" in again.warnings[0]


def test_an_imported_id_is_the_documented_hash(bring, stored, sqlite):
    """If it changed, a log that was imported by an earlier version would be counted twice."""
    bring(sqlite, ROWS[-1:])
    content = b'["a", 1743379200, "fr", 2.0]'
    digest = hashlib.blake2b(content, digest_size=12).hexdigest()
    assert stored(sqlite)["id"].to_list() == [f"log-{digest}-1"]


def test_rows_past_the_retention_are_skipped_and_never_counted_twice(database, bring):
    bring(database, ROWS[:3], replace(DATES, as_of="2025-03-31"))
    with Learner(database, "shop", clock=lambda: NOW) as learner:
        learner.change(retention="10d")
        assert learner.status()["retired"] == 3
        receipt = bring(database, ROWS)
        assert (added(receipt), receipt.skipped[TOO_OLD].total) == ((2, 1, 0), 4)
        assert added(bring(database, ROWS[:3], replace(DATES, as_of="2025-03-31"))) == (0, 0, 0)
        learner.change(retention=None)
        assert added(bring(database, ROWS)) == (1, 0, 1)
        assert learner.status()["decisions"] == 6


def test_propensities_come_back_in_the_export(database, bring, stored):
    rows = [
        f"{row},{chance}"
        for row, chance in zip(ROWS, ["0.25", "25%", "0.25", "1", "0.5", "NA"], strict=True)
    ]
    bring(database, rows, replace(DATES, probability="chance"), f"{HEADER},chance")
    assert stored(database)["probability"].to_list() == [0.25, 0.25, 0.25, 1, 0.5, None]


def test_an_import_with_no_reward_says_so(sqlite, bring):
    assert "No imported decision has a reward" in bring(sqlite, ROWS[1:4] + ROWS[5:]).warnings[0]


SHOWN = ["a,2025-03-25,ann", "b,2025-03-26,bo"]


@pytest.fixture
def with_orders(bring):
    def run(address, orders, shown=SHOWN):
        table = pl.DataFrame(
            [one.split() for one in orders], ["person", "paid", "sum"], orient="row"
        )
        flags = {"value": "sum", "subject": "person", "as_of": "2025-03-31"}
        layout = Layout("arm", "sent", "paid", outcomes=table, **flags)
        return bring(address, shown, layout, "arm,sent,person")

    return run


def test_a_later_file_of_orders_adds_only_the_new_ones(database, with_orders, stored):
    first = ["ann 2025-03-27 30", "bo 2025-03-27 8"]
    assert added(with_orders(database, first)) == (2, 2, 0)
    same_day = ["ann 2025-03-27 10", "ann 2025-03-27 30", *first]
    assert added(with_orders(database, same_day)) == (0, 2, 0)
    assert added(with_orders(database, ["bo 2025-03-29 8"])) == (0, 1, 0)  # only the latest
    altered = with_orders(database, ["bo 2025-03-29 9"])
    assert (added(altered), "were not changed: 1." in altered.warnings[-1]) == ((0, 0, 0), True)
    assert stored(database)["reward"].to_list() == [70, 16]


def test_an_order_is_not_credited_again_to_a_decision_that_comes_to_light(
    database, with_orders, stored
):
    with_orders(database, ["ann 2025-03-28 30"])
    orders = ["ann 2025-03-28 30", "ann 2025-03-29 5"]
    assert added(with_orders(database, orders, [*SHOWN, "b,2025-03-27,ann"])) == (1, 1, 0)
    assert stored(database)["reward"].to_list() == [30, 0, 5]


def test_a_joined_log_that_gains_an_order_adds_that_one(sqlite, bring, stored):
    layout = replace(DATES, id="order")
    bring(sqlite, ROWS, layout)
    assert added(bring(sqlite, ["a,2025-03-01,2025-03-02,4,DE,3,o1,ann", *ROWS], layout)) == (
        0,
        1,
        0,
    )
    assert stored(sqlite)["reward"].sum() == 31


def test_orders_that_were_once_imported_as_decisions_are_not_counted_again(sqlite, bring, stored):
    """The first release read each row of a join as a decision of its own."""
    layout = replace(DATES, subject="person", context=[], as_of="2025-03-31")
    rows = ["a,2025-03-28,2025-03-29,4,,,,ann", "a,2025-03-28,2025-03-30,5,,,,ann"]
    digest = hashlib.blake2b(b'["a", 1743120000, "ann"]', digest_size=12).hexdigest()
    with Learner(sqlite, "shop", window="7d", clock=lambda: 1743120000) as learner:
        for number, amount in ((1, 4), (2, 5)):
            learner.decide(["a"], id=f"log-{digest}-{number}", subject="ann", taken="a")
            learner.reward(f"log-{digest}-{number}", amount, at=1743120000 + number * 86_400)
    assert added(bring(sqlite, rows, layout)) == (0, 0, 0)
    assert stored(sqlite)["reward"].sum() == 9
