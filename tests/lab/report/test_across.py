from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from belated.lab.report import aggregates, tables
from belated.lab.report.outline import group_by_problem
from belated.lab.report.suite import across
from tests.lab.report.made import cell, scored
from tests.lab.report.test_bootstrap import RLIABLE, X, Y
from tests.lab.report.test_latex import header, paragraphs

pytestmark = pytest.mark.filterwarnings("error")


def study(*cells):
    return across(group_by_problem(cells))


def on_both(agent, finals, **more):
    return [scored(agent, problem, finals, **more) for problem in "pq"]


def scores(suite):
    return {agent: its.tolist() for agent, its in suite.scores.items()}


def read(found, name):
    return pl.read_csv(aggregates.files(found, [])[f"{name}.csv"]).to_dicts()


def test_negative_rewards_with_no_optimum_span_the_worst_run_to_the_best():
    found = study(
        *(scored("a", "p", [-900, -500]), scored("b", "p", [-100, -300])),
        *(scored("a", "q", [-1, 3]), scored("b", "q", [0, 1])),
    )
    assert scores(found.suites[0]) == {"a": [[0, 0], [0.5, 1]], "b": [[1, 0.25], [0.75, 0.5]]}
    assert [tuple(row.values()) for row in read(found, "scales")] == [
        ("p", -900, -100, "best run"),
        ("q", -1, 3, "best run"),
    ]


def test_a_known_optimum_scores_one_though_no_run_reached_it():
    found = study(cell("a", (100, 80)), cell("a", (40, 40), problem="q"))
    assert scores(found.suites[0]) == {"a": [[0, 0], [0.2, 0]]}
    assert [row["1_is"] for row in read(found, "scales")] == ["optimum"] * 2


@pytest.mark.parametrize(("best", "one", "top"), [(20, 20, "highest optimum"), (9, 10, "best run")])
def test_no_score_is_above_one_where_optima_vary(best, one, top):
    made = cell("a", (20, 0))
    bests = np.full(10, 9.0), np.full(10, float(best))
    traces = [replace(trace, bests=its) for trace, its in zip(made.traces, bests, strict=True)]
    [scale] = study(replace(made, traces=tuple(traces))).scales
    assert (scale.zero, scale.one, scale.top) == (8, one, top)


def test_delays_share_a_scale_and_are_not_pooled():
    near, far = study(*on_both("a", [8, 10]), *on_both("a", [0, 2], delay="e")).suites
    assert (near.means["a"].value, far.means["a"].value) == pytest.approx((0.9, 0.1))


def test_the_tables_give_rliables_numbers_whatever_each_problems_units():
    units = {"p": (1e3, -5e3), "q": (1, 0), "r": (0.01, 7)}
    cells = [
        scored(agent, problem, dict(zip(range(100, 200, 7), its * size + shift, strict=False)))
        for agent, every in {"y": Y, "x": X, "ends": np.array([[0] * 3, [1] * 3])}.items()
        for its, (problem, (size, shift)) in zip(every.T, units.items(), strict=True)
    ]
    found = study(*cells)
    row, pair = read(found, "iqm")[1], read(found, "improvement")[0]
    assert (row["agent"], row["seeds"], pair["agent"], pair["versus"]) == ("x", 10, "x", "y")
    for its, key, name in (row, "iqm", "iqm_x"), (pair, "probability", "improvement"):
        assert its[key] == pytest.approx(RLIABLE[name]["value"])
        ends = [its[f"{key}_low"], its[f"{key}_high"]]
        assert ends == pytest.approx(RLIABLE[name]["ends"], abs=0.01)
    shares = read(found, "profiles")[1]
    assert [shares["above_0.25"], shares["above_0.5"]] == RLIABLE["profile_x"]["value"][1:3]


def test_a_gap_that_floating_point_left_is_a_tie():
    found = study(*on_both("a", [0, 0.3]), *on_both("b", [0, 0.1 + 0.2]))
    assert read(found, "improvement")[0]["probability"] == 0.5


@pytest.mark.parametrize(
    ("count", "said"), [(1, "no interval"), (4, "no interval"), (5, "somewhat"), (10, None)]
)
def test_few_seeds_get_no_interval_or_a_caution(count, said):
    found = study(*on_both("a", range(count)), *on_both("b", range(1, 11)))
    assert [said in note for note in found.notes] == [True] * bool(said)
    assert [row["iqm_low"] is None for row in read(found, "iqm")] == [count < 5, False]
    assert (read(found, "improvement")[0]["probability_low"] is None) == (count < 5)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([cell("a"), cell("b"), cell("a", delay="e")], "take two problems or more"),
        ([cell("a"), cell("a", problem="q", delay="e")], "fewer than two problems"),
        ([cell("a"), cell("b", problem="q")], "no agent finished a seed on every problem"),
        ([cell("a"), scored("a", "q", [-200, -200])], "q is left out: every run ended at the same"),
    ],
)
def test_a_study_that_cannot_have_statistics_says_why(cells, said):
    found = study(*cells)
    assert said in found.notes[0]
    assert aggregates.files(found, []) == {}


def test_missing_runs_are_named_and_never_shift_the_weight_of_a_problem():
    found = study(
        *on_both("whole", {3: 0, 9: 10}),
        *(scored("holed", "p", {3: 1, 9: 2}), scored("holed", "q", {9: 4})),
        scored("absent", "q", {3: 5, 9: 5}),
    )
    assert scores(found.suites[0]) == {"whole": [[0, 0], [1, 1]], "holed": [[0.2, 0.4]]}
    assert "holed counts only the seeds" in found.notes[0]
    assert "absent is left out" in found.notes[1]


def test_latex_states_the_method_and_keeps_a_label_as_text():
    found = study(*on_both("5% & $", [10] * 5), *on_both("b", [0] * 5))
    text = aggregates.files(found, ["Tuned: b."])["iqm.tex"].decode()
    assert header(text) == ["agent", "IQM"]
    assert r"5\% \& \$ & $1.000\ [1.000, 1.000]$ \\" in text
    for words in "0 is the lowest", "never pooled", "too narrow", "Tuned: b.", "seeds 5":
        assert words in paragraphs(text)[-1]


def test_each_run_has_a_row_under_its_own_seed():
    found = study(scored("=a", "p", {100: -3, 7: 1, 2**40: 0}, cpu=None))
    rows = pl.read_csv(tables.runs_file(found.scales)["seeds.csv"])
    assert rows.select("agent", "seed", "final", "score", "cpu_seconds").rows() == [
        ("'=a", 100, -3, 0, None),
        ("'=a", 7, 1, 1, None),
        ("'=a", 2**40, 0, 0.75, None),
    ]
