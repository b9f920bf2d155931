"""The sums and the posterior, against the history and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import belated
from belated.posterior.by_age import fit
from belated.posterior.by_age.scales import Buckets, standardise, twice_log_likelihood
from belated.posterior.by_age.sums import add, empty, offer
from tests.bandit import naive


def traffic(agent, seed, rounds=60):
    """Make choices at odd times, and reward some of them early, late or twice."""
    rng, now, choices, reports = np.random.default_rng(seed), 0.0, [], []
    for _ in range(rounds):
        now += rng.exponential()
        arms = rng.normal(5, 1, (3, 2))
        choices.append((now, arms[agent.choose(arms, now=now).arm]))
        for _ in range(rng.integers(3)):
            now += rng.exponential(0.01)
            id, reward = max(len(choices) - rng.geometric(0.2), 0), rng.normal()
            late = agent.window is not None and now - choices[id][0] > agent.window
            assert agent.learn(id, reward, now=now) == ("late" if late else "counted")
            reports.append((id, reward, now))
    return choices, reports, now


@given(
    st.integers(0, 1000), st.sampled_from([None, 8.0]), st.sampled_from(["model", "wait", "zero"])
)
def test_the_sums_are_those_of_the_history(seed, window, pending):
    agent = belated.PSLB(2, window, seed, pending=pending)
    choices, reports, now = traffic(agent, seed)
    sums, edges = agent._sums, agent._pending.edges
    for bucket, ages in enumerate(zip([-1, *edges], edges, strict=False)):
        rows = naive.regression(choices, reports, now, window, pending, *ages)
        z = np.array([[1, *(x - sums.origin)] for x, _, _ in rows])
        rewards = np.array([reward for _, reward, _ in rows])
        np.testing.assert_allclose(sums.gram[bucket], z.T @ z, atol=1e-9)
        np.testing.assert_allclose(sums.moment[bucket], z.T @ rewards, atol=1e-9)
        np.testing.assert_allclose(sums.sizes[bucket], [sum(abs(rewards)), rewards @ rewards])


def test_evidence_halves_each_half_life():
    agent = belated.PSLB(2, half_life=10)
    choices, reports, now = traffic(agent, 0)
    agent.choose(np.ones((1, 2)), now=now + 5)
    rows = naive.regression(choices, reports, now, None, "wait", -1, np.inf)
    weights = np.array([0.5 ** ((now + 5 - time) / 10) for _, _, time in rows])
    assert agent._sums.gram[0, 0, 0] == pytest.approx(weights.sum())
    assert agent._sums.moment[0, 0] == pytest.approx(weights @ [reward for _, reward, _ in rows])


def closed_form(sigma=0.5, ridge=2.0):
    """Return an agent's history as Ω⁻¹ and ŵ, and a function that replays it into another."""
    rng = np.random.default_rng(0)
    x, rewards = rng.normal(1, 1, (6, 2)), rng.normal(size=6)
    covariance = np.linalg.inv(x.T @ x / sigma**2 + ridge * np.eye(2))

    def taught(make, **options):
        agent = make(2, seed=0, sigma=sigma, ridge=ridge, **options)
        for row, reward in zip(x, rewards, strict=True):
            agent.learn(agent.choose(row[None]).id, reward)
        return agent

    return covariance, covariance @ x.T @ rewards / sigma**2, taught


@pytest.mark.parametrize("sampler", ["exact", "langevin"])
@pytest.mark.parametrize("samples", [1, 3])
def test_pslb_picks_an_arm_as_often_as_the_papers_posterior_favours_it(sampler, samples):
    covariance, mean, taught = closed_form()
    agent = taught(belated.PSLB, nu=2, samples=samples, sampler=sampler, steps=100, step_size=0.1)
    arms = np.array([[1.0, 0.0], [0.0, 3.0], [-1.0, 1.0]])
    draws = np.random.default_rng(1).multivariate_normal(mean, 4 * covariance, (100_000, samples))
    expected = np.bincount((draws @ arms.T).max(axis=1).argmax(axis=1)) / 100_000
    picked = np.bincount([agent.choose(arms).arm for _ in range(10_000)]) / 10_000
    np.testing.assert_allclose(picked, expected, atol=0.02)


@pytest.mark.parametrize(
    ("dim", "options", "samples", "nu"),
    [
        (50, {}, 256, 0.425),
        (49, {}, 4, 0.5),
        (50, {"samples": 8}, 8, 0.5),
        (50, {"nu": 1}, 4, 1),
    ],
)
def test_few_arms_of_many_features_are_picked_as_draws_of_the_weights_would(
    dim, options, samples, nu
):
    rng, agent = np.random.default_rng(0), belated.PSLB(dim, seed=0, sigma=1, ridge=1, **options)
    agent.learn(agent.choose(np.eye(dim)[:1]).id, 1)  # the first weight is now N(1/2, 1/2)
    arms = np.array([[1, 0, 0], [1, 0.7, 0], [0, 0.9, 0.9], [1, 0.7, 0]])  # the last is a repeat
    draws = [0.5, 0, 0] + nu * np.sqrt([0.5, 1, 1]) * rng.normal(size=(10_000, samples, 3))
    shares = np.bincount((draws @ arms[:3].T).max(axis=1).argmax(axis=1)) / 10_000
    expected = shares[[0, 1, 2, 1]] / [1, 2, 1, 2]
    offered = arms @ np.eye(3, dim)
    picked = np.bincount([agent.choose(offered).arm for _ in range(10_000)], minlength=4) / 10_000
    np.testing.assert_allclose(picked, expected, atol=0.03)  # over four standard errors


def test_many_arms_get_the_usual_four_draws():
    agents = belated.PSLB(50, seed=0), belated.PSLB(50, seed=0, samples=4, nu=0.5)
    for arms in np.random.default_rng(0).normal(size=(50, 11, 50)):
        assert agents[0].choose(arms) == agents[1].choose(arms)


def test_linucb_maximises_the_textbook_bound():
    covariance, mean, taught = closed_form()
    agent = taught(belated.LinUCB, beta=2)
    for arms in np.random.default_rng(1).normal(size=(200, 5, 2)):
        bounds = arms @ mean + 2 * np.sqrt(((arms @ covariance) * arms).sum(axis=1))
        assert agent.choose(arms).arm == bounds.argmax()


@pytest.mark.parametrize("count", [1, 3])
@given(st.integers(0, 1000), st.sampled_from([0.03, 1.0]), st.sampled_from([0.25, 1.0]))
def test_the_model_of_ages_is_one_joint_gaussian(count, seed, kappa, width):
    rng, noise = np.random.default_rng(seed), np.array([1, 2, 0.5])[:count]
    shares = rng.dirichlet(np.ones(count))
    x, y = rng.normal(size=(count, 7, 2)), rng.normal(size=(count, 7))
    eigenvalues, axes = np.linalg.eigh(x.mT @ x)
    buckets = Buckets(shares[:, None], axes, eigenvalues, np.einsum("bij,bni,bn->bj", axes, x, y))

    def joint(kappa):
        prior = width**2 * np.kron(np.outer(shares, shares) + kappa**2 * np.diag(shares), np.eye(2))
        design = np.einsum("bni,bc->bnci", x, np.eye(count)).reshape(7 * count, -1)
        spread = design @ prior @ design.T + np.diag(noise.repeat(7))
        gain, total = prior @ design.T @ np.linalg.inv(spread), np.tile(np.eye(2), count)
        twice_log = -y.ravel() @ np.linalg.solve(spread, y.ravel()) - np.linalg.slogdet(spread)[1]
        return (
            twice_log,
            total @ gain @ y.ravel(),
            total @ (prior - gain @ design @ prior) @ total.T,
        )

    ours, other = (twice_log_likelihood(*buckets, noise, one, width) for one in (kappa, 0.3))
    twice_log, *posterior = joint(kappa)
    found, axes, variances, _ = fit._solve(buckets, noise, kappa, width)
    solved = found, axes * variances @ axes.T
    for part, expected in zip(solved, posterior, strict=True):
        np.testing.assert_allclose(part, expected, atol=1e-9)
    assert ours - other == pytest.approx(twice_log - joint(0.3)[0], abs=1e-8)


@pytest.mark.parametrize("count", [1, 3])
@given(st.integers(0, 1000), st.sampled_from([0.1, 1.0]))
def test_each_buckets_mean_and_own_variance_are_those_of_the_joint_gaussian(count, seed, sigma):
    rng, rows, sums = np.random.default_rng(seed), 9, empty(count, 2, None)
    x, z = rng.normal(3, 2, (count, rows, 2)), np.c_[np.ones(4), rng.normal(size=(4, 2))]
    y = rng.exponential(size=(count, rows)) + (x * rng.normal(size=(count, 1, 2))).sum(axis=2)
    offer(sums, x.reshape(-1, 2))
    for bucket, row in np.ndindex(count, rows):
        add(sums, bucket, x[bucket, row], 0.0, True, 0.0, y[bucket, row])
    *_, kappa, width = standardise(sums, sigma, None)

    def features(x_):
        standard = (x_ - x.mean(axis=(0, 1))) / x.std(axis=(0, 1))
        return abs(y).mean(axis=1).sum() * np.c_[np.ones(len(x_)), standard]

    shares, levels = abs(y).sum(axis=1) / abs(y).sum(), y.mean(axis=1)
    design, asked = linalg.block_diag(*map(features, x)), features(z[:, 1:] + sums.origin)
    own = width**2 * np.kron(kappa**2 * np.diag(shares), np.eye(3))  # the prior, given θ
    prior = own + width**2 * np.kron(np.outer(shares, shares), np.eye(3))

    def gain(prior):
        spread = design @ prior @ design.T + sigma**2 * np.diag(shares.repeat(rows))
        return np.linalg.solve(spread, design @ prior).T

    weights = (gain(prior) @ (y - levels[:, None]).ravel()).reshape(count, 3)
    covariance = (own - gain(own) @ design @ own).reshape(count, 3, count, 3)
    means, variances = fit.by_bucket(sums, sigma, z)
    np.testing.assert_allclose(means, levels + asked @ weights.T, atol=1e-6)
    expected = np.einsum("ri,bibj,rj->rb", asked, covariance, asked)
    np.testing.assert_allclose(variances, expected, rtol=1e-5)


def test_a_choice_starts_to_fade_when_it_enters_the_sums():
    agent = belated.PSLB(1, window=10, pending="wait", half_life=5)
    for now in (0, 20):
        agent.choose([[1]], now=now)
    assert agent._sums.gram[0, 0, 0] == pytest.approx(0.5 ** ((20 - 10) / 5))


def sums_of(x, rewards):
    agent = belated.PSLB(x.shape[1], seed=0)
    for row, reward in zip(x, rewards, strict=True):
        agent.learn(agent.choose(row[None]).id, reward)
    return agent._sums


def test_with_no_sigma_the_posterior_is_as_wide_as_the_residuals_warrant():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    basis, _, axes, variances = fit.fit(sums_of(x, x[:, 0] + rng.normal(0, 0.2, 3000)), None, None)
    deviations = np.linalg.norm(basis @ (axes * np.sqrt(variances)), axis=1)
    assert deviations[1] == pytest.approx(0.2 / np.sqrt(3000), rel=0.1)


def test_with_no_ridge_the_features_are_centred_and_of_unit_size():
    x = np.random.default_rng(0).normal([5, -300], [2, 70], size=(50, 2))
    sums = sums_of(x, np.ones(50))
    standard = np.c_[np.ones(50), x - sums.origin] @ fit.fit(sums, None, None).basis
    np.testing.assert_allclose(standard[:, 1:], (x - x.mean(axis=0)) / x.std(axis=0))
