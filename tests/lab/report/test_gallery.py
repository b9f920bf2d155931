import math
from collections import Counter

import pytest
from matplotlib.text import Text

from belated.lab.report import gallery
from belated.lab.report.canvas import Canvas
from belated.lab.report.outline import group_by_problem
from belated.lab.report.suite import across
from tests.lab.report.made import NAMES, cell, scored

pytestmark = pytest.mark.filterwarnings("error")  # a missing glyph, or a layout that collapsed


def drawn(cells, *names):
    canvas, problems = Canvas(cells), group_by_problem(cells)
    plans = {plan.name: plan for plan in gallery.plans(canvas, problems, across(problems).suites)}
    with canvas.style():
        figures = [plans[name].draw() for name in names]
        for figure in figures:
            figure.draw_without_rendering()
    return figures


def legend(figure):
    [found] = figure.legends
    return {
        text.get_text(): (line.get_color(), line.get_marker())
        for text, line in zip(found.get_texts(), found.get_lines(), strict=True)
    }


def test_the_regret_curve_ends_at_the_mean_inside_students_band():
    [axes] = drawn([cell()], "regret-1-1")[0].axes
    assert axes.lines[0].get_xydata()[-1] == pytest.approx([10, 2])
    top = axes.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(2 + 4.3027 / 3**0.5, rel=1e-4)
    assert axes.get_ylim()[1] > top


def test_a_problems_figures_share_their_scale():
    cells = [cell(), cell(regrets=(50, 51), delay="e")]
    near, far = drawn(cells, "regret-1-1", "regret-1-2")
    assert near.axes[0].get_ylim() == far.axes[0].get_ylim()


def test_regret_is_drawn_in_order_of_mean_delay_without_a_delay_that_loses_all():
    cells = [cell("a", [n], delay=str(d), delays=[d]) for n, d in [(7, 900), (1, 0), (3, 2)]]
    [figure] = drawn([*cells, cell(delays=[math.inf])], "delay-cost-1")
    assert figure.axes[0].lines[0].get_xydata().ravel() == pytest.approx([0, 1, 2, 3, 900, 7])


@pytest.mark.parametrize(("cpu", "clock", "time"), [(0.03, "CPU", 1), (None, "wall", 2)])
def test_time_per_episode_is_cpu_time_unless_any_run_lacks_it(cpu, clock, time):
    [axes] = drawn([scored("a", "p", [1]), scored("b", "p", [1], cpu=cpu)], "time-1")[0].axes
    assert axes.get_xlabel() == f"{clock} ms per episode"
    assert axes.lines[1].get_xdata() == pytest.approx([time])


def test_each_seeds_final_is_drawn_with_students_interval():
    [axes] = drawn([scored("a", "p", {9: 1, 4: 2, 70: 3})], "finals-1-1")[0].axes
    interval, mean, seeds = (list(line.get_xdata()) for line in axes.lines)
    assert (mean, seeds) == ([2], [1, 2, 3])
    assert interval == pytest.approx([2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5], rel=1e-3)


def test_figures_across_problems_show_the_statistics_and_say_when_seeds_are_few():
    cells = [
        scored(agent, problem, finals)
        for agent, finals in {"_a": [0, 1, 2, 3, 4], "$b^$": [3, 3]}.items()
        for problem in "pq"
    ]
    iqm, profiles, improvement = drawn(cells, "iqm-1", "profiles-1", "improvement-1")
    (low, high), [mean], none, _ = (line.get_xdata() for line in iqm.axes[0].lines)
    assert (low < mean == 0.5 < high, list(none)) == (True, [0.75, 0.75])
    assert "no interval with fewer than 5 seeds" in iqm.get_suptitle()
    assert profiles.axes[0].lines[0].get_xydata()[60].tolist() == [0.6, 0.4]
    assert (list(legend(profiles)), len(profiles.axes[0].collections)) == (["_a", "$b^$"], 1)
    [axes] = improvement.axes
    assert (axes.get_yticklabels()[0].get_text(), *axes.lines[1].get_xdata()) == ("$b^$ > _a", 0.7)


def test_an_agent_keeps_its_line_style_where_others_are_absent():
    both, alone = drawn([cell("a"), cell("b"), cell("b", problem="q")], "regret-1-1", "value-2-1")
    assert legend(both)["a"] != legend(both)["b"] == legend(alone)["b"]


def test_no_two_of_many_agents_look_alike():
    canvas = Canvas([cell(str(number)) for number in range(252)])
    assert len({tuple(canvas.line_style(agent).values()) for agent in canvas.numbers}) == 252


def test_odd_names_stay_text_in_a_legend():
    labels = list(legend(drawn([cell(name) for name in NAMES], "regret-1-1")[0]))
    assert labels.pop(4) in ("智能 агент", "[U+667A][U+80FD] агент")  # by the fonts installed
    assert labels == NAMES[:4] + NAMES[5:]


@pytest.mark.parametrize("letters", ["agent:noise=1,", "W"])
def test_long_names_fit_and_can_be_told_apart(letters):
    long = letters * 200
    cells = [cell(f"{long}{number}{long}", problem=long, delay=long) for number in range(3)]
    curves, differences = drawn(cells, "regret-1-1", "differences-1-1")
    assert len(legend(curves)) == 3
    for figure in curves, differences:
        for text in figure.findobj(Text):
            if letters[:4] in text.get_text():
                box = text.get_window_extent()
                assert 0 <= box.x0 < box.x1 <= figure.bbox.x1


@pytest.mark.parametrize(
    ("delays", "shares"),
    [
        ([5, 5], [1]),
        ([0, 1, 1, 3], [0.25, 0.5, 0.25]),
        ([0, 10, 10, 1e18, math.inf], [0.4, 0.2, 0.2, 0.2]),
        ([math.inf], [1]),
    ],
)
def test_a_histogram_accounts_for_every_delay(delays, shares):
    [figure] = drawn([cell(delays=delays)], "delays-1")
    assert [bar.get_height() for axes in figure.axes for bar in axes.patches] == shares
    assert len(figure.axes) == 1 + (math.inf in delays)


def test_a_problem_without_an_optimum_has_no_regret_figures():
    cells = [cell(agent, delay=delay, exact=False) for agent in "ab" for delay in "de"]
    kinds = Counter(plan.kind for plan in gallery.plans(Canvas(cells), group_by_problem(cells)))
    assert kinds == {"value": 2, "finals": 2, "differences": 2, "time": 1, "delays": 2}


def test_a_sweep_is_split_into_figures_that_show_every_agent():
    cells = [cell(f"a{number}") for number in range(8)]
    first, second = map(legend, drawn(cells, "regret-1-1-1", "regret-1-1-2"))
    assert [*first, *second] == [one.agent for one in cells]
