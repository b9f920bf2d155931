"""`tabular-ucb`, `batched-ucb`, `reps` and `shifting`: their twins, rules and regret."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError, Episode
from belated.episodic import solver
from belated.episodic.agents.batched_ucb import BatchedUCB
from belated.episodic.agents.reps import REPS
from belated.episodic.agents.tabular_ucb import TabularUCB
from belated.episodic.loop import play
from belated.episodic.problems.environment import from_id
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.riverswim import riverswim
from belated.episodic.problems.shifting import shifting
from belated.episodic.problems.tabular import Tabular
from belated.episodic.reps import confidence, losses, occupancy
from belated.episodic.scales import FixedScales, choose_scales
from belated.features import OneHot
from tests.episodic import naive_baselines as naive

every_baseline = pytest.mark.parametrize("make", [TabularUCB, BatchedUCB, REPS])


def values_of(agent, problem, episodes, delay=lambda now, episode: 0):
    return list(itertools.islice(play(agent, problem, delay, np.random.default_rng(0)), episodes))


def summary(problem, agent, delay, length, seeds=5):
    return belated.run(problem, agent, delay, length, seeds).summary().row(0, named=True)


def random_box(rng, steps, states, actions):
    counts = rng.integers(0, 12, (steps, states, actions, states)).astype(float)
    counts[1, 0, 0] = 0
    box = np.empty_like(counts), np.empty_like(counts)
    confidence.intervals(counts, 0.7, *box)
    return box


@pytest.mark.parametrize("episodes", [6, 120])
def test_tabular_ucb_is_greedy_for_its_twins_values(episodes):
    problem, rng, history = from_id("FrozenLake-v1", horizon=12), np.random.default_rng(0), []
    agent = TabularUCB(problem.features, 12, 0, confidence=0.3)
    for _ in range(episodes):
        episode = problem.play(agent.plan(), rng)[0]
        episode = replace(episode, rewards=rng.normal(3, 1, len(episode.actions)))
        agent.learn(episode)
        later = [*episode.states[1:-1], -1 if episode.terminated else episode.states[-1]]
        history += zip(episode.states, episode.actions, episode.rewards, later, strict=False)
    scale = choose_scales(FixedScales(math.nan, math.nan, False), agent._model.extremes)
    underexplored = np.empty((16, 4), bool)
    agent._model.statistics.mark_underexplored(0, scale.budget, underexplored.ravel())
    q = naive.optimistic_q(history, 16, 4, 12, scale, underexplored, 0.3 * math.log(2 + episodes))
    chosen = np.take_along_axis(q, agent.plan().table[..., None], 2)
    np.testing.assert_allclose(chosen[..., 0], q.max(axis=2))


@pytest.mark.parametrize(("update", "at"), [("active", range(1, 18)), ("lazy", [1, 2, 4, 8, 16])])
def test_active_updates_follow_each_arrival_and_lazy_ones_each_doubling(update, at):
    agent, changes = TabularUCB(OneHot(1, 2), 1, 0, update=update), []
    for count in range(1, 18):
        before = agent.plan()
        assert agent.plan() is before
        agent.learn(Episode([0, 0], [0], [1.0]))
        changes += [count] * (agent.plan() is not before)
    assert changes == list(at)


@pytest.mark.parametrize("problem", [riverswim(3, 4), random_linear(5, 3, 4, 3)])
def test_batched_ucb_switches_when_its_own_batch_doubles_a_determinant(problem):
    features, horizon, rng = problem.features, problem.horizon, np.random.default_rng(0)
    phi = getattr(features, "array", np.eye(6).reshape(3, 2, 6))
    agent = BatchedUCB(features, horizon, 0, beta=1)
    policy, flying, arrived, before, batch = agent.plan(), [], [], [], []
    for _ in range(150):
        flying.append(problem.play(policy, rng)[0])
        if len(flying) > 5:
            arrived.append(flying.pop(rng.integers(6)))
            agent.learn(arrived[-1])
            batch += [arrived[-1]] * (arrived[-1].policy_id == policy.id)
        old, new = (naive.determinants(phi, part, horizon) for part in (before, before + batch))
        growth, held, policy = (new / old).max(), policy, agent.plan()
        assert (policy is not held) == (growth > 2) or growth == pytest.approx(2)
        if policy is not held:
            before, batch = list(arrived), []
    assert policy.id > 5


def test_batched_ucb_changes_policy_a_logarithmic_number_of_times():
    problem, delays = riverswim(), np.random.default_rng(0).poisson(50, 16_000)
    agent = BatchedUCB(problem.features, problem.horizon, 0)
    values = play(agent, problem, lambda now, _: delays[now], np.random.default_rng(0))
    ids = [agent._policy.id for _ in itertools.islice(values, 16_000)]
    # Each switch doubles det Ω, which is at most (1 + HK/d)^d.
    assert ids[-1] <= 12 * math.log2(1 + 20 * 16_000 / 12)
    assert 0 < ids[-1] - ids[3999] <= 12 * math.log2(4)  # as that bound grows, from K/4 to K


def test_batched_ucb_moves_on_episodes_with_no_policy_id():
    agent = BatchedUCB(OneHot(1, 2), 1, 0)
    for _ in range(40):
        agent.plan()
        agent.learn(Episode([0, 0], [0], [1.0]))
    assert 4 <= agent.plan().id <= math.log2(41)


@pytest.mark.filterwarnings("ignore:Values in x were outside")  # the solver of SciPy 1.15
def test_the_occupancy_measure_is_that_of_a_general_solver():
    rng = np.random.default_rng(0)
    costs, box = 2 * rng.random((3, 3, 2)), random_box(rng, 3, 3, 2)
    policy = np.zeros(costs.shape)
    occupancy.minimise(costs, *box, np.zeros((3, 3)), policy, 200, 1e-9)
    pairs = naive.regularised_leader(costs, *box).sum(axis=3)[1:]
    np.testing.assert_allclose(policy[1:], pairs / pairs.sum(2, keepdims=True), atol=1e-4)


def test_occupancy_bounds_are_those_of_linear_programs_and_a_short_reach_only_loosens_them():
    rng = np.random.default_rng(0)
    policy, box = rng.dirichlet([1, 1], (4, 3)), random_box(rng, 4, 3, 2)
    exact = naive.upper_occupancy(policy, *box)
    np.testing.assert_allclose(confidence.upper_occupancy(policy, *box, 4), exact, atol=1e-9)
    for reach in (1, 2):
        loose = confidence.upper_occupancy(policy, *box, reach)
        assert (exact - 1e-9 <= loose).all()
        assert (loose <= policy + 1e-9).all()


def test_a_late_loss_is_weighed_by_the_larger_of_its_own_bound_and_the_current_one():
    problem, rng = shifting(), np.random.default_rng(0)
    agent, flying, expected, waited = REPS(problem.features, 3, 0), [], np.zeros((4, 4, 3)), 0
    for now in range(120):
        flying.append((problem.play(agent.plan(), rng)[0], agent._bounds.copy()))
        if now >= 20:
            episode, then = flying.pop(rng.integers(len(flying)))
            waited += now - episode.policy_id
            bounds = np.maximum(then, agent._bounds) + 1 / math.sqrt(9 * (now - 19) + waited)
            visits = (np.arange(1, 4), episode.states[:-1], episode.actions)
            expected[visits] += (1 - episode.rewards) / bounds[visits]
            agent.learn(episode)
    np.testing.assert_allclose(losses.estimate(agent._evidence), expected, atol=1e-9)


def test_reps_forgets_lost_episodes_and_takes_unknown_ones_for_current(monkeypatch):
    monkeypatch.setattr("belated.episodic.agents.reps._MOST_AWAITED", 10)
    estimates = []
    for policy_id in (49, 0, None, 10**30, "x", [1]):
        agent = REPS(OneHot(2, 2), 2, 0)
        for _ in range(50):
            agent.plan()
        assert len(agent._awaited) == 10
        agent.learn(Episode([0, 1, 0], [1, 0], [0.0, 1.0], policy_id=policy_id))
        estimates.append(losses.estimate(agent._evidence))
    assert estimates[0].any()
    assert (estimates[0] == estimates).all()


@given(rewards=st.lists(st.floats(-1e30, 1e30), min_size=3, max_size=3), ends=st.booleans())
def test_no_accepted_reward_or_option_breaks_the_policy_of_reps(rewards, ends):
    agent = REPS(OneHot(2, 2), 4, 0, rate=1e30, exploration=0, width=0)
    for _ in range(3):
        agent.learn(Episode([0, 1, 0, 0], [0, 1, 1], rewards, ends))
        agent.plan()
        np.testing.assert_allclose(agent._chances[1:].sum(axis=2), 1)
        assert np.isfinite(agent._bounds).all()


@every_baseline
def test_a_baseline_saved_with_episodes_in_flight_continues_exactly(make, tmp_path):
    problem, rng = shifting(), np.random.default_rng(0)
    agents, flying = [make(problem.features, 3, 0, replan=2)], []
    for now in range(120):
        if now == 40:
            agents[0].save(tmp_path / "agent.npz")
            agents.append(belated.load(tmp_path / "agent.npz"))
        policies = [agent.plan() for agent in agents]
        np.testing.assert_array_equal(policies[0].table, policies[-1].table)
        flying.append(problem.play(policies[0], rng)[0])
        if now > 15:
            episode = flying.pop(rng.integers(len(flying)))
            for agent in agents:
                agent.learn(episode)


@every_baseline
@pytest.mark.parametrize(("factor", "shift"), [(1000, -5000), (0.001, 7)])
def test_a_baseline_learns_as_well_in_other_units(make, factor, shift):
    plain = shifting().late.tables._replace(bernoulli=False)
    moved = plain._replace(rewards=factor * plain.rewards + shift)
    regrets = []
    for problem in (Tabular(plain, 3), Tabular(moved, 3)):
        values = values_of(make(problem.features, 3, 0), problem, 600)
        regrets.append(600 * problem.optimum - sum(values))
    assert regrets[1] == pytest.approx(regrets[0], rel=0.2)


@pytest.mark.parametrize("agent", ["tabular-ucb", "tabular-ucb:update=lazy", "batched-ucb", "reps"])
@pytest.mark.parametrize("problem", ["random-linear:4,3,3,2", "deep-sea:size=3"])
def test_a_baseline_learns_from_feedback_that_is_lost_or_out_of_order(agent, problem):
    ours, chance = (
        summary(problem, one, "uniform:0,40,lost=0.5", 2000) for one in (agent, "random")
    )
    assert ours["optimum"] - ours["final"] < 0.5 * (chance["optimum"] - chance["final"])


@pytest.mark.parametrize("agent", ["tabular-ucb", "batched-ucb"])
def test_an_optimist_nears_the_optimum_of_riverswim_under_delay(agent):
    row = summary("riverswim", agent, "poisson:50", 5000, 2)
    assert row["final"] >= 0.95 * row["optimum"]


@pytest.mark.parametrize(
    ("agent", "share"), [("tabular-ucb", 0.01), ("batched-ucb", 0.01), ("reps", 0.7)]
)
def test_a_baseline_learns_to_keep_off_the_cliff(agent, share):
    ours, chance = (
        summary("CliffWalking-v1:horizon=20", one, "poisson:5", 600, 1) for one in (agent, "random")
    )
    assert -20 - ours["final"] < share * (-20 - chance["final"])


def test_tabular_ucb_has_no_more_regret_than_rlberrys_ucbvi():
    assert summary("riverswim", "tabular-ucb", "none", 2000)["regret"] <= 261


@pytest.mark.parametrize("delay", ["none", "poisson:50"])
def test_reps_follows_a_shift_that_psvi_misses(delay):
    curve = belated.run("shifting", "reps", delay, 20_000, 1).curves()
    early, late = curve.filter(curve["step"].is_in([5000, 20_000]))["regret"]
    assert 0 < late <= 3 * early
    assert early < summary("shifting", "psvi", delay, 5000, 1)["regret"]


@pytest.mark.parametrize("length", [20, 45, 200])
def test_the_optimum_of_shifting_is_that_of_the_best_of_all_fixed_policies(length):
    problem, early = shifting(2, 2, 2, 30), min(length, 30)
    totals = [
        early * solver.evaluate(problem.early.tables, table)
        + (length - early) * solver.evaluate(problem.late.tables, table)
        for table in np.array(list(np.ndindex(2, 2, 2, 2)), np.int32).reshape(-1, 2, 2)
    ]
    row = summary("shifting:2,2,2,30", "random", "none", length, 1)
    assert row["optimum"] == pytest.approx(max(totals) / length)


def test_shifting_changes_its_rewards_after_the_switch():
    problem, rng = shifting(switch=2), np.random.default_rng(0)
    played = [problem.play(lambda h, s, _: problem.late.best[h, s], rng)[1] for _ in range(4)]
    assert played == pytest.approx(problem.late.optimum * np.array([1 / 9, 1 / 9, 1, 1]))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: REPS(OneHot(500, 6), 200), "over the limit of 10,000,000; use fewer states"),
        (lambda: TabularUCB(OneHot(10**10, 10), 100), "GB, over the limit"),
        (lambda: BatchedUCB(OneHot(10**10, 10), 100), "GB, over the limit"),
        (lambda: TabularUCB(OneHot(2, 2), 5, update="eager"), "should be 'active' or 'lazy'"),
        (lambda: shifting(actions=1), "actions should be at least 2"),
        (lambda: shifting(states=10**7), "GB, over the limit"),
    ],
)
def test_a_baseline_refuses_what_it_cannot_do(build, message):
    with pytest.raises(BelatedError, match=message):
        build()
