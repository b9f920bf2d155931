import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import belated
from belated import BelatedError
from belated.cli import app
from belated.lab.specs.agents import make_agent
from belated.lab.specs.problems import make_problem
from belated.lab.study.seeds import LARGEST_SEED, parse_seeds

study = partial(belated.run, "riverswim:horizon=6", "psvi", "poisson:3", 30)


class Subclass(belated.PSVI):
    pass


class Dithering:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def plan(self):
        table = self.rng.random(3) < 0.5
        return lambda step, state, rng=None: int(table[step])

    def learn(self, episode):
        pass


class Reseeded(Dithering):
    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)


@given(st.sets(st.integers(0, LARGEST_SEED), min_size=2))
def test_a_list_of_seeds_is_the_same_in_any_order_and_as_text(seeds):
    assert parse_seeds(seeds) == parse_seeds(", ".join(map(str, seeds))) == sorted(seeds)


def test_a_seed_gives_its_numbers_in_any_company_and_a_folder_keeps_them(tmp_path):
    regrets = study(6).summary()["regrets"][0].to_list()
    assert study(range(3, 6), out=tmp_path).summary()["regrets"][0].to_list() == regrets[3:]
    played = []
    with pytest.warns(UserWarning, match="runs that this study does not name"):
        study(np.array([5, 1]), out=tmp_path, callback=played.append)
    assert {point["seed"] for point in played} == {1}
    loaded = belated.Results.load(tmp_path)
    assert loaded.summary()["regrets"][0].to_list() == [regrets[1], regrets[5]]
    assert loaded.curves()["seed"].unique().sort().to_list() == [1, 5]


def test_the_flag_takes_a_range():
    line = ["run", "riverswim:horizon=6", "--delay", "poisson:3", "--length", "30", "--json"]
    [row] = json.loads(CliRunner().invoke(app, [*line, "--seeds", "100-101"]).stdout)
    assert row["regrets"] == study([100, 101]).summary()["regrets"][0].to_list()


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        (range(5, 5), "empty"),
        ([], "empty"),
        ("109-100", "is empty; write 100-109"),
        ("", "give a count"),
        ("1..5", "give a count"),
        (True, "give a count"),
        (0, "greater than or equal to 1"),
        ([1, 1], "seed 1 is given twice"),
        ([-1], "whole number from 0"),
        ([0.5], "whole number from 0"),
        ("0-999999999999", "over the limit"),
        (10**12, "over the limit"),
    ],
)
def test_bad_seeds_are_refused(seeds, message):
    with pytest.raises(BelatedError, match=message):
        study(seeds)


@pytest.mark.filterwarnings("error")
def test_seeds_of_a_built_subclass_differ_as_those_of_its_class_do():
    problem = make_problem("deep-sea:size=5", 0)[1]
    agents = [Subclass(problem.features, problem.horizon, seed=7), "psvi"]
    built, named = belated.run("deep-sea:size=5", agents, length=60).summary()["regrets"]
    assert built.to_list() == named.to_list()
    assert built.n_unique() > 1


def test_copies_of_a_used_bandit_do_not_share_their_first_draws():
    setting, _ = make_problem("linear-bandit", 0)
    used, arms = belated.PSLB(8, seed=0), np.eye(8)
    for reward in np.random.default_rng(0).normal(size=200):
        used.learn(used.choose(arms).id, reward)
    firsts = {make_agent(used, setting, None, None, seed).choose(arms).arm for seed in range(20)}
    assert len(firsts) > 1


def test_identical_runs_are_warned_of_until_the_agent_can_be_reseeded(recwarn):
    belated.run("deep-sea:size=3,seed=0", Reseeded(), length=40)
    assert not recwarn
    with pytest.warns(UserWarning, match="same run for Dithering on deep-sea.*reseed"):
        belated.run("deep-sea:size=3,seed=0", Dithering(), length=40)
