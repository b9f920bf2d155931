import math

import numpy as np
import pytest

from belated import BelatedError
from belated.delays.registry import make_delay, stream


def draws(delay, count=100_000, seed=0):
    delays = stream(make_delay(delay), np.random.default_rng(seed))
    return np.array([delays(index, None) for index in range(count)])


@pytest.mark.parametrize(
    ("spec", "shortest", "lag", "share_within"),
    [
        ("none", 0, 0, 1),
        ("constant:20", 20, 20, 1),
        ("uniform:0,19", 0, 18, 0.95),
        ("geometric:0.5", 0, 1, 0.75),
        ("geometric:1", 0, 0, 1),
        ("poisson:2", 0, 1, 3 * math.exp(-2)),
        ("multinomial:10,20,30", 10, 20, 2 / 3),
        ("multinomial:30,10,5,weights=1/3/0", 10, 29, 0.75),
        ("pareto:shape=1,scale=500", 500, 999, 0.5),
        ("pareto:shape=2,scale=1", 1, 1, 0.75),
        ("lognormal:median=2,sigma=1", 0, 1, 0.5),
        ("lognormal:median=1,sigma=0.6931", 0, 1, 0.8413),
    ],
)
def test_each_law_has_its_shortest_delay_and_its_probabilities(spec, shortest, lag, share_within):
    delays = draws(spec)
    assert (delays == np.floor(delays)).all()
    assert delays.min() == shortest
    assert np.mean(delays <= lag) == pytest.approx(share_within, abs=0.006)


@pytest.mark.parametrize("spec", ["none:lost=0.1", "none,lost=0.1", "poisson:50,lost=0.1"])
def test_the_lost_share_never_arrives(spec):
    assert np.isinf(draws(spec)).mean() == pytest.approx(0.1, abs=0.005)


def test_a_tail_too_heavy_for_floats_is_lost_feedback():
    assert np.isinf(draws("pareto:shape=0.001", 100)).any()


def test_a_log_is_resampled(tmp_path):
    (tmp_path / "delays.csv").write_text("id;Wait\n1;3\n2;3\n3;3,9\n4;40\n")
    delays = draws(f"log:{tmp_path / 'delays.csv'},column=wait")
    assert set(delays) == {3, 40}
    assert np.mean(delays == 3) == pytest.approx(0.75, abs=0.006)


def test_a_function_is_rounded_down_and_may_lose_feedback():
    answers = [2.7, np.int64(3), None, math.inf]
    assert draws(lambda index, feedback, rng: answers[index], 4).tolist() == [2, 3, np.inf, np.inf]


@pytest.mark.parametrize(
    ("delay", "message"),
    [
        ("poison:50", "unknown delay 'poison'; did you mean 'poisson'"),
        ("poisson", "mean is missing"),
        ("poisson:-1", "mean should be greater than or equal to 0, not -1"),
        ("poisson:nan", "finite"),
        ("poisson:inf", "finite"),
        ("poisson:1e20", "at most 1e"),
        ("poisson:5,6", "one too many"),
        ("poisson:5,lots=1", "did you mean 'lost'"),
        ("poisson:5,lost=1.5", "lost should be at most 1"),
        ("constant:2.5", "delay should be a valid integer"),
        ("constant:true", "should be a number"),
        ("uniform:5,2", "swap them"),
        ("geometric:0", "greater than 0"),
        ("multinomial", "missing"),
        ("multinomial:1,-2", "delays should be greater"),
        ("multinomial:1,2,weights=1", "weights should be 2 numbers"),
        ("multinomial:1,2,weights=1/nan", "weights should be 2 numbers"),
        (50, "such as 'constant:20'"),
        (lambda index, feedback, rng: -1, "returned -1 for index 0"),
        (lambda index, feedback, rng: math.nan, "returned nan"),
        (lambda index: 1, "index, feedback, rng"),
    ],
)
def test_a_bad_delay_is_explained(delay, message):
    with pytest.raises(BelatedError, match=message):
        draws(delay, 1)
