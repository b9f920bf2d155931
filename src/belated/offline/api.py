"""From the arguments of `belated.evaluate` and `belated.rehearse` to their reports. Start here."""

import dataclasses
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from belated.core.errors import BelatedError, quote, suggest
from belated.core.files import StrPath
from belated.history.diagnostics import estimate_warnings, without_shifted_cohort
from belated.history.estimates import estimate
from belated.history.layout import Layout
from belated.history.log import Log
from belated.history.reading import read_log
from belated.history.spans import read_span
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.findings import evaluate
from belated.offline.evaluation.policies import Function
from belated.offline.evaluation.report import evaluation_report
from belated.offline.rehearsal.report import rehearsal_report
from belated.offline.rehearsal.result import rehearse
from belated.offline.report import Report, make_folder, save_figures
from belated.tables import Source

Window = str | float | timedelta
Policy = str | Function

_MOST_ACTIONS = 1000  # in an evaluation, as in one call to a learner
_REPEATABLE_FLAGS = "only", "context", "never", "policy"
_DATE_ORDERS = None, "dmy", "mdy", "ymd"


def evaluate_table(
    source: Source,
    flags: Mapping[str, Any],
    functions: Mapping[str, Function],
    window: Window | None,
    event_is_bad: bool,
    out: StrPath | None,
) -> Report:
    """Read a table as its flags describe it, and evaluate every policy on it."""
    layout = _layout(flags)
    days = window_days(window, layout.unit)
    log = read_log(source, layout, days)
    estimates = estimate(log, days, _MOST_ACTIONS)
    log = without_shifted_cohort(log, estimates.window)
    warnings = [*estimate_warnings(log, estimates)]
    make_folder(out)
    feedback = Feedback.of(log, estimates.window, event_is_bad=event_is_bad)
    found = evaluate(feedback, layout, functions)
    return _saved(evaluation_report(found, warnings, proposed=days is None and log.timed), out)


def evaluate_learner(
    log: Log, window: float, functions: Mapping[str, Function], out: StrPath | None
) -> Report:
    """Evaluate every policy on a learner's log, within a window in days."""
    log = without_shifted_cohort(log, window)
    make_folder(out)
    found = evaluate(Feedback.of(log, window, event_is_bad=False), None, functions)
    return _saved(evaluation_report(found, log.warnings, proposed=False), out)


def rehearse_table(
    source: Source,
    flags: Mapping[str, Any],
    window: Window | None,
    event_is_bad: bool,
    rate: float | None,
    seeds: int,
    out: StrPath | None,
) -> Report:
    """Read a table as its flags describe it, and simulate the learners on its traffic."""
    if "policy" in flags:
        raise BelatedError("a rehearsal takes no policy of yours; give it to evaluate")
    layout = _layout(flags)
    days = window_days(window, layout.unit)
    log = read_log(source, layout, days)
    make_folder(out)
    result = rehearse(log, layout, days, event_is_bad=event_is_bad, rate=rate, seeds=seeds)
    return _saved(rehearsal_report(result), out)


def refuse_table_flags(flags: Mapping[str, Any]) -> None:
    """Raise if any flag that describes a table is set, since the log is a learner's."""
    if given := [flag for flag, value in flags.items() if value]:
        flag = "--" + given[0].replace("_", "-")
        raise BelatedError(
            f"{flag} describes a table, so add --action COLUMN and leave out --name; "
            f"for a learner's database, leave out {flag}"
        )


def window_days(window: Window | None, unit: str) -> float | None:
    """Return a window in days, or None if none is given. A bare number is in `unit`."""
    if window is None:
        return None
    text = f"{window.total_seconds():f}s" if isinstance(window, timedelta) else str(window)
    return read_span(text, unit)


def split_policies(
    policy: Policy | Sequence[Policy] | Mapping[str, Function],
) -> tuple[list[str], dict[str, Function]]:
    """Return the policies that are columns, and those that are functions by name."""
    if isinstance(policy, Mapping):
        return [], dict(policy)
    given = [policy] if isinstance(policy, str) or callable(policy) else policy
    functions: dict[str, Function] = {}
    for function in (one for one in given if not isinstance(one, str)):
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        functions[f"{name} {len(functions) + 1}" if name in functions else name] = function
    return [one for one in given if isinstance(one, str)], functions


def _saved(report: Report, out: StrPath | None) -> Report:
    if out is not None:
        save_figures(report, out)
    return report


def _layout(flags: Mapping[str, Any]) -> Layout:
    """Check the flags, accepting a single value for a list, and a number or date for text."""
    known, given = [field.name for field in dataclasses.fields(Layout)], dict[str, Any]()
    for flag, value in flags.items():
        if flag not in known:
            raise BelatedError(
                f"unknown option {flag!r};{suggest(flag, known)} "
                f"those for a log are {', '.join(known)}"
            )
        if value is not None and flag in _REPEATABLE_FLAGS:
            several = hasattr(value, "__iter__") and not isinstance(value, str | Mapping)
            given[flag] = [_text(flag, one) for one in (value if several else [value])]
        elif value is not None:
            given[flag] = value if flag == "outcomes" else _text(flag, value)
    if "action" not in given:
        raise BelatedError("action is missing; name the table's column of what was chosen")
    if given.get("date_order") not in _DATE_ORDERS:
        raise BelatedError(f"date_order is {quote(given['date_order'])}; give dmy, mdy or ymd")
    return Layout(**given)


def _text(flag: str, value: Any) -> str:
    if not isinstance(value, str | int | float | date):
        raise BelatedError(f"{flag} should be text, as the command takes it, not {quote(value)}")
    return str(value)
