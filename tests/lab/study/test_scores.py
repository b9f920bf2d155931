from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import belated
from belated import BelatedError, Results
from tests.lab.report.made import TUNING, scored

pytestmark = pytest.mark.filterwarnings("error")


def results(*cells):
    return Results(cells, {})


def lists(scores):
    return {agent: its.tolist() for agent, its in scores.items()}


def test_the_summary_has_each_seeds_final_with_students_interval():
    [row] = results(scored("a", "p", [1, 2, 6])).summary().to_dicts()
    low, high = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert (row["finals"], row["final_ci"]) == ([1, 2, 6], pytest.approx((high - low) / 2))


def test_one_seed_has_no_interval_and_an_old_run_no_cpu_time():
    found = results(scored("a", "p", [1], cpu=None))
    summary = found.summary().select("final_ci", "cpu_seconds")
    assert (summary.row(0), summary.dtypes) == ((None, None), [pl.Float64] * 2)
    assert str(found).splitlines()[2].split()[-2:] == ["0.02", "–"]


def test_cpu_time_is_shown_beside_wall_time_unless_a_seed_lacks_it():
    new, old = scored("a", "p", [1, 2], cpu=0.5), scored("b", "p", [1, 2], cpu=None)
    found = results(new, replace(old, traces=(new.traces[0], old.traces[1])))
    assert found.summary()["cpu_seconds"].to_list() == [0.5, None]
    header, _, row = (line.split()[-2:] for line in str(found).splitlines()[:3])
    assert (header, row) == (["seconds", "cpu"], ["0.02", "0.50"])


def test_scores_have_a_row_for_each_seed_and_a_column_for_each_problem_then_delay():
    found = belated.run(["riverswim", "deep-sea"], ["random", "psvi"], ["constant:3", "none"], 9, 3)
    last = found.curves().filter(step=9, agent="psvi")
    expected = last["value"].to_numpy().reshape(4, 3).T
    assert list(found.scores()) == ["random", "psvi"]
    np.testing.assert_allclose(found.scores()["psvi"], expected)
    np.testing.assert_allclose(found.scores(delay="none")["psvi"], expected[:, [1, 3]])


def test_a_seed_that_failed_anywhere_leaves_that_agents_rows_with_a_warning():
    whole = {100: 1, 101: 2, 102: 3}
    cells = [scored("a", "p", whole), scored("b", "p", whole)]
    cells += [scored("a", "q", {100: 10, 102: 30}), scored("b", "q", whole)]
    with pytest.warns(UserWarning, match="a finished 2 of 3 seeds"):
        scores = results(*cells).scores()
    assert lists(scores) == {"a": [[1, 10], [3, 30]], "b": [[1, 1], [2, 2], [3, 3]]}


@pytest.mark.parametrize("failed", [[], [scored("a", "p", [])]])
def test_an_agent_that_lacks_a_problem_is_left_out_and_the_columns_keep_their_order(failed):
    cells = [*failed, scored("b", "p", [1]), scored("a", "q", [5]), scored("b", "q", [2])]
    with pytest.warns(UserWarning, match="a has no finished run on p with delay d"):
        assert lists(results(*cells).scores()) == {"b": [[1, 2]]}


def test_scores_are_refused_if_no_agent_played_every_problem():
    with pytest.raises(BelatedError, match=r"no agent finished.*a has no finished run on q"):
        results(scored("a", "p", [1]), scored("b", "q", [1])).scores()


def test_an_unknown_delay_is_refused_with_the_known_ones():
    with pytest.raises(BelatedError, match="no delay 'e'; choose from 'd'"):
        results(scored("a", "p", [1])).scores("e")


def test_the_table_has_one_footnote_for_each_tuned_agent():
    tuned = [replace(scored("Ours\n[b]", name, [1]), tuning=TUNING) for name in "pq"]
    assert str(results(*tuned, scored("plain", "p", [1]))).splitlines()[-3:] == [
        "One seed. Final is the mean value over the last tenth.",
        "Regret is the total shortfall from the optimum, so lower is better.",
        r"Ours\n[b] was tuned over noise, step_size on seeds 100-102 (4 settings in 24 runs of "
        "length 1,600, 12.3 CPU seconds): noise=0.1, step_size=<b> had the lowest regret.",
    ]
