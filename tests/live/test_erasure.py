"""Forgetting a subject, retention, and deleting a learner."""

import logging
import random
import re
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated import BelatedError, Learner
from belated.live import engine as engines
from belated.live.counts import counter
from belated.live.engine import Engine
from belated.live.errors import NotFoundError
from belated.live.store.log import EventLog
from belated.live.store.sqlite import SQLite
from belated.live.writing import erasure
from tests.live.trials.witness import until
from tests.live.worlds import HOUR, Clock, chance_of, exported, teach, together

AB = ["a", "b"]


def rows(learner, table):
    with learner._engine.database.reading() as transaction:
        return transaction.run(f"SELECT * FROM {table}")


@pytest.fixture
def vacuums(monkeypatch):
    def counted(*arguments):
        calls.append(vacuum(*arguments))

    calls, vacuum = [], SQLite.vacuum
    monkeypatch.setattr(SQLite, "vacuum", counted)
    return calls


def test_a_deferred_vacuum_is_owed_until_it_has_removed_the_stray_copies(sqlite, vacuums):
    def traces():
        return {int(one) for one in re.findall(rb"person(\d{4})", Path(sqlite).read_bytes())}

    rng = random.Random(0)
    people = [rng.randrange(3000) for _ in range(10_000)]
    with Learner(sqlite, window="1h", defer_vacuum=True) as learner:
        learner.decide_many(AB, [{}] * 10_000, subjects=[f"person{one:04}" for one in people])
        for person in range(0, 3000, 3):
            learner.forget(f"person{person:04}")
    kept = {person for person in people if person % 3}
    assert traces() > kept
    with Learner(sqlite) as learner:
        status = learner.status()
        assert (status["vacuum_owed"], vacuums) == (True, [])
        assert "belated vacuum" in status["warnings"][0]
        command = [sys.executable, "-m", "belated", "vacuum", sqlite]
        assert subprocess.check_output(command, text=True) == "The file has been rewritten.\n"
        assert (traces(), learner.status()["vacuum_owed"]) == (kept, False)
        learner.forget("nobody")
    assert vacuums == []


def test_erasures_that_come_together_share_a_vacuum(sqlite, vacuums, monkeypatch):
    def gathered(*arguments):
        barrier.wait(60)
        repeat(*arguments)

    barrier, repeat = threading.Barrier(8), erasure.Eraser._repeat
    monkeypatch.setattr(erasure.Eraser, "_repeat", gathered)
    monkeypatch.setattr(erasure, "_GATHERING", 60)
    people = [f"person{number}" for number in range(8)]
    with Learner(sqlite, window="1h") as learner, ThreadPoolExecutor(8) as pool:
        learner.decide_many(AB, [{}] * 8, subjects=people)
        list(pool.map(learner.forget, people))
    assert (len(vacuums), b"person" in Path(sqlite).read_bytes()) == (1, False)


def test_with_no_room_to_vacuum_a_forget_erases_and_says_what_is_owed(sqlite, monkeypatch, caplog):
    def cramped(_, connection):
        connection.execute("PRAGMA max_page_count = 1")
        connection.execute("CREATE TABLE large AS SELECT zeroblob(1000000)")

    with Learner(sqlite, window="1h") as learner, caplog.at_level(logging.WARNING):
        learner.decide_many(AB, [{}] * 2, subjects=["ann", "bo"])
        with monkeypatch.context() as patch:
            patch.setattr(SQLite, "vacuum", cramped)
            for subject in ("ann", "bo"):
                learner.forget(subject)
        assert "no room to rewrite it" in caplog.text
        assert [learner.status()[key] for key in ("decisions", "vacuum_owed")] == [0, True]
        learner.forget("ann")
        assert not learner.status()["vacuum_owed"]


def test_a_subject_of_many_pages_goes_with_the_actions_that_only_it_was_offered(
    database, monkeypatch
):
    monkeypatch.setattr(erasure, "PAGE", 2)
    monkeypatch.setattr(counter, "SNAPSHOT_EVERY", 1)
    private = ["a", {"id": "for-Quuxton", "features": {"price": "Quuxton"}}]
    with Learner(database, window="1h") as learner:
        learner.decide(AB, id="kept")
        for step in range(10):
            learner.decide(private, journey="j", subject="ann" if step > 4 else None)
        learner.decide(AB, subject="ann")
        assert len(learner.status()["actions"]) == 3
        learner.forget("ann")
        assert sorted(one["action"] for one in learner.status()["actions"]) == AB
        assert (len(rows(learner, "events")), len(rows(learner, "action_sets"))) == (1, 1)
    assert "://" in database or b"Quuxton" not in Path(database).read_bytes()


def test_no_process_reads_the_whole_log_again_after_an_erasure(sqlite, monkeypatch):
    monkeypatch.setattr(counter, "SNAPSHOT_EVERY", 100)
    with Learner(sqlite, window="1h", clock=(clock := Clock())) as learner:
        teach(learner, "b", 1000, "ann")
        teach(learner, "a", 200, "bo")
        learner.decide(AB)
        learner.status()
        with Learner(sqlite, clock=clock) as other:
            other.forget("ann")
        read, touched = [], EventLog.touched
        monkeypatch.setattr(
            EventLog, "touched", lambda log, a, b: read.append(b + 1 - a) or touched(log, a, b)
        )
        assert [learner.status()[key] for key in ("decisions", "rewards")] == [201, 100]
        assert chance_of(learner, "a", AB) > 0.9
    assert sum(read) < 100


KEPT = "decisions", "rewards", "late", "pending", "duplicates", "delays", "lift", "traffic"


def test_retention_deletes_rows_and_keeps_their_counts_and_lift(database):
    clock = Clock()
    with Learner(database, window="1h", holdout=0.3, retention="3h", clock=clock) as learner:
        subjects = [f"Quuxton{number}" for number in range(600)]
        made = learner.decide_many(AB, [{}] * 600, subjects=subjects, default="a")
        learner.reward_many(made.filter(action="b").select("id", value=1))
        learner.reward("never-decided", 1)
        learner.decide(AB, journey="j")
        learner.finish("j")
        clock.now += 2 * HOUR
        assert learner.reward(made["id"][0], 1, key="slow") == "late"
        assert chance_of(learner, "b", AB, id="young") > 0.8
        clock.now += HOUR
        before = learner.status()
        assert before["retired"] == 0
        clock.now += 0.5
        after = learner.status()
        assert (after["retired"], after["pending"], after["rewards"]) == (601, 0, before["rewards"])
        assert after["lift"]["lift"] == pytest.approx(before["lift"]["lift"], abs=0.02)
        assert (exported(learner)["id"].to_list(), len(rows(learner, "events"))) == (["young"], 1)
        assert "Quuxton" not in str(rows(learner, "retired"))
        assert chance_of(learner, "b", AB) == pytest.approx(0.5, abs=0.4)
        after = learner.status()
        with learner._engine.database.writing() as transaction:
            transaction.run("DELETE FROM snapshots")
    with Learner(database, clock=clock) as again:
        assert again.status() == after
        again.change(window="2h", retention=None)
        assert [again.status()[key] for key in ("decisions", "rewards")] == [603, after["rewards"]]


STEP = st.tuples(st.sampled_from("ddrrls"), st.integers(0, 3), st.sampled_from([0, 9, 2000, 5000]))


@settings(max_examples=15)
@given(st.lists(STEP, min_size=20, max_size=40), st.sampled_from([1, 5, 5000]))
def test_the_counts_with_retention_are_those_without(tmp_path_factory, steps, snapshot_every):
    statuses, folder = [], tmp_path_factory.mktemp("retention")
    for retention in (None, "2h"):
        options = {"holdout": 0.5, "retention": retention, "clock": (clock := Clock()), "seed": 0}
        with (
            Learner(folder / f"{retention}.db", window="1h", **options) as learner,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setattr(counter, "SNAPSHOT_EVERY", snapshot_every)
            made = []
            for turn, (what, n, wait) in enumerate(steps):
                clock.now += wait
                if what == "d":
                    made.append((learner.decide([AB[n % 2]], id=f"d{turn}").id, clock.now))
                elif what == "s":
                    learner.status()
                elif recent := [id for id, at in made if at > clock.now - 2 * HOUR]:
                    learner.reward(recent[n % len(recent)], n, key=f"k{turn}")
            status = learner.status()
            statuses.append({key: status[key] for key in KEPT})
    lifts = [one.pop("lift") for one in statuses]
    assert statuses[0] == statuses[1]
    assert lifts[0] == (lifts[1] and pytest.approx(lifts[1], abs=1e-6))


def test_a_journey_keeps_its_place_when_its_first_steps_are_retired(sqlite):
    clock = Clock()
    with Learner(sqlite, window="1h", retention="1h", horizon=4, clock=clock) as learner:
        for _ in range(4):
            learner.decide(AB, journey="j")
            clock.now += 0.9 * HOUR
        assert learner.status()["retired"] == 3
        with pytest.raises(BelatedError, match="all of its 4 steps"):
            learner.decide(AB, journey="j")


def test_retention_shorter_than_the_window_is_refused(sqlite):
    with pytest.raises(BelatedError, match="shorter than the window of 7 days"):
        Learner(sqlite, window="7d", retention="6d")
    assert not Path(sqlite).exists()
    with Learner(sqlite, window="7d", retention="7d") as learner:
        for change in ({"retention": "6d"}, {"window": "8d"}):
            with pytest.raises(BelatedError, match="shorter than the window"):
                learner.change(**change)


def test_retention_needs_no_request_and_distrusts_a_clock_that_jumps(database, monkeypatch):
    monkeypatch.setattr(engines, "HOUSEKEEPING_INTERVAL", 0.05)
    with Learner(database, "long", "1h", retention="1d") as long:
        long.decide(AB)
        with Learner(database, "brief", 0.1, retention=0.2) as brief:
            brief.decide(AB)
            until(lambda: len(rows(brief, "events")) == 1)
        monkeypatch.setattr(long._engine, "_clock", lambda: time.time() + 365 * 24 * HOUR)
        assert len(exported(long)) == 1


def test_a_deleted_learner_leaves_nothing_and_its_name_starts_afresh(database):
    options = {"window": "1h", "clock": Clock(), "seed": 0}
    with Learner(database, "kept", **options) as kept, Learner(database, **options) as other:
        kept.decide(AB)
        teach(other, "b", 1500, "Quuxton")
        assert chance_of(other, "b", AB) > 0.9
        assert other.status()["decisions"] == 1501
        with Learner(database) as learner:
            learner.delete()
            with pytest.raises(NotFoundError):
                learner.decide(AB)
        tables = "learners", "events", "action_sets", "snapshots"
        assert [len(rows(kept, table)) for table in tables] == [1, 1, 1, 0]
        assert "://" in database or b"Quuxton" not in Path(database).read_bytes()
        with Learner(database, **options) as again:
            together(again, [{"actions": AB, "taken": "a"}] * 3000)
        assert (other.decide(AB).probability, other.status()["rewards"]) == (0.5, 0)


def test_a_deletion_that_is_cut_short_is_finished_by_the_next_process(sqlite, monkeypatch):
    with Learner(sqlite, window="1h", clock=Clock()) as learner, monkeypatch.context() as patch:
        learner.decide(AB)
        patch.setattr(erasure, "_delete_page", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            learner.delete()
    with Engine(sqlite) as engine:
        assert engine.names() == []
        other = sqlite3.connect(sqlite, timeout=60)
        left = "SELECT 1 FROM events UNION ALL SELECT 1 FROM learners"
        until(lambda: not other.execute(left).fetchall())
        other.close()


def test_a_reward_may_be_resent_for_longer_than_the_retention(database):
    with Learner(database, window="1h", retention="4h", clock=(clock := Clock())) as learner:
        for _ in range(8):
            assert learner.reward("unknown", 1) == "early"
            clock.now += 1.5 * HOUR
            learner.status()
        assert len(rows(learner, "events")) == 2


def test_a_process_that_starts_with_a_wrong_clock_deletes_nothing(sqlite):
    with Learner(
        sqlite, window="7d", retention="90d", clock=lambda: time.time() - 365 * 86_400
    ) as old:
        old.decide_many(AB, [{}] * 30)  # to the next process, its own clock is a year ahead
    with Learner(sqlite) as learner:
        learner.decide(AB)
        assert len(exported(learner)) == 31
        learner._engine._opened -= 2 * HOUR
        assert len(exported(learner)) == 1


def test_one_write_by_a_clock_that_is_ahead_deletes_nothing(sqlite):
    with Learner(sqlite, window="1h", retention="1d", clock=(clock := Clock())) as learner:
        for jump in (0, 365 * 86_400, -365 * 86_400):
            clock.now += jump
            learner.decide(AB)
        assert learner.status()["retired"] == 0
        for _ in range(30):  # but time that the log bears out needs no status
            clock.now += HOUR
            learner.decide(AB)
        assert len(rows(learner, "events")) < 30


def test_a_status_counts_decisions_that_another_process_retires_meanwhile(sqlite, monkeypatch):
    def retiring(log, first, last):
        clock.now += 1
        other.export(f"{sqlite}.csv")
        return touched(log, first, last)

    clock, touched = Clock(), EventLog.touched
    with Learner(sqlite, window=1, retention=20, clock=clock) as other:
        for _ in range(10):
            other.decide(AB, taken="a")
            clock.now += 1
        clock.now += 10
        monkeypatch.setattr(EventLog, "touched", retiring)
        with Engine(sqlite, clock=clock) as engine:
            assert engine.counts("default")["decisions"] == 10


def test_a_journeys_later_steps_are_forgotten_after_its_first_are_retired(sqlite):
    with Learner(sqlite, window="1h", retention="2h", clock=(clock := Clock())) as learner:
        learner.decide(AB, journey="j")
        learner.decide(AB, journey="j", subject="ann")
        clock.now += 1.5 * HOUR
        learner.decide(AB, journey="j")
        clock.now += HOUR
        assert len(exported(learner)) == 1
        learner.forget("ann")
        assert len(exported(learner)) == 0


@pytest.mark.parametrize("mend", ["correct", "forget"])
def test_huge_amounts_that_are_taken_back_leave_no_trace_in_the_lift(sqlite, mend, monkeypatch):
    monkeypatch.setattr(counter, "SNAPSHOT_EVERY", 10)
    with Learner(sqlite, window="1h", holdout=0.5, clock=(clock := Clock())) as learner:
        ids, people = [f"d{n}" for n in range(200)], [f"s{n}" for n in range(200)]
        learner.decide_many(AB, [{}] * 200, ids=ids, subjects=people)
        learner.reward_many([{"id": id, "value": 1.7e18 if id < "d2" else 1} for id in ids])
        clock.now += 2 * HOUR
        assert learner.status()["lift"]["learner"] > 1e17
        if mend == "correct":
            learner.reward_many([{"id": id, "value": 1, "replace": True} for id in ids])
        else:
            learner._engine._eraser._defer_vacuum = True
            for person in (one for one in people if one < "s2"):
                learner.forget(person)
        assert [learner.status()["lift"][key] for key in ("learner", "holdout")] == [1, 1]
