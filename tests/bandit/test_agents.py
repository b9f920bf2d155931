"""The contract that every bandit agent keeps."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError
from belated.bandit.agents.agent import BanditAgent
from belated.bandit.registry import BANDIT

MAKERS = [
    *BANDIT.agents.values(),
    functools.partial(belated.PSLB, sampler="langevin", half_life=50),
]
every_agent = pytest.mark.parametrize("make", MAKERS)


def arms_of(agent, rounds, seed=0):
    """Play with changing arms, rewarding each choice seven rounds later."""
    rng, picked = np.random.default_rng(seed), []
    for _ in range(rounds):
        choice = agent.choose(rng.normal(size=(rng.integers(1, 5), agent.dim)))
        picked.append((choice, choice.id >= 7 and agent.learn(choice.id - 7, rng.random())))
    return picked


@every_agent
@pytest.mark.parametrize("window", [None, 20])
@pytest.mark.parametrize("rounds", [0, 150])
def test_a_loaded_agent_continues_exactly_with_its_pending_choices(make, window, rounds, tmp_path):
    agent = make(dim=3, window=window, seed=1)
    arms_of(agent, rounds)
    agent.save(tmp_path / "agent.npz")
    assert arms_of(belated.load(tmp_path / "agent.npz"), 80, 1) == arms_of(agent, 80, 1)


def test_an_agent_that_has_grown_wide_is_loaded_with_its_many_draws(tmp_path):
    agent = belated.PSLB(3, seed=1)
    arms_of(agent, 20)
    agent.grow(60)
    arms_of(agent, 20)
    agent.save(tmp_path / "agent.npz")
    assert arms_of(belated.load(tmp_path / "agent.npz"), 40, 1) == arms_of(agent, 40, 1)


@every_agent
def test_the_window_counts_rounds(make):
    agent = make(dim=1, window=3)
    statuses = [agent.choose([[1]]) and agent.learn(0, 1) for _ in range(5)]
    assert statuses == ["counted"] * 3 + ["late"] * 2


def test_memory_is_bounded_by_the_window():
    agent = belated.PSLB(2, window=10)
    arms_of(agent, 500)
    assert len(agent._pending.rows) <= 16


@every_agent
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.choose(np.array([[1, 2], [np.nan, 0]])), r"arms\[1, 0\] is nan"),
        (lambda agent: agent.choose([[1e31, 0]]), "at most 1e"),
        (lambda agent: agent.choose([]), "at least one arm"),
        (lambda agent: agent.choose(np.zeros((0, 2))), "at least one arm"),
        (lambda agent: agent.choose([[1, 2, 3]]), "a row of 2 features"),
        (lambda agent: agent.choose([[1, 2], [3]]), "real numbers"),
        (lambda agent: agent.choose([[1, 2]], now=5), "pass it from the first"),
        (lambda agent: agent.learn(30, 1), "unknown choice id 30"),
        (lambda agent: agent.learn(-1, 1), "unknown choice id -1"),
        (lambda agent: agent.learn("3", 1), "unknown choice id '3'"),
        (lambda agent: agent.learn(29, np.nan), "not nan"),
        (lambda agent: agent.learn(29, 1e31), "at most 1e"),
        (lambda agent: agent.learn(29, None), "not None"),
        (lambda agent: agent.learn(29, np.float16("inf")), "finite number"),
        (lambda agent: agent.learn(True, 1), "unknown choice id True"),
        (lambda agent: agent.grow(1), "only grow"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(make, call, message):
    agent, twin = (make(dim=2, window=20, seed=0) for _ in range(2))
    assert arms_of(agent, 30) == arms_of(twin, 30)
    with pytest.raises(BelatedError, match=message):
        call(agent)
    assert arms_of(agent, 30) == arms_of(twin, 30)


def test_the_callers_clock_never_runs_backwards_and_cannot_be_dropped():
    agent = belated.PSLB(1, window=10)
    first, second = agent.choose([[1]], now=100), agent.choose([[1]], now=95)
    assert [agent.learn(second.id, 1, now=110), agent.learn(first.id, 1)] == ["counted"] * 2
    assert agent.learn(first.id, 1, now=110.5) == "late"
    with pytest.raises(BelatedError, match="pass it to every choice"):
        agent.choose([[1]])
    with pytest.raises(BelatedError, match="now should be a finite number"):
        agent.choose([[1]], now=np.nan)
    with pytest.raises(BelatedError, match="more than a window before"):
        agent.choose([[1]], now=50)


def test_a_grown_agent_holds_what_a_wider_one_would():
    narrow, wide = belated.PSLB(2, window=9), belated.PSLB(3, window=9)
    for number, x in enumerate(np.random.default_rng(0).normal(size=(40, 1, 3))):
        if number == 20:
            narrow.grow(3)
        x[0, 2] *= number >= 20
        for agent in (narrow, wide):
            agent.choose(x[:, : agent.dim])
            agent.learn(max(number - 3, 0), x[0, 0])
    for ours, theirs in zip(narrow._sums, wide._sums, strict=True):
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("make", [belated.PSLB, belated.LinUCB])
def test_equal_arms_are_picked_equally(make):
    agent = make(2, seed=0)
    picks = [agent.choose(np.ones((4, 2))).arm for _ in range(2000)]
    np.testing.assert_allclose(np.bincount(picks), 500, atol=80)


huge = st.floats(-1e30, 1e30)


@every_agent
@given(st.lists(st.tuples(huge, huge, huge), min_size=1, max_size=6), st.sampled_from([None, 2]))
def test_no_accepted_value_breaks_an_agent(make, rounds, window):
    agent = make(dim=2, window=window, seed=0)
    for first, second, reward in 2 * rounds:
        choice = agent.choose([[first, 1], [second, 0]])
        agent.learn(choice.id, reward)
        prepared = agent._state_dict().get("prepared", {})
        assert all(np.isfinite(part).all() for part in prepared.values())


@pytest.mark.parametrize(("dim", "window"), [(3, None), (3, 30), (50, None)])
def test_a_round_in_one_kernel_decides_as_one_in_three(dim, window):
    class Unfused(belated.PSLB):
        _begin_round = BanditAgent._begin_round

    rng = np.random.default_rng(0)
    agents = belated.PSLB(dim, window, seed=0), Unfused(dim, window, seed=0)
    for arms in rng.random((1500, 4, dim)):
        fused, unfused = (agent.choose(arms) for agent in agents)
        assert fused == unfused
        reward = float(rng.random() < arms[fused.arm, 0])
        for agent in agents:
            agent.learn(fused.id, reward)
