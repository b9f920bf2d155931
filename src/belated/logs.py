"""`evaluate` and `rehearse`: read a table or a learner's log, and hand it to `offline`."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from belated.core.errors import BelatedError, quote, suggest
from belated.core.files import StrPath
from belated.core.options import checked
from belated.display.progress import progress_bar
from belated.history.cautions import cautions
from belated.history.cohorts import comparable
from belated.history.estimates import estimate
from belated.history.layout import Layout
from belated.history.log import Log
from belated.history.reading import read_log
from belated.history.spans import read_span, span
from belated.offline.account import Account, make_folder
from belated.offline.evaluation import findings
from belated.offline.evaluation import report as evaluation_report
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.policies import Function
from belated.offline.rehearsal import report as rehearsal_report
from belated.offline.rehearsal import result
from belated.tables.names import listed
from belated.tables.spelling import SECONDS_A_DAY

Window = str | float | timedelta
Policy = str | Function

_MOST_ACTIONS = 1000  # in an evaluation, as in a learner's call
_LISTS = "only", "context", "never", "policy"
_ORDERS = None, "dmy", "mdy", "ymd"


@checked
def evaluate(
    log: Any,
    *,
    name: str | None = None,
    policy: Policy | Sequence[Policy] | Mapping[str, Function] = (),
    window: Window | None = None,
    event_is_bad: bool = False,
    out: StrPath | None = None,
    **flags: Any,
) -> Account:
    """Estimate what other policies would have earned on a log of past decisions.

    This is the command `belated evaluate`. Each policy gets a self-normalised doubly robust
    estimate of its mean reward per decision, with a 95% interval, and of its gain over the logged
    policy. The policies are `logged`, `even`, `always:ACTION`, `learned` and your own.

    Args:
        log: The path of a table, or a Polars or pandas frame, whose columns `flags` name. With no
            `action`, it is a learner's database: a SQLite file or a PostgreSQL URL.
        name: The learner to evaluate, if the database holds several.
        policy: Your own policies: a column's name, a function, a list of those, or a dictionary of
            functions by name. A function gets one decision's context as a dictionary, with the
            values as they were read, so that a cell `yes` is `True`. It returns an action's name.
            Where a column is blank or a function returns `None`, the logged action stands.
        window: How long after a decision an outcome counts: text such as `"30d"`, a `timedelta`,
            or a number of the flag `unit`, which is days by default. If it is left out, a table's
            window is the time by which 95% of its outcomes have come, and a learner's is its own.
        event_is_bad: Whether the outcome is one to avoid, such as churn. Amounts are then costs.
        out: A folder in which to save `policies.png`, and `context.png` if any key of the context
            drives the learned choice.
        **flags: The command's flags that describe a log, as keywords, such as
            `action="email", decided="sent_at", outcome_at="paid_at"`. A flag that may be repeated
            takes a list, as in `context=["country", "visits"]`. `outcomes` may be a frame. The
            flags are `action`, `decided`, `outcome_at`, `duration`, `event`, `value`, `last_seen`,
            `never`, `outcomes`, `decision_when`, `outcome_when`, `id`, `subject`, `context`,
            `probability`, `unit`, `as_of`, `since`, `only`, `date_order` and `encoding`.

    Returns:
        A report, which prints as the command does. Its `conclusion` and `warnings` are sentences,
            `summary()` is a Polars frame with a row for each policy, `to_dict()` is what `--json`
            prints, `plot(path=None)` draws the main figure, and `save(folder)` writes them all.

    Raises:
        BelatedError: If the log cannot be read, the flags do not fit together, the log has no
            outcomes or does not have 2 to 1,000 actions, a context column gives away the outcome,
            a policy of yours fails or picks an action that was never logged, or the learner has a
            period.
    """
    columns, functions = _policies(policy)
    if name is None and flags.get("action") is not None:
        layout = _layout(flags | {"policy": columns})
        days = _days(window, layout.unit)
        history = _table(log, layout, days)
        estimates = estimate(history, days, _MOST_ACTIONS)
        proposed, days = days is None and history.timed, estimates.window
        warnings = [*cautions(history := comparable(history, days), estimates)]
    else:
        given = flags | {"policy": columns, "event_is_bad": event_is_bad}
        history, days = _learner(
            log, name, window, [flag for flag, value in given.items() if value]
        )
        history = comparable(history, days)
        layout, proposed, warnings = None, False, history.warnings
    if out is not None:
        make_folder(out)
    feedback = Feedback.of(history, days, event_is_bad=event_is_bad)
    found = findings.evaluate(feedback, layout, functions)
    return _saved(evaluation_report.account(found, warnings, proposed=proposed), out)


@checked
def rehearse(
    log: Any,
    *,
    window: Window | None = None,
    event_is_bad: bool = False,
    rate: float | None = None,
    seeds: int = 20,
    out: StrPath | None = None,
    **flags: Any,
) -> Account:
    """Simulate what the live learner would have earned on the traffic of a past log.

    This is the command `belated rehearse`. It estimates how often and how soon each action pays,
    and plays six policies on the same traffic: `logged`, `even`, `best`, and the learners `wait`,
    `zero` and `model`, which start from no knowledge. `model` is what the live learner does.

    Args:
        log: The path of a table, or a Polars or pandas frame, whose columns `flags` name.
        window: How long after a decision an outcome counts: text such as `"30d"`, a `timedelta`,
            or a number of the flag `unit`, which is days by default. If it is left out, it is the
            time by which 95% of the outcomes have come.
        event_is_bad: Whether the outcome is one to avoid, such as churn. Amounts are then costs.
        rate: The decisions made in a day. By default the simulation follows the log's dates or,
            if there are none, spreads the rows over the log's longest duration.
        seeds: How many times the log is resampled, from 2 to 10,000. More seeds make the
            intervals steadier, not narrower.
        out: A folder in which to save `earnings.png`, and `delays.png` if the log says when
            outcomes came.
        **flags: The command's flags that describe a log, as keywords, which are the same as for
            `evaluate`: for example `action="email", outcome_at="paid_at", context=["country"]`.

    Returns:
        A report, which prints as the command does. Its `conclusion` and `warnings` are sentences,
            `summary()` is a Polars frame with a row for each policy, `to_dict()` is what `--json`
            prints, `plot(path=None)` draws the main figure, and `save(folder)` writes them all.

    Raises:
        BelatedError: If the log cannot be read, the flags do not fit together, or the log has no
            outcomes or does not have 2 to 100 actions.
    """
    if "policy" in flags:
        raise BelatedError("a rehearsal takes no policy of yours; give it to evaluate")
    layout = _layout(flags)
    days = _days(window, layout.unit)
    history = _table(log, layout, days)
    if out is not None:
        make_folder(out)
    found = result.rehearse(
        history, layout, days, event_is_bad=event_is_bad, rate=rate, seeds=seeds
    )
    return _saved(rehearsal_report.account(found), out)


def _saved(account: Account, out: StrPath | None) -> Account:
    if out is not None:
        account.save(out)
    return account


def _layout(flags: Mapping[str, Any]) -> Layout:
    """Take flags as Python would write them: a lone value for a list, or a date for its text."""
    known, given = [field.name for field in dataclasses.fields(Layout)], dict[str, Any]()
    for flag, value in flags.items():
        if flag not in known:
            raise BelatedError(
                f"unknown option {flag!r};{suggest(flag, known)} "
                f"those for a log are {', '.join(known)}"
            )
        if value is not None and flag in _LISTS:
            several = hasattr(value, "__iter__") and not isinstance(value, str | Mapping)
            given[flag] = [_text(flag, one) for one in (value if several else [value])]
        elif value is not None:
            given[flag] = value if flag == "outcomes" else _text(flag, value)
    if "action" not in given:
        raise BelatedError("action is missing; name the table's column of what was chosen")
    if given.get("date_order") not in _ORDERS:
        raise BelatedError(f"date_order is {quote(given['date_order'])}; give dmy, mdy or ymd")
    return Layout(**given)


def _text(flag: str, value: Any) -> str:
    if not isinstance(value, str | int | float | date):
        raise BelatedError(f"{flag} should be text, as the command takes it, not {quote(value)}")
    return str(value)


def _days(window: Window | None, unit: str) -> float | None:
    if window is None:
        return None
    text = f"{window.total_seconds():f}s" if isinstance(window, timedelta) else str(window)
    return read_span(text, unit)


def _policies(
    policy: Policy | Sequence[Policy] | Mapping[str, Function],
) -> tuple[list[str], dict[str, Function]]:
    """Return the columns, and the functions by name."""
    if isinstance(policy, Mapping):
        return [], dict(policy)
    given, functions = (
        [policy] if isinstance(policy, str) or callable(policy) else policy,
        dict[str, Function](),
    )
    for function in (one for one in given if not isinstance(one, str)):
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        functions[f"{name} {len(functions) + 1}" if name in functions else name] = function
    return [one for one in given if isinstance(one, str)], functions


def _table(log: Any, layout: Layout, days: float | None) -> Log:
    """Read a table. The usual advice for a database, to export it, does not suit totals."""
    try:
        return read_log(log, layout, days)
    except BelatedError:
        if isinstance(log, str | os.PathLike):
            with suppress(OSError):
                _refuse_totals(log)
        raise


def _refuse_totals(path: StrPath) -> None:
    from belated.live.rules.kinds import refuse_with_period
    from belated.live.store.database import Database
    from belated.live.store.log import learner_rows
    from belated.live.transfer.target import is_database

    if is_database(path):
        try:
            with Database(path, create=False) as store:
                learners = learner_rows(store)
        except BelatedError:
            return
        if learners and all(one.settings.period for one in learners):
            refuse_with_period(learners[0].settings, "evaluation")


def _learner(
    database: Any, name: str | None, window: Window | None, flags: list[str]
) -> tuple[Log, float]:
    """Return a learner's log, and the window in days: the learner's, unless one is given."""
    from belated.live.errors import UnavailableError
    from belated.live.rules.kinds import refuse_with_period
    from belated.live.store.database import Database
    from belated.live.store.log import EventLog, learner_names
    from belated.live.transfer.export import only_learner
    from belated.live.transfer.history import history_of

    if flags:
        flag = "--" + flags[0].replace("_", "-")
        raise BelatedError(
            f"{flag} describes a table, so add --action COLUMN and leave out --name; "
            f"for a learner's database, leave out {flag}"
        )
    try:
        store = Database(database, create=False)
    except BelatedError as error:
        if name is not None or isinstance(error, UnavailableError):
            raise
        raise BelatedError(f"{error}. For a table, name its columns: add --action COLUMN") from None
    with store, progress_bar("Reading", 1, shown=True) as advance:
        if name is not None and name not in (names := learner_names(store)):
            raise BelatedError(f"there is no learner {quote(name)}; choose among {listed(names)}")
        events = EventLog.find(store, name or only_learner(store))
        refuse_with_period(events.settings, "evaluation")
        own = events.settings.window / SECONDS_A_DAY
        if (days := _days(window, "d") or own) > own * (1 + 1e-9):
            raise BelatedError(f"the learner's window is {span(own)}; give --window no more")
        return history_of(events, advance), days
