from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from belated.lab.report import tables
from belated.lab.report.outline import group_by_problem
from tests.lab.report.made import cell, scored


def read(name, *cells):
    return pl.read_csv(tables.files(group_by_problem(cells))[f"{name}.csv"]).to_dicts()


def test_differences_pair_by_seed_and_match_the_paired_t_test():
    first, second = {0: 90, 1: 10, 2: 20, 4: 30}, {1: 8, 2: 17, 3: 70, 4: 27.5}
    [row] = read("differences", cell("a", first), cell("b", second))
    low, high = stats.ttest_rel([8, 17, 27.5], [10, 20, 30]).confidence_interval()
    assert (row["agent"], row["versus"], row["seeds"], row["better"]) == ("b", "a", 3, "b")
    assert (row["difference"], row["difference_ci"]) == pytest.approx((-2.5, (high - low) / 2))


def test_without_an_optimum_the_higher_final_value_is_better():
    [row] = read("differences", cell("a", exact=False), cell("b", (11, 12, 13), exact=False))
    assert (row["measure"], row["difference"], row["better"]) == ("final", pytest.approx(-1), "a")


@pytest.mark.parametrize(
    ("regrets", "seeds"), [({7: 1}, 0), ({0: 9}, 1), ((3, 0, 4), 3), ((2, 4, 6), 3)]
)
def test_no_agent_is_called_better_without_evidence(regrets, seeds):
    [row] = read("differences", cell("a"), cell("b", regrets))
    assert (row["seeds"], row["better"]) == (seeds, None)


@pytest.mark.parametrize(("agents", "pairs", "rivals"), [(1, 0, 0), (6, 15, 5), (30, 29, 1)])
def test_many_agents_are_compared_with_the_first_only(agents, pairs, rivals):
    rows = read("differences", *(cell(f"a{number}") for number in range(agents)))
    assert len(rows) == pairs
    assert {row["versus"] for row in rows} == {f"a{number}" for number in range(rivals)}


def test_the_summary_has_each_finished_cell_with_its_delays():
    [row] = read("summary", cell("=a", delays=(2, 4, 6, float("inf"))), cell("failed", ()))
    assert (row["agent"], row["seeds"], row["mean_delay"], row["lost"]) == ("'=a", 3, 4, 0.25)
    assert (row["regret"], row["regret_ci"]) == pytest.approx((2, 4.3027 / 3**0.5), rel=1e-4)


def test_the_summarys_csv_gains_cpu_time_after_its_released_columns():
    [row] = read("summary", scored("a", "p", [1], cpu=0.5))
    assert list(row)[-4:] == ["seconds", "mean_delay", "lost", "cpu_seconds"]
    assert (row["seconds"], row["cpu_seconds"]) == (0.02, 0.5)


def test_the_interval_of_final_is_over_each_seeds_last_tenth():
    late = [np.r_[np.zeros(18), 5 * seed, -3 * seed] for seed in range(3)]  # finals of 0, 1 and 2
    traces = [
        replace(one, ends=np.arange(1, 21), values=values, bests=None)
        for one, values in zip(cell().traces, late, strict=True)
    ]
    [row] = read("summary", replace(cell(), traces=tuple(traces)))
    assert (row["final"], row["final_ci"]) == pytest.approx((1, 4.3027 / 3**0.5), rel=1e-4)


def test_a_name_with_control_characters_is_spelled_out():
    assert read("summary", cell("a\nb\udcff"))[0]["agent"] == r"a\nb\udcff"


def test_a_gap_that_floating_point_left_names_no_winner():
    [row] = read("differences", cell("a", (0, 0, 0)), cell("b", (1e-13, 1e-13, 1e-13)))
    assert (row["difference"], row["better"]) == (0, None)
