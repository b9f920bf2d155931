"""The tables of statistics across problems, and the scales that they rest on."""

from collections.abc import Sequence

from belated.core.csv import to_csv
from belated.lab.report import latex
from belated.lab.report.bootstrap import RESAMPLES
from belated.lab.report.latex import arrange, unarranged
from belated.lab.report.suite import THRESHOLDS, CrossProblem, Scale, Statistic, Suite
from belated.lab.report.tables import Columns, Row

SCORES = (
    "A run's score is its final value, scaled on each problem so that 0 is the lowest of any run "
    "and 1 is the optimum. The highest of any run takes the place of an optimum that is unknown "
    "or lower. Delays share that scale, and are never pooled."
)
INTERVALS = (
    f"Brackets hold 95% percentile intervals from {RESAMPLES:,} bootstrap resamples of the seeds, "
    "stratified by problem. One of no width means that the resamples agree, and is not certainty."
)
_SHARES = {f"above_{THRESHOLDS[place]}": place for place in (25, 50, 75)}


def _with_interval(*keys: str) -> tuple[str, ...]:
    return tuple(key + end for key in keys for end in ("", "_low", "_high"))


IQM = Columns(
    "The interquartile mean (IQM) is the mean score of the middle half of an agent's runs.",
    ("delay", "agent"),
    ("problems", "seeds"),
    _with_interval("iqm"),
)
PROFILES = Columns(
    "A performance profile is the share of an agent's runs that score above each threshold.",
    ("delay", "agent"),
    ("problems", "seeds"),
    _with_interval(*_SHARES),
)
IMPROVEMENT = Columns(
    "The probability of improvement is the chance that a run of agent outscores a run of versus "
    "on a problem picked at random. A tie counts half.",
    ("delay", "agent", "versus"),
    ("problems", "seeds"),
    _with_interval("probability"),
)
SCALES = Columns(
    "The final values that score 0 and 1.", ("problem",), (), ("score_0", "score_1"), ("1_is",)
)


def iqm(suite: Suite) -> list[Row]:
    """Return a row for each agent."""
    return [_row(suite, agent, {"iqm": mean}, 3) for agent, mean in suite.means.items()]


def profiles(suite: Suite) -> list[Row]:
    """Return a row for each agent, with three points of its profile."""
    rows = []
    for agent, (shares, ends) in suite.profiles.items():
        points = {
            key: Statistic(shares[place], None if ends is None else ends[:, place])
            for key, place in _SHARES.items()
        }
        rows.append(_row(suite, agent, points, 2))
    return rows


def improvement(suite: Suite) -> list[Row]:
    """Return a row for each pair of agents that is compared, with the fewer of their seeds."""
    return [
        _row(suite, agent, {"probability": chance}, 2)
        | {"versus": versus, "seeds": min(len(suite.scores[one]) for one in (agent, versus))}
        for (agent, versus), chance in suite.improvements.items()
    ]


def scales(every: Sequence[Scale]) -> list[Row]:
    """Return a row for each problem that has a scale."""
    return [
        {
            "problem": scale.problem.name,
            "score_0": scale.zero,
            "score_1": scale.one,
            "1_is": scale.top,
            "texts": {"score_0": f"{scale.zero:z,.6g}", "score_1": f"{scale.one:z,.6g}"},
        }
        for scale in every
        if not scale.flat
    ]


def files(across: CrossProblem, notes: Sequence[str]) -> dict[str, bytes]:
    """Return each table as CSV and as LaTeX, where it states its method and `notes`."""
    if not across.suites:
        return {}
    rows = scales(across.scales)
    layout = unarranged([SCALES.texts(row) for row in rows], SCALES.shown)
    made = {
        "scales.csv": to_csv(SCALES.frame(rows)),
        "scales.tex": latex.table(layout, f"{SCALES.legend} {SCORES}").encode(),
    }
    for columns, rows_of in (IQM, iqm), (PROFILES, profiles), (IMPROVEMENT, improvement):
        if rows := [row for suite in across.suites for row in rows_of(suite)]:
            layout = arrange([[columns.texts(row) for row in rows]], columns.shown)
            legend = " ".join([columns.legend, SCORES, INTERVALS, *across.notes, *notes])
            made[f"{rows_of.__name__}.csv"] = to_csv(columns.frame(rows))
            made[f"{rows_of.__name__}.tex"] = latex.table(layout, legend).encode()
    return made


def _row(suite: Suite, agent: str, statistics: dict[str, Statistic], places: int) -> Row:
    row: Row = {"delay": suite.delay, "agent": agent, "texts": {}}
    row |= {"problems": suite.problems, "seeds": len(suite.scores[agent])}
    for key, (value, ends) in statistics.items():
        low, high = (None, None) if ends is None else ends.tolist()
        row |= {key: float(value), f"{key}_low": low, f"{key}_high": high}
        brackets = "" if ends is None else f" [{low:.{places}f}, {high:.{places}f}]"
        row["texts"][key] = f"{value:.{places}f}{brackets}"
    return row
