from functools import partial

import numpy as np
import pytest

import belated
from belated import BelatedError
from belated.lab.specs.problems import make_problem

pytestmark = pytest.mark.filterwarnings("ignore:.*does better untuned")
PROBLEM = "riverswim:horizon=8"
tune = partial(belated.tune, PROBLEM, delays="poisson:3", length=40)
FILE = """
problems = ["riverswim:horizon=8", "deep-sea:size=4"]
delays = ["none", "poisson:3"]
length = 40
seeds = 2

[agents]
Ours = "psvi"
Baseline = "ucbvi:ridge=0.01"

[tune]
seeds = "100-101"
length = 30

[tune.Baseline]
beta = [100, 0.1]
"""


class Fixed:
    def __init__(self, env, action, broken=False):
        self.action, self.broken = action, broken

    def plan(self):
        assert not self.broken
        return lambda step, state, rng=None: self.action

    def learn(self, episode):
        pass


def run_file(folder, text=FILE, **arguments):
    (folder / "study.toml").write_text(text)
    return belated.run(folder / "study.toml", **arguments)


def test_the_setting_with_least_regret_on_the_tuning_seeds_wins():
    tuned = tune("ucbvi", {"beta": np.array([30, 0.1, 3]), "ridge": [1, 0.01]})
    specs = [f"ucbvi:{setting}" for setting in tuned.table["setting"]]
    regrets = belated.run(PROBLEM, specs, "poisson:3", 40, range(1000, 1005)).summary()["regret"]
    assert tuned.table["regret"].equals(regrets)
    assert (regrets.is_sorted(), len(regrets), tuned.agent) == (True, 6, specs[0])
    assert tuned.agent == "ucbvi:beta={beta},ridge={ridge}".format(**tuned.best)


def test_no_problem_counts_more_for_its_units():
    class Paying:
        horizon, optimum = 1, None
        env = make_problem("synthetic:actions=3", 0)[1].env

        def __init__(self, *pays):
            self.pays = pays

        def play(self, policy, rng):
            return None, self.pays[policy(0, 0)]

    problems = [Paying(0, 900, 1000), Paying(0, 1, 0)]
    tuned = belated.tune(problems, Fixed, {"action": range(3)}, length=2, seeds=1)
    assert (tuned.best, tuned.table["score"].to_list()) == ({"action": 1}, [0.95, 0.5, 0])


def test_a_grid_that_only_weakens_one_of_our_agents_is_warned_of():
    with pytest.warns(UserWarning, match="ucbvi does better untuned"):
        belated.tune("riverswim", "ucbvi", {"beta": [0.3, 1]}, length=100)


def test_options_that_change_nothing_are_warned_of_and_any_value_is_recorded():
    with pytest.warns(UserWarning, match="all settings of Fixed.* did alike"):
        tuned = tune(partial(Fixed, action=1), {"broken": [(), {}]}, seeds=1)
    assert "broken=() had the lowest regret" in str(belated.run(PROBLEM, tuned, length=1))


def test_a_setting_with_a_failed_run_cannot_win():
    with pytest.warns(UserWarning, match="runs failed"):
        tuned = tune(Fixed, {"action": [0, 1], "broken": [True, False]}, seeds=1)
    assert tuned.table["setting"].str.ends_with("broken=false").to_list() == [True, True]


def test_a_study_says_how_its_agent_was_tuned_and_refuses_those_seeds(tmp_path):
    tuned = tune("ucbvi", {"beta": [30, 0.1]}, seeds=range(3, 6))
    with pytest.raises(BelatedError, match="overlap the reported ones, at seed 3 and 1 more"):
        belated.run(PROBLEM, tuned)
    belated.run(PROBLEM, {"UCB": tuned}, length=5, seeds=3, out=tmp_path)
    said = "UCB was tuned over beta on seeds 3-5 (2 settings in 6 runs of length 40"
    assert said in str(belated.Results.load(tmp_path))


def test_a_file_tunes_first_and_a_second_study_reuses_the_tuning(tmp_path):
    results = run_file(tmp_path, out=tmp_path / "out")
    problems, delays = [PROBLEM, "deep-sea:size=4"], ["none", "poisson:3"]
    tuned = belated.tune(problems, "ucbvi:ridge=0.01", {"beta": [100, 0.1]}, delays, 30, "100-101")
    direct = belated.run(problems, {"Ours": "psvi", "Baseline": tuned}, delays, 40, 2)
    assert results.summary()["agent", "regrets"].equals(direct.summary()["agent", "regrets"])
    assert "Baseline was tuned over beta on seeds 100-101 (2 settings in 16 runs" in str(results)
    assert str(run_file(tmp_path, out=tmp_path / "out")) == str(results)  # with the same times


def test_a_file_is_checked_whole_before_any_tuning(tmp_path):
    with pytest.raises(BelatedError, match="sigmaa"):
        run_file(tmp_path, FILE.replace('"psvi"', '"psvi:sigmaa=1"'), out=tmp_path / "out")
    with pytest.raises(BelatedError, match="overlap"):
        run_file(tmp_path, seeds=range(101, 103), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_swept_label_shows_its_values(tmp_path):
    text = FILE.split("[tune]")[0] + "[sweep.Ours]\nnu = [1, 2]"
    labels = run_file(tmp_path, text, length=2).summary()["agent"].unique(maintain_order=True)
    assert labels.to_list() == ["Ours (nu=1)", "Ours (nu=2)", "Baseline"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tune.Baseline", "tune.Basline", "matches no spec; did you mean 'Baseline'"),
        ("tune.Baseline", "tune.poisson", "name an agent"),
        ("[tune.Baseline]\nbeta = [100, 0.1]", "", "has no grid"),
        ("beta =", "ridge =", "sets ridge, which is also tuned"),
        ("length = 30", 'criterion = "best"', 'should be "regret" or "final"'),
        ("length = 30", "lenght = 30", "'lenght' on line 13"),
        ('"100-101"', "[]", "empty"),
        ("Ours =", "length =", "above the table of agents"),
    ],
)
def test_a_mistake_in_a_files_tuning_is_explained(old, new, message, tmp_path):
    with pytest.raises(BelatedError, match=message):
        run_file(tmp_path, FILE.replace(old, new))


@pytest.mark.parametrize(
    ("agent", "grid", "message"),
    [
        ("ucbvi", {}, "should give some options' values"),
        ("ucbvi", {"beta": 1}, "should list values"),
        ("ucbvi", {"beta": []}, "should list values"),
        ("ucbvi", {"beta": [1, 1]}, "lists a value twice"),
        ("ucbvi", {"beta": [[1]]}, "tune the agent's class"),
        ("ucbvi", {"betta": [1]}, "did you mean 'beta'"),
        ("ucbvi", dict.fromkeys("abc", range(100)), "over the limit"),
        (belated.UCBVI, {"horizon": [3, 4]}, "set by the problem or the run"),
        (Fixed(None, 0), {"action": [1]}, "give a spec or a class"),
    ],
)
def test_a_bad_grid_is_refused(agent, grid, message):
    with pytest.raises(BelatedError, match=message):
        tune(agent, grid)
