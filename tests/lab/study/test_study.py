import functools
from collections import defaultdict

import gymnasium
import numpy as np
import polars as pl
import pytest
from scipy import stats
from threadpoolctl import threadpool_info

import belated
from belated import BelatedError


class Swimmer:
    """A user's agent, which always goes one way."""

    def __init__(self, features, horizon, seed, way=0):
        self.way = way

    def plan(self):
        return lambda step, state, rng=None: self.way

    def learn(self, episode):
        pass


def numbers(results):
    return results.summary().drop("seconds", "cpu_seconds").to_dicts()


def test_rows_come_by_problem_then_agent_then_delay_with_the_documented_keys():
    summary = belated.run(
        ["riverswim", "deep-sea"], ["ucbvi", "psvi"], ["constant:3", "none"], 5
    ).summary()
    assert " ".join(summary.columns) == (
        "problem agent delay length seeds optimum final regret regret_ci regrets seconds "
        "final_ci finals cpu_seconds"
    )
    assert summary["problem"].to_list() == ["riverswim"] * 4 + ["deep-sea"] * 4
    assert summary["agent"].to_list() == ["ucbvi", "ucbvi", "psvi", "psvi"] * 2
    assert summary["delay"].to_list() == ["constant:3", "none"] * 4


@pytest.mark.parametrize("length", [1, 7, 1234])
def test_regret_is_the_sum_of_exact_gaps(length):
    results = belated.run("riverswim", f"{__name__}:Swimmer,way=0", length=length, seeds=1)
    row, curve = numbers(results)[0], results.curves()
    assert row["final"] == pytest.approx(20 * 0.005)
    assert row["regret"] == pytest.approx(length * (row["optimum"] - 0.1))
    assert row["regret_ci"] is None
    np.testing.assert_allclose(curve["regret"], curve["step"] * (row["optimum"] - 0.1))


def test_final_is_the_last_tenth_and_the_interval_is_students():
    results = belated.run("random-linear", length=100, seeds=4)
    row, curves = numbers(results)[0], results.curves()
    assert row["final"] == pytest.approx(curves.filter(pl.col("step") > 90)["value"].mean())
    _, high = stats.ttest_1samp(row["regrets"], 0).confidence_interval()
    assert row["regret"] + row["regret_ci"] == pytest.approx(high)
    assert (row["agent"], row["delay"]) == ("psvi", "none")


def test_agents_on_a_seed_face_the_same_delays_and_seeds_do_not():
    waits = defaultdict(list)

    def watcher(way):
        class Watcher(Swimmer):
            planned = 0

            def __init__(self, features, horizon, seed):
                self.way, self.seed = way, seed

            def plan(self):
                self.planned += 1
                return super().plan()

            def learn(self, episode):
                waits[way, self.seed].append(self.planned)

        return Watcher

    left, right = watcher(0), watcher(1)
    right.__name__ = "Right"
    belated.run("riverswim", [left, right], "uniform:0,9", length=40, seeds=2)
    assert waits[0, 0] == waits[1, 0] != waits[0, 1] == waits[1, 1] != []


def test_a_delay_that_keeps_state_starts_afresh_in_each_run():
    class Growing:
        calls = 0

        def __call__(self, index, feedback, rng):
            self.calls += 1
            return self.calls

    [cell] = belated.run("riverswim", Swimmer, Growing(), length=5, seeds=2)._cells
    assert [trace.delays.tolist() for trace in cell.traces] == [[1, 2, 3, 4, 5]] * 2


def test_final_is_the_last_tenth_however_few_points_are_kept():
    few, all_ = (belated.run("random-linear", length=100, seeds=1, points=n) for n in (3, 100))
    assert numbers(few)[0]["final"] == pytest.approx(all_.curves()["value"][90:].mean())


def test_seeds_differ_and_jobs_change_nothing():
    def stepped():
        return gymnasium.make("Blackjack-v1", max_episode_steps=5)

    delays = ["poisson:5", lambda index, feedback, rng: rng.integers(9)]
    study = functools.partial(belated.run, ["synthetic", stepped], ["psvi", "lpsvi"], delays, 60, 3)
    alone = numbers(study(jobs=1))
    assert alone == numbers(study(jobs=2))
    assert len(set(alone[0]["regrets"])) == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_run_keeps_its_linear_algebra_to_one_thread(jobs):
    def way_by_threads(features, horizon, seed):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        return Swimmer(features, horizon, seed, way=int(max(p["num_threads"] for p in pools) > 1))

    results = belated.run("riverswim", way_by_threads, length=1, seeds=1, jobs=jobs)
    assert numbers(results)[0]["final"] == pytest.approx(20 * 0.005)


def test_a_seed_option_fixes_a_random_problem():
    def optimum(spec, seeds):
        return numbers(belated.run(spec, length=1, seeds=seeds))[0]["optimum"]

    assert optimum("random-linear:seed=0", 2) == optimum("random-linear", 1)
    assert optimum("random-linear", 2) != optimum("random-linear", 1)


def test_objects_run_as_their_specs_do_and_stay_unchanged():
    env = gymnasium.make("FrozenLake-v1")
    agent = belated.PSVI(belated.features.for_env(env), horizon=100)
    rows = numbers(belated.run(env, ["psvi", belated.PSVI, agent], length=150, seeds=2))
    assert rows[0]["regrets"] == rows[1]["regrets"] == rows[2]["regrets"]
    assert agent.plan().id == 0


def test_objects_of_one_class_get_different_names():
    results = belated.run("riverswim", [Swimmer(None, 0, 0, way) for way in (0, 1)], length=1)
    assert results.summary()["agent"].to_list() == ["Swimmer 1", "Swimmer 2"]


def test_names_stay_text_in_the_table_and_the_figure(tmp_path):
    agent = functools.partial(Swimmer)
    agent.__name__ = name = r"_[bold]$\nosuch$"
    results = belated.run("riverswim", agent, length=20, seeds=2)
    figure = results.plot(tmp_path / "curves.png")
    assert name in str(results)
    assert figure.legends[0].get_texts()[0].get_text() == name
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_refuses_what_is_not_a_path():
    with pytest.raises(belated.BelatedError, match=r"path should .*not 123"):
        belated.run("riverswim", "random", length=2, seeds=1).plot(123)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problem": "synthetik"}, "unknown problem 'synthetik'; did you mean 'synthetic'"),
        ({"problem": "riverswim:state=3"}, "did you mean 'states'"),
        ({"problem": "random-linear:states=1000000"}, "GB, over the limit"),
        ({"problem": "deep-sea:size=100000"}, "GB, over the limit"),
        ({"problem": 7}, "is not a problem"),
        ({"agents": "pvsi"}, "unknown agent 'pvsi'; did you mean 'psvi'"),
        ({"agents": "psvi:sigma=-1"}, "agent 'psvi:sigma=-1': sigma should be"),
        ({"agents": "mine.Agent"}, "is written module:Name"),
        ({"agents": "mine.py:Agent"}, "name its module, 'mine'"),
        ({"agents": "psvi:0.1"}, "key=value"),
        ({"agents": "psvi:horizon=3"}, "leave it out"),
        ({"agents": f"{__name__}:Swimer"}, "did you mean 'Swimmer'"),
        ({"agents": f"{__name__}:Swimmer,wya=1"}, "wya"),
        ({"agents": f"{__name__}:Swimmer,way=7"}, "unknown action 7"),
        ({"agents": object()}, "plan and learn"),
        ({"agents": belated.PSVI(belated.features.OneHot(2, 2), 3)}, "build the agent for"),
        ({"length": 0}, "length should be"),
        ({"seeds": 10**9}, "over the limit"),
        ({"jobs": -1}, "jobs should be"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    with pytest.raises(BelatedError, match=message):
        belated.run(**({"problem": "riverswim", "length": 3} | arguments))
