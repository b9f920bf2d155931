"""The public `evaluate` and `rehearse`, which stand above both `offline` and `live`.

`offline` does the work. It may not import `live`, so a learner's log is handed over from here.
`live` is imported only when it is needed, because a table has no use for its database libraries.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.core.options import checked
from belated.offline import api
from belated.offline.api import Policy, Window
from belated.offline.evaluation.policies import Function
from belated.offline.report import Report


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
) -> Report:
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
            prints, and `plot(path=None)` draws the main figure.

    Raises:
        BelatedError: If the log cannot be read, the flags do not fit together, the log has no
            outcomes or does not have 2 to 1,000 actions, a context column gives away the outcome,
            a policy of yours fails or picks an action that was never logged, or the learner has a
            period.
    """
    columns, functions = api.split_policies(policy)
    flags |= {"policy": columns}
    if name is None and flags.get("action") is not None:
        with _refusing_totals(log):
            return api.evaluate_table(log, flags, functions, window, event_is_bad, out)

    from belated.live.transfer.history import read_learner_log

    api.refuse_table_flags(flags | {"event_is_bad": event_is_bad})
    history, days = read_learner_log(log, name, api.window_days(window, "d"))
    return api.evaluate_learner(history, days, functions, out)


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
) -> Report:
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
            prints, and `plot(path=None)` draws the main figure.

    Raises:
        BelatedError: If the log cannot be read, the flags do not fit together, or the log has no
            outcomes or does not have 2 to 100 actions.
    """
    with _refusing_totals(log):
        return api.rehearse_table(log, flags, window, event_is_bad, rate, seeds, out)


@contextmanager
def _refusing_totals(log: Any) -> Iterator[None]:
    """Replace the error for a database given as a table, if its learners have periods.

    That error advises exporting the database, but an export of totals cannot be evaluated either.
    """
    try:
        yield
    except BelatedError:
        if isinstance(log, str | os.PathLike):
            from belated.live.transfer.history import refuse_totals

            with suppress(OSError):
                refuse_totals(log)
        raise
