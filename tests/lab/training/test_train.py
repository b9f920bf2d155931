import ctypes
import itertools
import math
import multiprocessing
import os
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import cloudpickle
import gymnasium
import numpy as np
import pytest

import belated
from belated import BelatedError, train
from belated.lab.training import worker
from tests.lab.training.simulators import Counting, Lever, logging_to, psvi

SPAWN = multiprocessing.get_context("spawn")
FINALIZER = "import multiprocessing.util as u; u.Finalize(None, mark.touch, exitpriority=0)"
pytestmark = pytest.mark.filterwarnings("ignore:.*rollouts were lost")


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, SPAWN) as pool:
        yield pool


def scripted(script):
    """Return a make_env for threads, whose nth reset of all calls `script(n)`."""
    count = itertools.count()
    return lambda: Lever(lambda seed: script(next(count)))


def test_one_worker_learns_as_the_plain_loop_does():
    twin, returns = psvi(), []
    for _ in range(40):
        twin.learn(episode := belated.rollout(Lever(), twin.plan()))
        returns.append(episode.rewards[0])
    training = train(Lever, agent := psvi(), 40, workers=1)
    assert training.agent is agent
    assert training.returns.tolist() == returns
    assert not training.delays.any()
    assert "40 episodes learned and 0 lost" in repr(training)


def test_all_workers_play_at_once_each_on_an_environment_of_its_own():
    together, seeds, threads, closed = threading.Barrier(4, timeout=20), [], [], []

    def make_env():
        threads.append(used_by := {threading.get_ident()})

        def on_reset(seed):
            together.wait()
            seeds.append(seed)
            used_by.add(threading.get_ident())

        return Lever(on_reset, lambda: closed.append(used_by == {threading.get_ident()}))

    with ThreadPoolExecutor(4) as pool:
        training = train(make_env, psvi(), 40, pool)
    assert (len(set(seeds)), len(threads), closed) == (40, 4, [True] * 4)
    assert training.delays.max() >= 3


def test_processes_take_a_closure_and_close_their_environments(processes, tmp_path):
    training = train(logging_to(tmp_path), psvi(), 60, processes)
    assert training.lost == 0
    assert training.returns[-30:].mean() > 0.7
    assert {mark.read_text() for mark in tmp_path.iterdir()} == {"closed"}


def test_a_pools_process_still_runs_the_undocumented_finalizers_of_multiprocessing(tmp_path):
    """They close an environment that was busy when its training ended."""
    with ProcessPoolExecutor(1, SPAWN) as pool:
        pool.submit(exec, FINALIZER, {"mark": tmp_path / "closed"}).result()
    assert (tmp_path / "closed").exists()


def test_a_held_policy_is_pickled_once(processes, monkeypatch):
    dumps, pickled = cloudpickle.dumps, []
    monkeypatch.setattr(cloudpickle, "dumps", lambda value: pickled.append(value) or dumps(value))
    train(Lever, psvi(replan=10), 30, processes)
    assert [one.id for one in pickled if isinstance(one, belated.Policy)] == [0, 1, 2]


def test_a_users_policy_that_changes_in_place_is_sent_anew(processes):
    training = train(Lever, Counting(), 8, processes, workers=1)
    assert training.returns.tolist() == [0] * 5 + [1] * 3


def test_failures_and_nan_are_lost_and_never_reach_the_agent():
    make_env = scripted(lambda n: [lambda: 1 / 0, lambda: math.nan, lambda: 1.0][n % 3]())
    with pytest.warns(UserWarning, match="60 of 90 rollouts were lost"):
        training = train(make_env, Counting(), 90, workers=3)
    assert (training.agent.seen, list(training.causes.values())) == (30, [30, 30])


@pytest.mark.parametrize(
    "detail",
    [
        lambda n: f"at t={(-1.7) ** (n % 90) * n}",
        lambda n: f"in job {n * 7919:x}0-f at 0x{n:08x}",
        lambda n: f"in state {np.arange(n % 30) / 7}",
        lambda n: "near " + "".join(chr(97 + int(digit)) for digit in str(n)),
    ],
    ids=["number", "address", "array", "word"],
)
def test_an_error_whose_message_varies_is_one_cause(detail):
    def script(n):
        if n % 4 == 1:
            raise RuntimeError("the licence expired")
        if n % 4 > 1:
            raise RuntimeError(f"diverged {detail(n)}")

    with pytest.warns(UserWarning, match="commonest cause: .*RuntimeError: diverged") as caught:
        training = train(scripted(script), Counting(), 240, workers=1)
    assert list(training.causes.values()) == [120, 60]
    assert " ".join(detail(2).split()) in str(caught[-1].message)


def test_errors_that_differ_in_words_or_in_line_are_different_causes():
    def script(n):
        if n % 4 == 1:
            raise OSError(f"disk {n} is full")
        if n % 4 > 1:
            raise OSError(f"disk {n} is {'full' if n % 4 == 2 else 'gone'}")

    assert list(train(scripted(script), Counting(), 40, workers=1).causes.values()) == [10] * 3


def test_a_training_that_stops_names_the_commonest_cause_though_its_number_varies():
    def script(n):
        raise RuntimeError("no licence" if n < 3 else f"diverged at step {n}")

    with pytest.raises(BelatedError, match="were lost: RuntimeError: diverged at step 3"):
        train(scripted(script), Counting(), 100, workers=1)


def test_hung_rollouts_cost_only_themselves():
    never, ended = threading.Event(), threading.Event()

    def script(n):
        if n == 0:
            never.wait()
        try:
            while n == 1:
                pass
        finally:
            if n == 1:
                ended.set()

    with ThreadPoolExecutor(1) as pool:  # two of the three out are queued for over the timeout
        training = train(scripted(script), psvi(), 10, pool, workers=3, timeout=0.5)
    never.set()
    assert training.causes == {"it outlasted the timeout of 0.5 s": 2}
    assert ended.wait(10)


def test_a_rollout_that_would_end_a_little_late_is_lost():
    slow = Lever(lambda seed: time.sleep(2.5))
    with pytest.raises(BelatedError, match=r"outlasted the timeout of 0\.1 s"):
        train(lambda: slow, Counting(), 1, workers=1, timeout=0.1)


def test_building_an_environment_is_not_timed_as_a_rollout():
    assert train(lambda: time.sleep(0.7) or Lever(), psvi(), 2, workers=1, timeout=0.5).lost == 0


def test_a_worker_frozen_in_native_code_does_not_hang_the_training(processes, monkeypatch):
    monkeypatch.setattr(worker, "BUILD_SECONDS", 0)
    monkeypatch.setattr(worker, "CLOSE_SECONDS", 0)
    holding_the_gil = lambda: Lever(lambda seed: ctypes.PyDLL(None).sleep(2))  # noqa: E731
    with pytest.raises(BelatedError, match="every worker is frozen"):
        train(holding_the_gil, psvi(), 5, processes, workers=1, timeout=0.1)


@pytest.mark.parametrize(("good", "episodes", "tried"), [(0, 10**6, 20), (0, 3, 3), (7, 10**6, 20)])
def test_training_stops_with_the_cause_once_every_rollout_fails(good, episodes, tried):
    with pytest.raises(BelatedError, match=f"{tried} rollouts in a row.*ZeroDivision.*test_train"):
        train(scripted(lambda n: 1 / (n < good)), psvi(), episodes, workers=1)


def test_quick_failures_do_not_stop_a_training_whose_episodes_are_slow():
    make_env = scripted(lambda n: time.sleep(0.3) if n == 0 else 1 / (n > 20))
    assert train(make_env, psvi(), 30, workers=2).lost == 20


def test_a_dead_process_pool_is_named():
    with ProcessPoolExecutor(1, SPAWN) as pool, pytest.raises(BelatedError, match="give a new one"):
        train(lambda: os._exit(1), psvi(), 5, pool)


def test_one_environment_for_two_threads_is_refused():
    env = Lever(lambda seed: time.sleep(0.1))
    with pytest.raises(BelatedError, match="one environment twice"):
        train(lambda: env, psvi(), 50, workers=2)


def test_what_cannot_be_pickled_is_refused_for_processes(processes):
    lock = threading.Lock()
    with pytest.raises(BelatedError, match="inside make_env, or use threads"):
        train(lambda: lock and Lever(), psvi(), 5, processes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"make_env": Lever()}, "give a function"),
        ({"make_env": lambda: None}, "make_env returned None"),
        ({"agent": "psvi"}, "not an episodic agent"),
        ({"episodes": 0}, "episodes should be"),
        ({"timeout": math.nan}, "timeout should be"),
        ({"workers": 10**6}, "workers should be at most"),
        ({"executor": 4}, "executor should be"),
        ({"checkpoint": 4}, "checkpoint"),
    ],
)
def test_bad_arguments_to_train_are_named(change, message):
    with pytest.raises(BelatedError, match=message):
        train(**{"make_env": Lever, "agent": Counting(), "episodes": 3} | change)


@pytest.mark.parametrize("shaped", [lambda x: (x, 1), lambda x: {"at": (x, "left")}])
def test_a_state_may_have_unlike_parts_and_nan_in_one_is_found(shaped):
    def make_env():
        env = Lever()
        env.reset = lambda seed: (shaped(np.array([0, math.nan if seed % 2 else 1])), {})
        env.step = lambda action: (shaped(np.zeros(2)), 1.0, True, False, {})
        return env

    agent = SimpleNamespace(plan=lambda: lambda step, state, rng: 0, learn=lambda episode: None)
    training = train(make_env, agent, 10, workers=1)
    assert len(training.returns) == 5
    assert "NaN" in next(iter(training.causes))


def test_only_the_agent_warns_of_states_outside_its_grid(processes):
    def make_env():
        warnings.filterwarnings("error", ".*outside the grid")  # a warning here loses the rollout
        return gymnasium.make("CartPole-v1")

    agent = belated.PSVI(belated.features.Grid([-1e-3] * 4, [1e-3] * 4, 2), 5, seed=0)
    with pytest.warns(UserWarning, match="outside the grid") as caught:
        assert train(make_env, agent, 6, processes).lost == 0
    assert len(caught) == 1
