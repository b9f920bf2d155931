from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError
from belated.continuing.planning import blocks, rewards
from belated.continuing.problems.garnet import garnet
from belated.continuing.problems.tabular import Tabular
from belated.core.mdp import tables
from tests.continuing import naive


def summed(pairs, totals, channels, dim):
    sums = blocks.with_room(blocks.empty(channels, dim), len(pairs))
    blocks.add(*sums, 0, pairs, totals)
    return sums


def regret(problem, agent, delay, length=200_000, seeds=3):
    return belated.run(problem, agent, delay, length, seeds).summary()["regret"][0]


@given(st.integers(0, 1000), st.integers(1, 200), st.sampled_from([1, 3]))
def test_with_no_delay_the_levels_add_up_to_the_regression_of_each_step(seed, steps, channels):
    rng, dim = np.random.default_rng(seed), 6 // channels
    pairs, reward = rng.integers(6, size=steps), rng.normal(size=steps)
    sums = summed(pairs, np.eye(channels)[pairs // dim] * reward[:, None], channels, dim)
    for channel in range(channels):
        rows = np.c_[np.eye(dim)[pairs % dim], reward][pairs // dim == channel]
        unmerged = sums.waiting[sums.waiting[:, channel, -1] > 0, channel]
        unmerged = unmerged[:, :-1] / np.sqrt(unmerged[:, -1:])
        whole = sums.scatter[:, channel].sum(axis=0) + unmerged.T @ unmerged
        np.testing.assert_allclose(whole, rows.T @ rows, atol=1e-9)


@pytest.mark.parametrize(("lag", "least", "most"), [(0, 0, 0.25), (4, 1, 32), (100, 32, 1024)])
def test_the_delay_and_the_rewards_are_recovered_from_one_total(lag, least, most):
    rng, means = np.random.default_rng(0), np.array([0.1, 0.4, 0.6, 0.9])
    pairs = np.concatenate([rng.choice(4, 1500, p=rng.dirichlet(np.ones(4))) for _ in range(100)])
    earned = rng.random(len(pairs)) < means[pairs]
    arrived = np.r_[np.zeros(lag), earned][: len(pairs), None]
    mean, root, spillover = rewards.fit(summed(pairs, arrived, 1, 4), top=1.0, unit=1.0)
    deviation = np.sqrt((root[0] ** 2).sum(axis=1))
    assert least <= spillover <= most
    assert (abs(1 + mean[0] - means) < 4 * deviation).all()
    assert deviation.max() < (0.03 if lag else 0.003)


@pytest.mark.parametrize("problem", ["garnet", "riverswim-continuing", "storefront"])
def test_with_one_total_it_beats_ducrl2_at_the_theorems_constants(problem):
    ours = regret(f"{problem}:feedback=total", "dpsrl", "constant:20")
    assert ours < regret(problem, "ducrl2", "constant:20") / 3


def test_it_pays_little_for_a_delay_that_is_not_there():
    assert regret("garnet:feedback=total", "dpsrl", "none") < 2 * regret("garnet", "psrl", "none")


def test_a_total_for_each_state_helps():
    one = regret("garnet:feedback=total", "dpsrl", "constant:20")
    assert regret("garnet", "dpsrl", "constant:20") < 0.9 * one


@pytest.mark.parametrize("start", [0, 8])
def test_a_state_out_of_reach_is_not_chased(start):
    rng, transitions = np.random.default_rng(0), np.zeros((1, 9, 3, 9))
    transitions[..., :8] = rng.dirichlet(np.full(8, 0.3), (1, 9, 3))
    mdp = tables.from_dense(transitions, rng.random((1, 9, 3)), np.eye(9)[start])
    assert regret(Tabular(mdp), "dpsrl", "none", 100_000) < 1000


def test_the_silence_at_the_start_does_not_condemn_the_first_pairs_tried():
    pairs = np.r_[np.zeros(14, int), 1 + np.arange(50_000) // 2000 % 2]
    arrived = np.r_[np.zeros(100), np.array([0.9, 0.6, 0.7])[pairs]][: len(pairs), None]
    mean, root, _ = rewards.fit(summed(pairs, arrived, 1, 3), top=1.0, unit=1.0)
    assert 1 + mean[0, 0] + 2.5 * np.linalg.norm(root[0, 0]) > 0.7


def test_no_seed_settles_for_the_small_reward_downstream():
    problem = "riverswim-continuing:feedback=total"
    regrets = belated.run(problem, None, "geometric:0.5", 20_000, 20).summary()["regrets"][0]
    assert regrets.max() < 4000


@cache  # several cases share a baseline
def regret_in_units(feedback, factor=1, shift=0):
    mdp = garnet().tables
    units = {key: factor * getattr(mdp, key) + shift for key in ("means", "rewards")}
    problem = Tabular(mdp._replace(**units, bernoulli=False), feedback=feedback)
    return regret(problem, "dpsrl", "poisson:3", 30_000)


@pytest.mark.parametrize("feedback", ["total", "per-state"])
@pytest.mark.parametrize(("factor", "shift"), [(1e3, 0), (1e-20, 0), (1e20, 0), (1, -1)])
def test_units_do_not_matter(feedback, factor, shift):
    assert 1 / 2 < regret_in_units(feedback, factor, shift) / factor / regret_in_units(feedback) < 2


def moved(offset=0, penalty=0, pair=0, feedback="total"):
    mdp = garnet(5, 3).tables
    means = mdp.means + offset - penalty * np.eye(15)[pair].reshape(mdp.means.shape)
    paid = means.ravel().repeat(np.diff(mdp.rows))
    return Tabular(mdp._replace(means=means, rewards=paid, bernoulli=False), feedback=feedback)


@cache  # several cases share a baseline
def regret_with_base(offset=0, feedback="total"):
    return regret(moved(offset, feedback=feedback), "dpsrl", "constant:20", 50_000, 2)


@pytest.mark.parametrize(
    ("offset", "feedback"), [(5, "total"), (100, "total"), (-1e6, "total"), (100, "per-state")]
)
def test_a_base_under_every_reward_costs_no_more_than_twice_the_regret(offset, feedback):
    assert regret_with_base(offset, feedback) < 2 * regret_with_base()


@pytest.mark.parametrize(
    ("offset", "pair", "feedback"), [(0, 0, "total"), (100, 7, "total"), (0, 14, "per-state")]
)
def test_a_large_penalty_does_not_hide_the_small_differences(offset, pair, feedback):
    problem = moved(offset, 1000, pair, feedback)
    final = belated.run(problem, "dpsrl", "constant:20", 100_000, 2).summary()["final"][0]
    assert final - offset > 0.95 * (problem.optimum - offset)


def test_an_agent_with_narrower_regressions_continues_exactly_after_loading(tmp_path):
    agent, problem, late = belated.DPSRL(5, 3, seed=0), garnet(5, 3), [0, 0, 0, 1]
    agent.act(0)
    agent.observe(-1000, 0)
    naive.play(agent, problem, late, 1500)
    agent.save(tmp_path / "agent.npz")
    assert agent._rewards._narrower[0].visits.sum() > 500
    loaded = belated.load(tmp_path / "agent.npz")
    assert naive.play(loaded, problem, late, 1500) == naive.play(agent, problem, late, 1500)


def test_act_and_observe_decide_as_the_compiled_loop_does_at_every_scale():
    class Stepped(belated.DPSRL):
        def act(self, state):  # any override makes the lab take one step at a time
            return super().act(state)

    results = belated.run(moved(100, 1000), [belated.DPSRL, Stepped], "constant:3", 3000, 1)
    np.testing.assert_allclose(*results.summary()["regret"])


def test_one_total_cannot_follow_totals_by_state_but_the_reverse_can():
    by_state, overall = belated.DPSRL(2, 2), belated.DPSRL(2, 2)
    for agent, reward in ((by_state, [1, 0]), (overall, 1), (overall, [1, 2])):
        agent.act(0)
        agent.observe(reward, 0)
    by_state.act(0)
    with pytest.raises(BelatedError, match="go on giving a vector"):
        by_state.observe(1, 0)
    assert overall._rewards._widest.extremes.tolist() == [1, 3]


def test_data_that_cannot_tell_the_delay_leave_a_long_one_plausible():
    one_pair = summed(np.zeros(4, int), np.ones((4, 1)), 1, 1)
    assert rewards.fit(one_pair, top=1.0, unit=1.0).spillover >= 4
