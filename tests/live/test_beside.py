"""With the real clock, slow work runs beside the requests."""

import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from belated import Learner
from belated.live import engine as engines
from belated.live.api.requests import Decide, Reward, Settings
from belated.live.counts import counter
from belated.live.counts.tallies import Tallies
from belated.live.engine import Engine
from belated.live.model import models
from belated.live.model.fitter import Fitter
from belated.live.rules.entries import DecisionEntry, RewardEntry
from tests.live.trials.witness import until
from tests.live.worlds import Clock, chance_of, teach

AB = ["a", "b"]
ASK = Decide(actions=AB)


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(engines, "HOUSEKEEPING_INTERVAL", 0.05)


@pytest.fixture
def gate(monkeypatch):
    """Returns a function that makes a method wait for the event that it returns."""
    events = []

    def hold(kind, name):
        def held(*arguments):
            opened.reached.set()
            assert opened.wait(60)
            return method(*arguments)

        method, opened = getattr(kind, name), threading.Event()
        opened.reached = threading.Event()
        events.append(opened)
        monkeypatch.setattr(kind, name, held)
        return opened

    yield hold
    for event in events:
        event.set()


def test_the_old_model_answers_until_the_new_one_is_ready(database, gate):
    with Learner(database, window="1h") as learner, Learner(database) as other:
        teach(learner, "b", subject="ann")
        until(lambda: chance_of(learner, "b", AB) > 0.9)
        fitted = gate(Fitter, "for_choices")
        other.forget("ann")
        other.change(window="2h")
        assert fitted.reached.wait(60)  # though no request has come
        assert [chance_of(learner, "b", AB) > 0.9 for _ in range(5)] == [True] * 5
        assert learner.status()["rewards"] == 0
        fitted.set()
        until(lambda: chance_of(learner, "b", AB) == 0.5)


def test_only_the_choices_of_a_learner_with_no_model_wait_for_it(sqlite, gate):
    with Engine(sqlite) as engine:
        for name in ("warm", "cold"):
            engine.open(name, Settings(window=60))
        engine.submit("warm", DecisionEntry.of(ASK)).result()
        fitted = gate(Fitter, "for_choices")
        waiting = engine.submit("cold", DecisionEntry.of(ASK))
        assert engine.submit("warm", DecisionEntry.of(ASK)).result(60).probability == 0.5
        assert engine.submit("cold", RewardEntry.of("d", Reward(value=1))).result(60) == "early"
        assert not waiting.done()
        threading.Timer(0.1, fitted.set).start()
    assert waiting.result(0).probability == 0.5  # closing has waited for it


@pytest.mark.parametrize("slow", [(Tallies, "follow"), (Fitter, "for_rewards")])
def test_decisions_go_on_while_a_status_is_worked_out(sqlite, gate, slow):
    with Learner(sqlite, window="1h") as learner, ThreadPoolExecutor(1) as pool:
        learner.decide(AB)
        done = gate(*slow)
        status = pool.submit(learner.status)
        assert done.reached.wait(60)
        assert learner.decide(AB).probability == 0.5
        assert sys.getswitchinterval() < 0.001
        done.set()
        assert status.result()["decisions"] == 1
        assert learner.status()["decisions"] == 2
    assert sys.getswitchinterval() == pytest.approx(0.005)


def test_a_fit_that_fails_leaves_the_old_model_and_is_logged(sqlite, monkeypatch, caplog):
    with Learner(sqlite, window="1h") as learner:
        learner.decide(AB)
        monkeypatch.setattr(Fitter, "for_choices", lambda *_: 1 / 0)
        teach(learner, "b")
        until(lambda: "'default' keeps its old model: division by zero" in caplog.text)
        assert learner.decide(AB).probability == 0.5


def test_with_a_clock_the_same_seed_gives_the_same_choices_and_no_thread_fits(tmp_path):
    def play(name, looks):
        with Learner(tmp_path / name, window="1h", clock=(clock := Clock()), seed=1) as learner:
            for turn in range(80):
                clock.now += 60
                yield (made := learner.decide(AB, {"x": turn % 3}, id=f"d{turn}"))
                if made.action == "b" and turn % 2:
                    learner.reward(made.id, 1)
                if looks and turn % 9 == 0:
                    learner.status()
            assert learner._engine._threads is None

    assert [*play("one.db", looks=False)] == [*play("other.db", looks=True)]


def test_idle_learners_leave_memory_and_come_back_as_they_were(sqlite, monkeypatch):
    with Learner(sqlite, window="1h") as learner:
        teach(learner, "b")
        assert learner.decide_many(AB, [{}])["probability"][0] != 0.5
        learner.status()
        engine = learner._engine
        with monkeypatch.context() as patch:
            patch.setattr(engines, "IDLE_TIMEOUT", 0)
            until(lambda: not engine._models._fits and not engine._counters)
        assert chance_of(learner, "b", AB) > 0.9


def test_samples_past_the_room_for_them_are_freed_and_their_models_stay(sqlite, monkeypatch):
    monkeypatch.setattr(models, "MOST_ROWS", 150)
    with Engine(sqlite, clock=Clock()) as engine:
        for name in "pq":
            engine.open(name, Settings(window=60))
            engine.decide_many(name, AB, [{}] * 100, None, None, None)
            engine.submit(name, DecisionEntry.of(ASK)).result()
        slots = engine._models._fits.values()
        assert [(one.fitter.rows, bool(one.serving)) for one in slots] == [(0, True), (100, True)]


def test_a_process_that_only_writes_leaves_tallies_for_the_next_status(sqlite, monkeypatch):
    for module in (engines, counter):
        monkeypatch.setattr(module, "SNAPSHOT_EVERY", 10)
    with Learner(sqlite, window="1h") as learner:
        for _ in range(10):
            learner.decide(AB, taken="a")

        def snapshots():
            with learner._engine.database.reading() as transaction:
                return transaction.run("SELECT part FROM snapshots")

        assert until(snapshots) == [("tallies-1",)]


def test_a_learner_that_is_dropped_ends_its_threads(sqlite):
    before = set(threading.enumerate())
    Learner(sqlite, window="1h").decide(AB)
    gc.collect()
    assert set(threading.enumerate()) <= before


INTERRUPTED = """
import signal, sys, belated
from belated.live.counts.tallies import Tallies
from belated.live.rules.batch import Batch

signal.signal(signal.SIGTERM, lambda *_: (learner.close(), sys.exit()))
learner = belated.Learner(sys.argv[1], window="1h")
learner.decide(["a"])
Batch.write = Tallies.follow = lambda *_: signal.raise_signal(signal.SIGTERM)
learner.status() if sys.argv[2] == "status" else learner.decide(["a"])
sys.exit(1)
"""


@pytest.mark.parametrize("call", ["decide", "status"])
def test_a_signal_handler_may_close_a_learner_in_the_middle_of_a_call(sqlite, call):
    subprocess.run([sys.executable, "-c", INTERRUPTED, sqlite, call], check=True, timeout=120)


FORKED = """
import os, sys, threading, time, belated
from belated.live.model.fitter import Fitter

def slow(fitter, log, now):
    with log.database.writing():
        inside.set()
        time.sleep(0.5)
    return fit(fitter, log, now)

learner = belated.Learner(sys.argv[1], window="1h")
inside, fit = threading.Event(), Fitter.for_choices
learner.decide(["a"])
Fitter.for_choices = slow
learner.decide(["a"])
inside.wait()
if os.fork() == 0:
    Fitter.for_choices = fit
    belated.Learner(sys.argv[1]).decide(["a"])
    os._exit(0)
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_child_that_is_forked_during_a_fit_inherits_no_lock(sqlite):
    subprocess.run([sys.executable, "-c", FORKED, sqlite], check=True, timeout=120)
