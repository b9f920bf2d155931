"""The expected values are rliable's own, which `record_rliable.py` wrote down."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from belated.lab.report import bootstrap

RLIABLE = json.loads(Path(__file__).with_name("rliable.json").read_text())
X, Y = np.array(RLIABLE["x"]), np.array(RLIABLE["y"])
PROFILE = partial(bootstrap.performance_profile, thresholds=RLIABLE["thresholds"])


@pytest.mark.parametrize(
    ("name", "statistic", "scores", "margin"),
    [
        ("iqm_x", bootstrap.interquartile_mean, [X], 0.004),
        ("iqm_y", bootstrap.interquartile_mean, [Y], 0.004),
        ("improvement", bootstrap.probability_of_improvement, [X, Y], 0.01),
        ("profile_x", PROFILE, [X], 1.01 / X.size),  # a share moves by whole runs
    ],
)
def test_values_equal_rliables_and_intervals_match_to_within_resampling(
    name, statistic, scores, margin
):
    np.testing.assert_allclose(statistic(*scores), RLIABLE[name]["value"], rtol=1e-12)
    ends = bootstrap.interval(statistic, *scores)
    np.testing.assert_allclose(ends, RLIABLE[name]["ends"], rtol=0, atol=margin)


def test_an_interval_is_the_same_every_time():
    first, second = (bootstrap.interval(bootstrap.interquartile_mean, X) for _ in range(2))
    assert first.tolist() == second.tolist()


def test_problems_are_not_resampled():
    scores = np.tile([0, 0.2, 1], (5, 1))
    low, high = bootstrap.interval(bootstrap.interquartile_mean, scores)
    assert low == high
