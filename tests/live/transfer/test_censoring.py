import numpy as np
import polars as pl
import pytest

from belated.live.transfer.censoring import with_left_out


@pytest.mark.parametrize("dated", [False, True])
def test_the_rows_that_stay_have_the_true_rate_despite_early_censoring(dated):
    rng, n, window = np.random.default_rng(0), 60_000, 10.0
    outcome = np.where(rng.random(n) < 0.4, rng.uniform(0, window, n), np.inf)
    action = rng.choice(["often lost", "seldom lost"], n)
    decided = rng.uniform(0, 30, n)
    watched = np.ceil(rng.exponential(np.where(action == "often lost", 10, 40)))
    watched = np.minimum(watched, 30 - decided) if dated else watched
    rows = pl.DataFrame(
        {
            "action": action,
            "decided": decided,
            "days": np.minimum(outcome, watched),
            "event": outcome <= watched,
            "draw": rng.random(n),
        }
    )
    kept = with_left_out(rows, window, 100.0, 30.0 if dated else None).filter(
        pl.col("left_out").is_null()
    )
    # Keeping every row would give about 0.27 for one action; dropping only the lost ones, 0.52.
    assert kept.group_by("action").agg(pl.mean("event"))["event"].to_list() == pytest.approx(
        [0.4, 0.4], abs=0.015
    )
    assert kept.filter("event")["days"].mean() == pytest.approx(window / 2, abs=0.1)
