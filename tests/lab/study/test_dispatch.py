"""Runs that fail, and runs that are played elsewhere."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import belated
from belated import BelatedError
from belated.lab.runs.job import Job


def fragile(fault):
    class Fragile:
        def __init__(self, features, horizon, seed):
            self.seed = seed

        def plan(self):
            if self.seed == 5:
                fault()
            return lambda step, state, rng: 0

        def learn(self, episode):
            pass

    return Fragile


def numbers(results):
    return results.summary().drop("seconds", "cpu_seconds").to_dicts()


@pytest.mark.parametrize(
    ("fault", "jobs", "cause"),
    [
        (lambda: 1 / 0, 1, r"ZeroDivisionError: division by zero \(test_dispatch.py, line \d+\)"),
        (lambda: os._exit(3), 2, "its process died, status 3"),
    ],
)
def test_a_failing_run_is_reported_and_loses_no_other_even_as_the_last_one_left(
    fault, jobs, cause, tmp_path
):
    message = f"1 run failed.*\n  Fragile on riverswim with delay none, seed 5: {cause}"
    for _ in range(2):  # the second study has only the failing run to play
        with pytest.warns(UserWarning, match=message):
            results = belated.run(
                "riverswim", [fragile(fault), "psvi"], None, 5, 30, jobs, out=tmp_path
            )
    with pytest.warns(UserWarning, match=message):
        loaded = belated.Results.load(tmp_path)
    assert results.summary()["seeds"].to_list() == [29, 30]
    assert 5 not in results.curves().filter(agent="Fragile")["seed"]
    assert (loaded.failures, numbers(loaded)) == (results.failures, numbers(results))


def test_a_worker_that_cannot_start_is_explained(monkeypatch):
    monkeypatch.setattr(Job, "__module__", "no_such_module")  # which a worker imports as it starts
    with pytest.raises(BelatedError, match="a worker process could not start"):
        belated.run("riverswim", fragile(print), length=1, seeds=1, jobs=2)


def test_an_agent_that_cannot_be_built_loses_no_other():
    def broken(features, horizon, seed):
        raise KeyError("weights")

    with pytest.warns(UserWarning, match="seeds 0, 1, 2, 3, 4 and 2 more: KeyError: 'weights'"):
        results = belated.run("riverswim", [broken, "psvi"], length=5, seeds=7)
    assert results.summary()["agent"].to_list() == ["psvi"]
    with pytest.raises(BelatedError, match="KeyError: 'weights'"):
        belated.run("riverswim", broken, length=5)


def test_any_executor_gives_the_same_numbers():
    study = (["riverswim", "garnet"], None, "poisson:3", 40, 12)
    with ThreadPoolExecutor(3) as threads:
        assert numbers(belated.run(*study, executor=threads)) == numbers(belated.run(*study))
